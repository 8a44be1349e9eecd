#include "opweave/ops/common/support_vectors.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "opweave/microkernels/activation.h"
#include "opweave/microkernels/exponentials.h"
#include "opweave/ops/common/numbers.h"

namespace opweave::ops {
namespace {

LinearFunctions<double> DotProductsWith(std::span<const float> vectors, int64_t count,
                                        InstructionSet instruction_set) {
  const int64_t features = FeaturesPerFunction("support_vectors", vectors.size(), count);
  return {std::vector<double>(vectors.begin(), vectors.end()).data(), count, features, features,
          instruction_set};
}

template <class T>
double SquaredNorm(std::span<const T> vector) {
  return std::accumulate(vector.begin(), vector.end(), 0.0,
                         [](double total, double x) { return total + x * x; });
}

}  // namespace

SupportVectors::SupportVectors(const SvmKernel& kernel, std::span<const float> vectors, int64_t count,
                               InstructionSet instruction_set)
    : kernel_(kernel), products_(DotProductsWith(vectors, count, instruction_set)) {
  for (int64_t index = 0; index < count; ++index)
    squared_norms_.push_back(
        SquaredNorm(vectors.subspan(index * products_.features(), products_.features())));
}

void SupportVectors::Evaluate(const Context& context, const TensorView& x, const TakeRows& take) const {
  const size_t features = products_.features();
  const size_t vectors = products_.count();
  const auto evaluate = [&](int64_t first, int64_t count) {
    const auto rows = context.Scratch<double>(count * features);
    const auto values = context.Scratch<double>(count * vectors);
    ReadNumbers(x, first * features, count * features, rows.data());
    products_.Apply(context, rows.data(), count, features, values.data());
    for (int64_t row = 0; row < count; ++row)
      ApplyKernel(context, {&rows[row * features], features}, {&values[row * vectors], vectors});
    take(first, count, values.data());
  };
  ForBlocksOfRows(context, x, vectors, std::cref(evaluate));
}

void SupportVectors::ApplyKernel(const Context& context, std::span<const double> row,
                                 std::span<double> products) const {
  const auto [kind, gamma, offset, degree] = kernel_;
  if (kind == SvmKernel::Kind::kLinear) return;
  if (kind == SvmKernel::Kind::kRadial) {
    const double own = SquaredNorm(row);
    for (size_t at = 0; at < products.size(); ++at)
      products[at] = gamma * (2 * products[at] - own - squared_norms_[at]);
    return microkernels::ExponentialsFor<double>(context.instruction_set())
        .exponentiate(products.data(), std::ssize(products));
  }
  for (double& product : products) product = gamma * product + offset;
  if (kind == SvmKernel::Kind::kSigmoid) {
    return microkernels::ActivateAll({microkernels::Activation::Kind::kTanh},
                                     microkernels::Matrix::Of(products.data(), std::ssize(products)), 1,
                                     std::ssize(products), context.instruction_set());
  }
  if (degree == 2 || degree == 3) {
    for (double& base : products) base *= base * (degree == 3 ? base : 1);
  } else {
    for (double& base : products) base = std::pow(base, degree);
  }
}

}  // namespace opweave::ops
