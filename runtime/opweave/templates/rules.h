// The shape rules of the handwritten templates. A spec's `template: some_name` uses kSomeNameRule here, and
// SomeName from simd/templates and from the CUDA templates.
#pragma once

#include <cstdint>

#include "opweave/base/template_call.h"

namespace opweave::runtime {

/// Inputs: x, whose last axis has two halves; optionally the halves' lengths.
extern const TemplateRule kSwapHalvesRule;

/// Inputs: the output's shape, rows of indices into its first axes, and a slice of updates per row.
extern const TemplateRule kScatterIntoZerosRule;

/// Input: a matrix.
extern const TemplateRule kTransposeCastRule;

/// Inputs: the matrix's shape, and its values below, on and above the diagonal.
extern const TemplateRule kFillTrianglesRule;

/// A scatter, with the output seen as `slices` runs of `slice_length` elements.
struct ScatterLayout {
  explicit ScatterLayout(const TemplateCall& call);

  int64_t updates;  ///< Rows of indices.
  size_t depth;     ///< Indices in a row.
  int64_t slices;
  int64_t slice_length;
};

enum class Reduction { kNone, kAdd, kMul, kMin, kMax };

/// The attributes of a scatter, whichever spec they come from.
struct ScatterOptions {
  template <class Attributes>
  static ScatterOptions From(const Attributes& attributes) {
    using Choice = typename Attributes::ReductionChoice;
    ScatterOptions options{};
    if (attributes.reduction == Choice::kAdd) options.reduction = Reduction::kAdd;
    if (attributes.reduction == Choice::kMul) options.reduction = Reduction::kMul;
    if (attributes.reduction == Choice::kMin) options.reduction = Reduction::kMin;
    if (attributes.reduction == Choice::kMax) options.reduction = Reduction::kMax;
    if constexpr (requires { attributes.masked_value; }) {
      options.is_masked = true;
      options.masked_value = attributes.masked_value;
    }
    return options;
  }

  Reduction reduction;
  bool is_masked;
  int64_t masked_value;  ///< A row that holds this index, before any wrapping, is skipped.
};

}  // namespace opweave::runtime
