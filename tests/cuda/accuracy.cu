#include "cuda/accuracy.h"

#include <algorithm>
#include <bit>
#include <cstdio>
#include <random>

#include "opweave/cuda/primitives.cuh"
// Only the host calls the functions in long double.
#pragma nv_diag_suppress 20208
#include "support/exact_functions.h"

namespace opweave::testing {
namespace {

using namespace runtime;

/// `function` is a position in kFunctions.
template <class T>
OPWEAVE_DEVICE T Approximate(size_t function, T argument) {
  using namespace cuda;
  const Lane<T> x = argument;
  // clang-format off
  switch (function) {
    case 0: return Exp(x).value;
    case 1: return Expm1(x).value;
    case 2: return Log(x).value;
    case 3: return Log1p(x).value;
    case 4: return Tanh(x).value;
    case 5: return Sigmoid(x).value;
    case 6: return Erf(x).value;
    case 7: return Erfc(x).value;
    case 8: return Sin(x).value;
    case 9: return Cos(x).value;
    case 10: return Pow(x, Lane<T>(1.5)).value;
    case 11: return Asin(x).value;
    case 12: return Acos(x).value;
    case 13: return Atan(x).value;
    default: return Normcdf(x).value;
  }
  // clang-format on
}

/// Each item takes every `items`th of the float32 values that are `stride` apart.
__global__ void WorstFloat32Kernel(size_t function, uint64_t stride, int64_t items, double* worst) {
  cuda::ForEachItem(items, [&](int64_t item) {
    double error = 0;
    for (uint64_t bits = item * stride; bits <= UINT32_MAX; bits += items * stride) {
      const auto x = std::bit_cast<float>(static_cast<uint32_t>(bits));
      error = std::max(error, ErrorInUlp(Approximate(function, x), Approximate<double>(function, x)));
    }
    worst[item] = error;
  });
}

__global__ void Float64Kernel(size_t function, int64_t items, const double* arguments, double* results) {
  cuda::ForEachItem(items, [&](int64_t item) { results[item] = Approximate(function, arguments[item]); });
}

double WorstFloat32(size_t function, const TestStream& stream, bool small) {
  const int64_t items = small ? 256 : 1 << 18;
  const Tensor worst = stream.backend().Allocate(kFloat64, {items});
  cuda::LaunchOverItems(WorstFloat32Kernel, items, {stream.get(), {128, 1}}, function, small ? 1'000'003 : 1,
                        items, worst.view().as<double>());
  return std::ranges::max(cuda::ToHost(worst, stream.get()).values<double>());
}

double WorstFloat64(size_t function, const TestStream& stream, bool small) {
  std::vector<double> arguments = {0., -0., INFINITY,         -INFINITY, NAN,
                                   1,  -1,  709.782712893384, -745.1,    5e-324};
  std::mt19937_64 random(0);
  for (int index = 0; index < (small ? 200 : 200'000); ++index) {
    arguments.push_back(std::bit_cast<double>(random()));
    for (const double range : {2, 40, 750})
      arguments.push_back(std::uniform_real_distribution(-range, range)(random));
  }
  const auto items = static_cast<int64_t>(arguments.size());
  const Tensor values = cuda::ToDevice(Tensor::From<double>({items}, arguments), stream.get());
  cuda::LaunchOverItems(Float64Kernel, items, {stream.get(), {128, 1}}, function, items,
                        values.view().as<double>(), values.view().as<double>());
  const Tensor results = cuda::ToHost(values, stream.get());
  double worst = 0;
  for (int64_t index = 0; index < items; ++index) {
    worst = std::max(worst, ErrorInUlp(results.values<double>()[index],
                                       kFunctions<long double>[function].exact(arguments[index])));
  }
  return worst;
}

}  // namespace

void CheckApproximations(const TestStream& stream, bool small) {
  std::string past_bound;
  std::printf("\n%-8s %11s %11s\n", "function", "float32 ULP", "float64 ULP");
  for (size_t function = 0; function < kFunctions<double>.size(); ++function) {
    const std::string name = kFunctions<double>[function].name;
    const double narrow = WorstFloat32(function, stream, small);
    const double wide = WorstFloat64(function, stream, small);
    std::printf("%-8s %11.2f %11.2f\n", name.c_str(), narrow, wide);
    // CUDA counts its steps from the rounded value, which is up to half a step from the true one.
    const double wide_bound = name == "erfc" || name == "normcdf" ? kCudaFloat64TailSteps + 0.5 : 4;
    if (narrow > 4 || wide > wide_bound) past_bound += " " + name;
  }
  if (!past_bound.empty()) Fail("past the bound:", past_bound);
}

}  // namespace opweave::testing
