#include "opweave/ops/ml/imputer.h"

#include <cmath>

#include "opweave/base/convert.h"

namespace opweave::ops {
namespace {

template <class T, class Given>
void Impute(const Context& context, const TensorView& x, const TensorView& y, Given missing,
            std::span<const Given> imputed) {
  using Common = std::common_type_t<T, Given>;
  const bool misses_nan = std::isnan(missing);
  const int64_t width = std::ssize(imputed);
  context.TeamFor(y).ForRanges(x.size() / width, [&](int64_t begin, int64_t end) {
    const T* from = x.as<T>() + begin * width;
    T* to = y.as<T>() + begin * width;
    for (int64_t row = begin; row < end; ++row, from += width, to += width) {
      for (int64_t at = 0; at < width; ++at) {
        const bool is_missing = misses_nan ? std::isnan(from[at]) : Common{from[at]} == Common{missing};
        to[at] = is_missing ? static_cast<T>(imputed[at]) : from[at];
      }
    }
  });
}

}  // namespace

void ImputerOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  if (!attributes.imputed_value_floats.empty() && !attributes.imputed_value_int64s.empty())
    Fail("imputed_value_floats and imputed_value_int64s cannot both be given");
  const TensorView& x = inputs[kX];
  const bool is_float = IsFloatType(x.element_type);
  const int64_t count =
      is_float ? std::ssize(attributes.imputed_value_floats) : std::ssize(attributes.imputed_value_int64s);
  if (count == 0 || (count > 1 && (x.rank == 0 || !MayEqual(x.shape().back(), count)))) {
    Fail(is_float ? "imputed_value_floats" : "imputed_value_int64s",
         " must have one value, or one for each feature of x ", DimsText(x.shape()), ", but has ", count);
  }
  outputs.Set(kY, x.element_type, x.shape());
}

void ImputerOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                    Outputs& outputs) {
  const TensorView& x = inputs[kX];
  if (IsFloatType(x.element_type)) {
    const auto impute = x.element_type == kFloat32 ? Impute<float, float> : Impute<double, float>;
    return impute(context, x, outputs.Make(kY), attributes.replaced_value_float,
                  attributes.imputed_value_floats);
  }
  const auto impute = x.element_type == kInt32 ? Impute<int32_t, int64_t> : Impute<int64_t, int64_t>;
  impute(context, x, outputs.Make(kY), attributes.replaced_value_int64, attributes.imputed_value_int64s);
}

}  // namespace opweave::ops
