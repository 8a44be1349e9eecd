// Ranges of indices, and how to cut one into even parts.
#pragma once

#include <algorithm>
#include <cstdint>

#include "opweave/base/shape.h"

namespace opweave::routines {

/// From `begin` up to `end`, which is not included and is never smaller.
struct Interval {
  int64_t begin;
  int64_t end;

  int64_t size() const { return end - begin; }
  bool operator==(const Interval&) const = default;
};

/// The size, from 1 to about `most`, of equal parts of `count`.
inline int64_t EvenPart(int64_t count, int64_t most) {
  return runtime::DivideUp(count, runtime::DivideUp(count, std::clamp<int64_t>(most, 1, count)));
}

/// Part `index` of `count` things that are cut into `parts`, at multiples of `step`.
inline Interval PartOf(int64_t count, int64_t parts, int64_t index, int64_t step = 1) {
  const int64_t steps = runtime::DivideUp(count, step);
  const auto start = [&](int64_t part) {
    return std::min((steps / parts * part + std::min(part, steps % parts)) * step, count);
  };
  return {start(index), start(index + 1)};
}

}  // namespace opweave::routines
