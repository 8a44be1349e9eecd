// Reads the inputs that give an operator its axes, sizes and positions. Errors name the input.
#pragma once

#include <cstdint>

#include "opweave/base/window.h"
#include "opweave/op/inputs.h"

namespace opweave::ops {

/// A list of int32 or int64; empty if the input is left out.
class IntegerList {
 public:
  IntegerList(const Inputs& inputs, size_t input);

  size_t size() const { return size_; }
  int64_t operator[](size_t index) const {
    return view_.element_type == kInt32 ? view_.as<int32_t>()[index] : view_.as<int64_t>()[index];
  }

  /// Throws for a list that is longer than any shape.
  FixedShape AsShape() const;

 private:
  const TensorView& view_;
  const char* name_;
  size_t size_;
};

/// The length of such a list, which can be known when its elements are not.
int64_t ListLength(const Inputs& inputs, size_t input);

void RequireOneElement(const Inputs& inputs, size_t input);

/// An input of one element, of any type of number.
int64_t ReadInteger(const Inputs& inputs, size_t input);
double ReadReal(const Inputs& inputs, size_t input);

/// A bit per listed axis. Throws for one that is out of range.
uint64_t AxisSet(const IntegerList& axes, size_t rank);

/// The same where each entry has a meaning of its own, so that an axis must not be listed twice.
uint64_t DistinctAxisSet(const IntegerList& axes, size_t rank);

inline bool Contains(uint64_t axes, size_t axis) { return (axes >> axis & 1U) != 0; }

/// The axes that an input lists, counted from the front; or else the first `count`.
FixedShape ListedAxes(const Inputs& inputs, size_t input, size_t rank, size_t count);

/// Throws unless a list of lengths can add up to `total`.
void CheckSplit(const IntegerList& lengths, int64_t total);

}  // namespace opweave::ops
