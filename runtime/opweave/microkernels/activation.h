// The activations that a convolution or a recurrent layer applies to its own sums.
#pragma once

#include <limits>

#include "opweave/base/operator_row.h"
#include "opweave/microkernels/matrix.h"

namespace opweave::microkernels {

/// What a microkernel does to its totals before it stores them: min(max(total + residual, low), high). A NaN
/// stays.
struct StoreOptions {
  /// For the part of the result that starts so many bytes in.
  StoreOptions From(int64_t bytes) const {
    return {residual != nullptr ? static_cast<const std::byte*>(residual) + bytes : nullptr, low, high};
  }

  const void* residual = nullptr;  ///< Laid out as the result is.
  float low = -std::numeric_limits<float>::infinity();
  float high = std::numeric_limits<float>::infinity();
};

struct Activation {
  /// A clamp costs nothing, as it is one of the StoreOptions. The others take a pass over the cached result.
  enum class Kind {
    kClamp,
    kLeakyRelu,
    kHardSigmoid,
    kHardSwish,
    kSigmoid,
    kTanh,
    kSilu,
    // Only recurrent layers have these.
    kAffine,
    kThresholdedRelu,
    kScaledTanh,
    kElu,
    kSoftsign,
    kSoftplus
  };

  StoreOptions Storing(const void* residual) const {
    return kind == Kind::kClamp ? StoreOptions{residual, alpha, beta} : StoreOptions{residual};
  }

  Kind kind = Kind::kClamp;
  float alpha = StoreOptions().low;
  float beta = StoreOptions().high;
};

using ActivationMicrokernel = void (*)(const Activation&, const Matrix& block, int64_t rows, int64_t columns);

/// Changes a block of float32 or float64 in place.
void ActivateAll(const Activation& activation, const Matrix& block, int64_t rows, int64_t columns,
                 runtime::InstructionSet instruction_set);

/// The same for a block that was stored with the activation's StoreOptions.
inline void Activate(const Activation& activation, const Matrix& block, int64_t rows, int64_t columns,
                     runtime::InstructionSet instruction_set) {
  if (activation.kind != Activation::Kind::kClamp)
    ActivateAll(activation, block, rows, columns, instruction_set);
}

}  // namespace opweave::microkernels
