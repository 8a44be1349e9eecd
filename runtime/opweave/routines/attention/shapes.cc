#include "opweave/routines/attention/shapes.h"

#include "opweave/base/element_type.h"
#include "opweave/base/error.h"

namespace opweave::routines {

using namespace runtime;
using ops::DimsText;
using ops::IsKnown;
using ops::MayEqual;
using ops::Merged;

HeadsShape ShapeAsHeads(Dims shape, const char* name, int64_t heads, const char* heads_name) {
  if (shape.size() == 4) return {shape[0], shape[1], shape[2], shape[3]};
  if (shape.size() != 3) Fail(name, " must have rank 3 or 4, but has shape ", DimsText(shape));
  if (heads < 1 || (IsKnown(shape[2]) && shape[2] % heads != 0))
    Fail(heads_name, " must divide the last axis of ", name, " ", DimsText(shape), ", but is ", heads);
  const HeadsShape split = {shape[0], heads, shape[1], IsKnown(shape[2]) ? shape[2] / heads : ops::kUnknown};
  if (IsKnown(split)) CheckedElementCount(split);
  return split;
}

HeadsShape InferAttention(Dims q, Dims k, Dims v, int32_t softmax_precision) {
  const auto refuse = [&](const char* reason) {
    Fail("Q ", DimsText(q), ", K ", DimsText(k), " and V ", DimsText(v), " ", reason);
  };
  if (q.size() != 4 || k.size() != 4 || v.size() != 4) refuse("must have rank 4");
  const int64_t batch = Merged(q[0], k[0]);
  if (!MayEqual(q[0], k[0]) || !MayEqual(batch, v[0])) refuse("must have the same batch size");
  if (!MayEqual(k[1], v[1]) || !MayEqual(k[2], v[2]))
    refuse("do not fit: K and V must have the same heads and length");
  if (!MayEqual(q[3], k[3])) refuse("do not fit: Q and K must have the same head size");
  if (IsKnown(q[1]) && IsKnown(k[1]) && (k[1] == 0 ? q[1] != 0 : q[1] % k[1] != 0))
    refuse("do not fit: the heads of Q must be a multiple of those of K");
  if (softmax_precision != kUndefinedType && !IsFloatType(softmax_precision))
    Fail("softmax_precision must be a type of float, not ", ElementTypeName(softmax_precision));
  const HeadsShape result = {Merged(batch, v[0]), q[1], q[2], v[3]};
  if (IsKnown(result)) CheckedElementCount(result);
  return result;
}

}  // namespace opweave::routines
