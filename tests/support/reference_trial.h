// Holds a kernel to a scalar reference. It needs no test framework, so the GPU checks use it too.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "support/operator_cases.h"

namespace opweave::testing {

/// Computes one element of each output from one of each input. `elements` lists inputs, then outputs.
using EvaluateElement = void (*)(const runtime::AttributeValue* attributes, void* const* elements);

struct Reference {
  EvaluateElement evaluate = nullptr;
  int approximations = 0;                   ///< How many of the formula's primitives may be off.
  bool keeps_nan_bits = false;              ///< Whether the formula only moves its values.
  bool reads_numerals = false;              ///< Whether its strings must be numbers.
  const EvaluateElement* sweeps = nullptr;  ///< Of a row formula, in place of all the above.
};

/// From -3 to 3: the steps by which the reference's next approximation errs. A kernel's result must lie
/// within the range that such errors can give, so a formula without approximations must match exactly.
int NextError();

/// How many steps erfc and normcdf may be off in float64. On a GPU they come from CUDA's library, which
/// promises 5.
inline int float64_tail_steps = 3;
inline constexpr int kCudaFloat64TailSteps = 5;

struct VariantReference {
  const runtime::OperatorRow* row;
  size_t variant;
  Reference reference;
};

using RunOnHostTensors =
    std::function<void(const std::vector<Tensor>& inputs, const runtime::AttributeValue* attributes,
                       const std::vector<Tensor>& outputs)>;

struct NamedRunner {
  std::string name;
  RunOnHostTensors run;
};

std::vector<runtime::TensorView> ViewsOf(const std::vector<Tensor>& tensors);

/// Runs the cases of MakeOperatorCases, also in place. Throws Error at the first element that is wrong.
void CheckFormula(const runtime::OperatorRow& row, size_t variant, const Reference& reference,
                  const std::vector<NamedRunner>& runners);

}  // namespace opweave::testing
