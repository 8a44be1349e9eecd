#include "opweave/ops/common/float_copies.h"

#include "opweave/base/strided_copy.h"
#include "opweave/microkernels/conversion.h"
#include "opweave/routines/slabs.h"

namespace opweave::ops {

void CopyFloats(const Context& context, const TensorView& source, const TensorView& target) {
  const Team team = context.TeamFor(target);
  if (source.element_type == target.element_type) return CopyView(source, target, team);
  const auto convert =
      microkernels::ConversionFor(source.element_type, target.element_type, context.instruction_set());
  const auto from = static_cast<int64_t>(ElementSize(source.element_type));
  const auto to = static_cast<int64_t>(ElementSize(target.element_type));
  routines::ForPieces(context, team, source.size(), 1, [&](int64_t begin, int64_t end) {
    convert(source.bytes() + begin * from, from, target.bytes() + begin * to, to, end - begin);
  });
}

}  // namespace opweave::ops
