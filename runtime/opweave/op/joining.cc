#include "opweave/op/joining.h"

#include "opweave/base/error.h"
#include "opweave/op/dims.h"

namespace opweave::ops {

using namespace runtime;

FixedShape JoinedShape(std::span<const TensorView> parts, size_t axis, bool stack) {
  const Dims first = parts[0].shape();
  const size_t after = stack ? axis : axis + 1;
  FixedShape joined;
  joined.Append(first.first(axis)).Append(0).Append(first.subspan(after));
  int64_t& length = joined.dims[axis];
  for (size_t index = 0; index < parts.size(); ++index) {
    const Dims shape = parts[index].shape();
    if (shape.size() != first.size() || !MayEqual(shape.first(axis), joined.view().first(axis)) ||
        !MayEqual(shape.subspan(after), joined.view().subspan(axis + 1))) {
      Fail("cannot join tensor ", index, " of shape ", DimsText(shape), " to ", DimsText(first), " along ",
           stack ? "a new axis " : "axis ", axis);
    }
    if (parts[index].element_type != parts[0].element_type) {
      Fail("cannot join tensor ", index, " of ", ElementTypeName(parts[index].element_type), " to ",
           ElementTypeName(parts[0].element_type));
    }
    for (size_t other = 0; other < joined.rank; ++other) {
      if (other != axis)
        joined.dims[other] = Merged(joined.dims[other], shape[stack && other > axis ? other - 1 : other]);
    }
    const int64_t added = stack ? 1 : shape[axis];
    if (!IsKnown(length) || !IsKnown(added)) {
      length = kUnknown;
    } else if (__builtin_add_overflow(length, added, &length)) {
      Fail("the result is too large");
    }
  }
  return joined;
}

}  // namespace opweave::ops
