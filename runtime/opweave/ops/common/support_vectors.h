#pragma once

#include "opweave/ops/common/linear_functions.h"

namespace opweave::ops {

struct SvmKernel {
  enum class Kind { kLinear, kPolynomial, kRadial, kSigmoid };

  template <class Attributes>
  static SvmKernel From(const Attributes& attributes) {
    using Choice = decltype(attributes.kernel_type);
    const std::span<const float> given = attributes.kernel_params;
    if (!given.empty() && given.size() != 3) Fail("kernel_params must have 3 entries, not ", given.size());
    SvmKernel kernel = given.empty() ? SvmKernel() : SvmKernel{Kind::kLinear, given[0], given[1], given[2]};
    if (attributes.kernel_type == Choice::kPoly) kernel.kind = Kind::kPolynomial;
    if (attributes.kernel_type == Choice::kRbf) kernel.kind = Kind::kRadial;
    if (attributes.kernel_type == Choice::kSigmoid) kernel.kind = Kind::kSigmoid;
    return kernel;
  }

  Kind kind = Kind::kLinear;
  double gamma = 0;
  double offset = 0;
  double degree = 0;
};

/// Every kernel starts from dot products, and so from a GEMM. It is in float64, because a squared distance is
/// then a difference of large numbers.
class SupportVectors {
 public:
  SupportVectors(const SvmKernel& kernel, std::span<const float> vectors, int64_t count,
                 InstructionSet instruction_set);

  /// `take` gets [rows, vectors] values of the kernel.
  void Evaluate(const Context& context, const TensorView& x, const TakeRows& take) const;

 private:
  void ApplyKernel(const Context& context, std::span<const double> row, std::span<double> products) const;

  SvmKernel kernel_;
  LinearFunctions<double> products_;
  std::vector<double> squared_norms_;
};

}  // namespace opweave::ops
