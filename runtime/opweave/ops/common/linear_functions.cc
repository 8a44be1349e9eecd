#include "opweave/ops/common/linear_functions.h"

#include <algorithm>

#include "opweave/ops/common/numbers.h"
#include "opweave/ops/common/scores.h"
#include "opweave/routines/gemm_driver.h"
#include "opweave/routines/prepacked_weights.h"

namespace opweave::ops {
namespace {

template <class T>
TensorView MatrixView(const T* data, const int64_t* shape, const int64_t* strides) {
  return {const_cast<T*>(data), shape, strides, 2, kElementTypeOf<T>, Device::kCpu};
}

}  // namespace

template <class T>
LinearFunctions<T>::LinearFunctions(const T* weights, int64_t count, int64_t features, int64_t stride,
                                    InstructionSet instruction_set)
    : shape_{features, count} {
  const int64_t strides[] = {1, stride};
  packed_ = routines::PrepackWeights(Window(MatrixView(weights, shape_, strides)), instruction_set, false);
}

template <class T>
void LinearFunctions<T>::Apply(const Context& context, const T* x, int64_t rows, int64_t stride,
                               T* results) const {
  const int64_t x_shape[] = {rows, features()};
  const int64_t x_strides[] = {stride, 1};
  const int64_t result_shape[] = {rows, count()};
  const routines::MatrixProduct product(MatrixView(x, x_shape, x_strides),
                                        MatrixView(static_cast<const T*>(packed_.data()), shape_, nullptr),
                                        MatrixView(results, result_shape, nullptr));
  routines::RunGemm(context, product, &packed_);
}

template class LinearFunctions<float>;
template class LinearFunctions<double>;

int64_t FeaturesPerFunction(const char* name, size_t weights, int64_t count) {
  if (count < 1 || weights == 0 || weights % count != 0)
    Fail(name, " has ", weights, " entries, which do not make ", count, " rows");
  return static_cast<int64_t>(weights) / count;
}

void ForBlocksOfRows(const Context& context, const TensorView& x, int64_t width,
                     const std::function<void(int64_t, int64_t)>& take) {
  constexpr int64_t kBlockElements = 1 << 14;
  constexpr int64_t kFewestRows = 16;
  // Most results go through an exponential, which costs about as much as this many products.
  constexpr int64_t kProductsPerResult = 128;
  const int64_t features = x.shape().back();
  const int64_t rows = x.rank == 1 ? 1 : x.dims[0];
  const int64_t block = std::max(kBlockElements / (features + width), kFewestRows);
  const double products = static_cast<double>(rows) * static_cast<double>(width) *
                          static_cast<double>(features + kProductsPerResult);
  const Team team = context.TeamForBytes(static_cast<int64_t>(std::min(products / 4, 0x1p52)) + 4 * x.size());
  team.ForRanges(rows, [&](int64_t begin, int64_t end) {
    for (; begin < end; begin += block) {
      context.CheckStop();
      take(begin, std::min(block, end - begin));
    }
  });
}

LinearModel::LinearModel(std::span<const float> coefficients, std::span<const float> intercepts,
                         int64_t count, InstructionSet instruction_set)
    : functions_(coefficients.data(), count, FeaturesPerFunction("coefficients", coefficients.size(), count),
                 FeaturesPerFunction("coefficients", coefficients.size(), count), instruction_set),
      intercepts_(intercepts.begin(), intercepts.end()) {
  if (!intercepts.empty() && std::ssize(intercepts) != count)
    Fail("there are ", intercepts.size(), " intercepts for ", count, " rows of coefficients");
}

void LinearModel::Score(const Context& context, const TensorView& x, const TakeRows& take) const {
  const int64_t features = functions_.features();
  const bool converts = x.element_type != kFloat32;
  const auto score = [&](int64_t first, int64_t count) {
    const int64_t size = count * functions_.count();
    const auto converted = context.Scratch<float>(converts ? count * features : 0);
    const auto products = context.Scratch<float>(size);
    const auto scores = context.Scratch<double>(size);
    if (converts) ReadNumbers(x, first * features, count * features, converted.data());
    functions_.Apply(context, converts ? converted.data() : x.as<float>() + first * features, count, features,
                     products.data());
    std::copy_n(products.data(), size, scores.data());
    AddToRows(intercepts_, scores.data(), count);
    take(first, count, scores.data());
  };
  ForBlocksOfRows(context, x, functions_.count(), std::cref(score));
}

}  // namespace opweave::ops
