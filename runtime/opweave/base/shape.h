#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace opweave::runtime {

inline constexpr size_t kMaxRank = 64;

using Shape = std::vector<int64_t>;
using Dims = std::span<const int64_t>;

/// A shape on the stack, for paths that must not allocate.
struct FixedShape {
  size_t rank = 0;
  int64_t dims[kMaxRank];

  Dims view() const { return {dims, rank}; }

  /// These throw past kMaxRank.
  FixedShape& Append(int64_t dim);
  FixedShape& Append(Dims more);
};

/// The element count of a shape that is already known to be valid.
inline int64_t ElementCount(Dims shape) {
  int64_t count = 1;
  for (const int64_t dim : shape) count *= dim;
  return count;
}

constexpr int64_t DivideUp(int64_t a, int64_t b) { return (a + b - 1) / b; }
constexpr int64_t RoundUp(int64_t a, int64_t multiple) { return DivideUp(a, multiple) * multiple; }

inline bool SameShape(Dims a, Dims b) {
  if (a.size() != b.size()) return false;
  for (size_t axis = 0; axis < a.size(); ++axis) {
    if (a[axis] != b[axis]) return false;
  }
  return true;
}

/// The element count. Throws for a negative dimension, a rank above kMaxRank or an impossible size.
int64_t CheckedElementCount(Dims shape);

/// Widens `result` by NumPy's rules so that `shape` broadcasts to it. Returns false if they conflict.
bool BroadcastInto(FixedShape& result, Dims shape);

/// Formats a shape as "[2,3]".
std::string ShapeText(Dims shape);

}  // namespace opweave::runtime
