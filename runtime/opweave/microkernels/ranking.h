// The inner loops that look for the greatest of many numbers.
#pragma once

#include "opweave/base/operator_row.h"

namespace opweave::microkernels {

/// A key is a signed integer that sorts as a number of its width does.
template <class Key>
struct RankingMicrokernels {
  /// `infinity` has the bits of that float, or is 0 for integers. Both zeros give the same key, and NaN the
  /// greatest. The bits of `flip` are then inverted. `keys` may be `numbers`.
  void (*make_keys)(const void* numbers, int64_t count, Key infinity, Key flip, Key* keys);
  Key (*greatest)(const Key* keys, int64_t count);
  /// Lists the places from `begin` to `end` whose keys are at least `floor`, and returns how many those are.
  int64_t (*list_reaching)(const Key* keys, int64_t begin, int64_t end, Key floor, int64_t* places);
};

template <class Key>
const RankingMicrokernels<Key>& RankingFor(runtime::InstructionSet instruction_set);

}  // namespace opweave::microkernels
