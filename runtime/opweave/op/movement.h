// What the CPU and CUDA kernels of the fused operators that move data have in common.
#pragma once

#include "opweave/op/inputs.h"
#include "opweave/op/outputs.h"

namespace opweave::ops {

/// Inputs: the output's shape, rows of indices into its first axes, and a slice of updates per row.
void InferScatteredZeros(const Inputs& inputs, OutputFacts& outputs);

/// Input: a matrix.
void InferTransposedMatrix(const Inputs& inputs, int32_t output_type, OutputFacts& outputs);

/// Inputs: the matrix's shape, and its values below, on and above the diagonal.
void InferTriangles(const Inputs& inputs, OutputFacts& outputs);

/// A scatter, with the output seen as `slices` runs of `slice_length` elements.
struct ScatterLayout {
  ScatterLayout(Dims indices, Dims output);

  int64_t updates;  ///< Rows of indices.
  size_t depth;     ///< Indices in a row.
  int64_t slices;
  int64_t slice_length;
};

enum class ScatterReduction { kNone, kAdd, kMul, kMin, kMax };

/// The attributes of a scatter, whichever spec they come from.
struct ScatterOptions {
  template <class Attributes>
  static ScatterOptions From(const Attributes& attributes) {
    using Choice = decltype(attributes.reduction);
    ScatterOptions options{};
    if (attributes.reduction == Choice::kAdd) options.reduction = ScatterReduction::kAdd;
    if (attributes.reduction == Choice::kMul) options.reduction = ScatterReduction::kMul;
    if (attributes.reduction == Choice::kMin) options.reduction = ScatterReduction::kMin;
    if (attributes.reduction == Choice::kMax) options.reduction = ScatterReduction::kMax;
    if constexpr (requires { attributes.masked_value; }) {
      options.is_masked = true;
      options.masked_value = attributes.masked_value;
    }
    return options;
  }

  ScatterReduction reduction;
  bool is_masked;
  int64_t masked_value;  ///< A row that holds this index, before any wrapping, is skipped.
};

}  // namespace opweave::ops
