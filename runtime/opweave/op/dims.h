// Lengths that may not be known yet. Before a run, a negative length stands for one that is not.
#pragma once

#include <algorithm>
#include <string>

#include "opweave/base/shape.h"

namespace opweave::ops {

/// Nothing is known of this length. Each number below it is a symbol: lengths with the same one are equal.
inline constexpr int64_t kUnknown = -1;

constexpr bool IsKnown(int64_t dim) { return dim >= 0; }

inline bool IsKnown(runtime::Dims shape) {
  return std::ranges::all_of(shape, [](int64_t dim) { return IsKnown(dim); });
}

/// False only if the two are sure to differ.
constexpr bool MayEqual(int64_t a, int64_t b) { return a == b || !IsKnown(a) || !IsKnown(b); }
bool MayEqual(runtime::Dims a, runtime::Dims b);

/// The more specific of two descriptions of one length: a number, then a symbol, then kUnknown.
constexpr int64_t Merged(int64_t a, int64_t b) { return IsKnown(b) || a == kUnknown ? b : a; }

/// The number of elements, which may be a symbol or kUnknown.
int64_t CountOf(runtime::Dims shape);

/// Widens `result` by NumPy's rules so that `shape` broadcasts to it. False if they are sure to conflict.
bool BroadcastDims(runtime::FixedShape& result, runtime::Dims shape);

/// False only if `shape` is sure not to broadcast to `target`.
bool MayBroadcastTo(runtime::Dims shape, runtime::Dims target);

/// As in "[?,3]".
std::string DimsText(runtime::Dims shape);

}  // namespace opweave::ops
