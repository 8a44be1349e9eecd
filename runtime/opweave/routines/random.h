// Fills dense tensors with random numbers. An element depends only on the key, its type and its position.
#pragma once

#include "opweave/op/context.h"

namespace opweave::routines {

/// Floats from `low` up to `high`. Rounding takes none outside that range, if their type has a value in it.
void FillUniform(const ops::Context& context, uint64_t key, float low, float high,
                 const runtime::TensorView& target);

void FillNormal(const ops::Context& context, uint64_t key, float mean, float deviation,
                const runtime::TensorView& target);

/// The target holds numbers or bools. Each becomes the element at `one` with its probability, or else 0.
void FillBernoulli(const ops::Context& context, uint64_t key, const runtime::TensorView& probabilities,
                   const void* one, const runtime::TensorView& target);

/// Fills each row of int64 `classes` by that row of `logits`. Throws for a row that is no distribution.
void FillMultinomial(const ops::Context& context, uint64_t key, const runtime::TensorView& logits,
                     const runtime::TensorView& classes);

}  // namespace opweave::routines
