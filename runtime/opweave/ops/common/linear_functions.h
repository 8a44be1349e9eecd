// Linear functions of rows of features, for the linear models and support vector machines of ai.onnx.ml.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "opweave/op/contract.h"

namespace opweave::ops {

/// Some linear functions of the same features, packed for GEMM in T, which is float or double.
template <class T>
class LinearFunctions {
 public:
  /// Function i has the `features` weights that start at weights[i * stride].
  LinearFunctions(const T* weights, int64_t count, int64_t features, int64_t stride,
                  InstructionSet instruction_set);

  int64_t count() const { return shape_[1]; }
  int64_t features() const { return shape_[0]; }

  /// Writes [rows, count] results, for rows that start `stride` apart.
  void Apply(const Context& context, const T* x, int64_t rows, int64_t stride, T* results) const;

 private:
  int64_t shape_[2];
  Tensor packed_;
};

/// The features that `count` functions have if these are their weights. Throws if they do not divide.
int64_t FeaturesPerFunction(const char* name, size_t weights, int64_t count);

/// Receives the results of `count` rows from `first` on, and may overwrite them.
using TakeRows = std::function<void(int64_t first, int64_t count, double* numbers)>;

/// Calls take(first, count) on blocks of the rows of x, on several threads. Each row has `width` intermediate
/// results.
void ForBlocksOfRows(const Context& context, const TensorView& x, int64_t width,
                     const std::function<void(int64_t, int64_t)>& take);

/// Linear functions with intercepts, computed in float32.
class LinearModel {
 public:
  /// There are `count` intercepts or none.
  LinearModel(std::span<const float> coefficients, std::span<const float> intercepts, int64_t count,
              InstructionSet instruction_set);

  void Score(const Context& context, const TensorView& x, const TakeRows& take) const;

 private:
  LinearFunctions<float> functions_;
  std::vector<double> intercepts_;
};

}  // namespace opweave::ops
