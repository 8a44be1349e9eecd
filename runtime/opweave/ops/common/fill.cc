#include "opweave/ops/common/fill.h"

#include "opweave/base/convert.h"
#include "opweave/base/strided_copy.h"

namespace opweave::ops {

void FillWith(const Context& context, const TensorView& target, void* element) {
  const TensorView scalar{element, nullptr, nullptr, 0, target.element_type, Device::kCpu};
  CopyView(Window(scalar).BroadcastTo(target.shape()).view(), target, context.TeamFor(target));
}

void FillWithOnes(const Context& context, const TensorView& target) {
  VisitNumberType(target.element_type, [&]<class T>(std::type_identity<T>) {
    T one = scalar::Convert<T>(1);
    FillWith(context, target, &one);
  });
}

}  // namespace opweave::ops
