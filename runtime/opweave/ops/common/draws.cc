#include "opweave/ops/common/draws.h"

#include <unistd.h>

#include <bit>
#include <cmath>

namespace opweave::ops {
namespace {

int32_t TypeOfDraws(int32_t type) {
  if (!IsFloatType(type))
    Fail("dtype must name a type of float, but the output would be ", ElementTypeName(type));
  return type;
}

}  // namespace

uint64_t RandomKey(const Inputs& inputs, size_t seed) {
  if (inputs.Has(seed)) return std::bit_cast<uint64_t>(ReadReal(inputs, seed));
  // Nothing is kept between calls, so a forked child cannot repeat its parent's numbers.
  uint64_t key = 0;
  if (getentropy(&key, sizeof(key)) != 0) Fail("there is no seed, and the system gives no random bytes");
  return key;
}

void InferDraws(const Inputs& inputs, size_t shape, int32_t dtype, OutputFacts& outputs) {
  if (!inputs.CanRead(shape)) return outputs.SetRank(0, TypeOfDraws(dtype), ListLength(inputs, shape));
  const FixedShape listed = IntegerList(inputs, shape).AsShape();
  CheckedElementCount(listed.view());
  outputs.Set(0, TypeOfDraws(dtype), listed.view());
}

void InferDrawsLike(const TensorView& like, int32_t dtype, OutputFacts& outputs) {
  outputs.Set(0, TypeOfDraws(dtype != kUndefinedType ? dtype : like.element_type), like.shape());
}

void CheckUniformRange(float low, float high) {
  if (!std::isfinite(low) || !std::isfinite(high) || low > high)
    Fail("low and high must be finite and in order, but are ", low, " and ", high);
}

}  // namespace opweave::ops
