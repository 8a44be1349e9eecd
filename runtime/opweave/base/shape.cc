#include "opweave/base/shape.h"

#include <algorithm>

#include "opweave/base/error.h"

namespace opweave::runtime {

FixedShape& FixedShape::Append(int64_t dim) {
  if (rank == kMaxRank) Fail("the result would have a rank above the limit of ", kMaxRank);
  dims[rank++] = dim;
  return *this;
}

FixedShape& FixedShape::Append(Dims more) {
  for (const int64_t dim : more) Append(dim);
  return *this;
}

int64_t CheckedElementCount(Dims shape) {
  // Leaves room to multiply by the bytes of all operands without overflow.
  constexpr int64_t kMaxElements = int64_t{1} << 52;
  if (shape.size() > kMaxRank) Fail("rank ", shape.size(), " is above the limit of ", kMaxRank);
  int64_t product = 1;
  for (const int64_t dim : shape) {
    if (dim < 0) Fail("shape ", ShapeText(shape), " has a negative dimension");
    if (__builtin_mul_overflow(product, std::max<int64_t>(dim, 1), &product) || product > kMaxElements) {
      Fail("shape ", ShapeText(shape), " is too large");
    }
  }
  return ElementCount(shape);
}

bool BroadcastInto(FixedShape& result, Dims shape) {
  if (shape.size() > result.rank) {
    std::copy_backward(result.dims, result.dims + result.rank, result.dims + shape.size());
    std::fill_n(result.dims, shape.size() - result.rank, 1);
    result.rank = shape.size();
  }
  int64_t* target = result.dims + (result.rank - shape.size());
  for (const int64_t dim : shape) {
    if (*target == 1) *target = dim;
    if (dim != 1 && dim != *target) return false;
    ++target;
  }
  return true;
}

std::string ShapeText(Dims shape) {
  std::string text = "[";
  for (const int64_t dim : shape) text += Concat(text.size() > 1 ? "," : "", dim);
  return text + "]";
}

}  // namespace opweave::runtime
