// Finds leaves by following nodes, with no branch that depends on the data. Eight walks are interleaved, as
// each step waits for memory. The few that go deeper than most are finished together afterwards.
#pragma once

#include "opweave/routines/trees/forest.h"

namespace opweave::trees {

/// A walk that has not reached its leaf.
struct Straggler {
  uint32_t walk;
  uint32_t node;
};

/// Takes whole groups of rows through one tree. `stragglers` has room for all of them.
void WalkRows(const Forest& forest, const Tree& tree, const uint32_t* ranks, int64_t rows, uint32_t* leaves,
              Straggler* stragglers);

/// Takes one row through the trees of a chunk. `leaves` has room for Chunk::kMostTrees.
void WalkTrees(const Forest& forest, const Chunk& chunk, const uint32_t* ranks, uint32_t* leaves);

}  // namespace opweave::trees
