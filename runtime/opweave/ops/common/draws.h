// The arguments that the random operators share.
#pragma once

#include "opweave/op/contract.h"

namespace opweave::ops {

/// The generator's key: the seed's if there is one, and otherwise a new one from the system.
uint64_t RandomKey(const Inputs& inputs, size_t seed);

/// Describes the first output as floats, of the shape that an input lists.
void InferDraws(const Inputs& inputs, size_t shape, int32_t dtype, OutputFacts& outputs);

/// The same with the shape of `like`, and with its type unless `dtype` names one.
void InferDrawsLike(const TensorView& like, int32_t dtype, OutputFacts& outputs);

void CheckUniformRange(float low, float high);

}  // namespace opweave::ops
