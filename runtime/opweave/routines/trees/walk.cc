#include "opweave/routines/trees/walk.h"

#include <algorithm>
#include <utility>

#include "opweave/base/shape.h"

namespace opweave::trees {
namespace {

using microkernels::kRankLanes;

inline const WalkNode& NodeAt(const WalkNode* nodes, size_t offset) {
  return *reinterpret_cast<const WalkNode*>(reinterpret_cast<const std::byte*>(nodes) + offset);
}

inline uint32_t StepFrom(const WalkNode* nodes, size_t at, const uint32_t* ranks) {
  const WalkNode& node = NodeAt(nodes, at);
  // A mask, so that the compiler makes no branch of it.
  const uint32_t goes_right = 0U - static_cast<uint32_t>(node.threshold < ranks[node.column]);
  return node.left + (goes_right & uint32_t{sizeof(WalkNode)});
}

/// Records where a walk is, and keeps it among the stragglers unless that is a leaf. Returns their new end.
inline Straggler* Settle(const WalkNode* nodes, Straggler place, uint32_t* leaves, Straggler* end) {
  const uint32_t mark = NodeAt(nodes, place.node).threshold;
  leaves[place.walk] = mark & ~WalkNode::kLeaf;
  *end = place;
  return end + (mark < WalkNode::kLeaf ? 1 : 0);
}

/// Walk `first + lane` starts at root_of(lane), and reads the ranks `lane * kLaneStride` further on.
template <size_t kLaneStride, class RootOf, size_t... kLane>
inline Straggler* WalkGroup(const WalkNode* nodes, const RootOf& root_of, uint32_t steps,
                            const uint32_t* ranks, uint32_t first, uint32_t* leaves, Straggler* end,
                            std::index_sequence<kLane...> /*lanes*/) {
  uint32_t at[] = {root_of(kLane)...};
  for (; steps > 0; --steps) ((at[kLane] = StepFrom(nodes, at[kLane], ranks + kLane * kLaneStride)), ...);
  ((end = Settle(nodes, {first + uint32_t{kLane}, at[kLane]}, leaves, end)), ...);
  return end;
}

template <class RanksOf>
void FinishWalks(const WalkNode* nodes, Straggler* first, Straggler* end, const RanksOf& ranks_of,
                 uint32_t* leaves) {
  while (end != first) {
    const Straggler* last = std::exchange(end, first);
    for (const Straggler* next = first; next != last; ++next) {
      const auto [walk, node] = *next;
      end = Settle(nodes, {walk, StepFrom(nodes, node, ranks_of(walk))}, leaves, end);
    }
  }
}

}  // namespace

void WalkRows(const Forest& forest, const Tree& tree, const uint32_t* ranks, int64_t rows, uint32_t* leaves,
              Straggler* stragglers) {
  const WalkNode* nodes = forest.nodes.data();
  const int64_t columns = forest.columns;
  const auto root_of = [root = tree.root](size_t) { return root; };
  Straggler* end = stragglers;
  for (int64_t row = 0; row < rows; row += kRankLanes)
    end = WalkGroup<1>(nodes, root_of, tree.steps, ranks + row * columns, row, leaves, end,
                       std::make_index_sequence<kRankLanes>());
  FinishWalks(
      nodes, stragglers, end,
      [=](size_t row) { return ranks + (row - row % kRankLanes) * columns + row % kRankLanes; }, leaves);
}

void WalkTrees(const Forest& forest, const Chunk& chunk, const uint32_t* ranks, uint32_t* leaves) {
  const WalkNode* nodes = forest.nodes.data();
  const Tree* trees = &forest.trees[chunk.first_tree];
  const auto steps = static_cast<uint32_t>(runtime::DivideUp(chunk.steps, chunk.trees));
  Straggler stragglers[Chunk::kMostTrees];
  Straggler* end = stragglers;
  for (int64_t first = 0; first < chunk.trees; first += kRankLanes) {
    const auto root_of = [&](int64_t lane) { return trees[std::min(first + lane, chunk.trees - 1)].root; };
    end = WalkGroup<0>(nodes, root_of, steps, ranks, first, leaves, end,
                       std::make_index_sequence<kRankLanes>());
  }
  FinishWalks(
      nodes, stragglers, end, [ranks](size_t) { return ranks; }, leaves);
}

}  // namespace opweave::trees
