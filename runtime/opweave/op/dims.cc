#include "opweave/op/dims.h"

namespace opweave::ops {

bool MayEqual(runtime::Dims a, runtime::Dims b) {
  return std::ranges::equal(a, b, [](int64_t first, int64_t second) { return MayEqual(first, second); });
}

int64_t CountOf(runtime::Dims shape) {
  int64_t count = 1;
  for (const int64_t dim : shape) {
    if (dim == 0) return 0;
    if (count == 1 || dim == 1) {
      count *= dim;
    } else if (!IsKnown(count) || !IsKnown(dim) || __builtin_mul_overflow(count, dim, &count)) {
      count = kUnknown;
    }
  }
  return count;
}

bool BroadcastDims(runtime::FixedShape& result, runtime::Dims shape) {
  if (shape.size() > result.rank) {
    std::copy_backward(result.dims, result.dims + result.rank, result.dims + shape.size());
    std::fill_n(result.dims, shape.size() - result.rank, 1);
    result.rank = shape.size();
  }
  int64_t* dim = result.dims + result.rank - shape.size();
  for (const int64_t other : shape) {
    if (*dim == 1) {
      *dim = other;
    } else if (other != 1 && other != *dim) {
      if (!MayEqual(*dim, other)) return false;
      // Either of two symbols may turn out to be 1.
      *dim = std::max({*dim, other, kUnknown});
    }
    ++dim;
  }
  return true;
}

bool MayBroadcastTo(runtime::Dims shape, runtime::Dims target) {
  const auto fits = [](int64_t dim, int64_t wanted) { return dim == 1 || MayEqual(dim, wanted); };
  return shape.size() <= target.size() && std::ranges::equal(shape, target.last(shape.size()), fits);
}

std::string DimsText(runtime::Dims shape) {
  std::string text;
  for (const int64_t dim : shape) {
    if (!text.empty()) text += ',';
    text += IsKnown(dim) ? std::to_string(dim) : "?";
  }
  return '[' + text + ']';
}

}  // namespace opweave::ops
