#include "opweave/ops/ml/cast_map.h"

#include <algorithm>
#include <numeric>

#include "opweave/base/number_text.h"
#include "opweave/ops/common/numbers.h"

namespace opweave::ops {
namespace {

/// As Cast converts them.
template <class To>
std::vector<To> ConvertedValues(const Tensor& values) {
  std::vector<To> converted;
  if (values.element_type() == kString) {
    for (const std::string& text : values.values<std::string>()) {
      if constexpr (std::is_same_v<To, std::string>) {
        converted.push_back(text);
      } else {
        converted.push_back(scalar::FromText<To>(text));
      }
    }
  } else if constexpr (std::is_same_v<To, std::string>) {
    for (const float number : NumbersOf<float>(values.view())) converted.push_back(scalar::RealText(number));
  } else {
    converted = NumbersOf<To>(values.view());
  }
  return converted;
}

template <class To>
void LayOutMap(const CastMapOp::Attributes& attributes, const Map& map, const To& padding, Outputs& outputs) {
  const bool is_sparse = attributes.map_form == CastMapOp::Attributes::MapForm::kSparse;
  const std::span<const int64_t> keys = map.keys.values<int64_t>();
  if (is_sparse && attributes.max_map < 1) Fail("max_map must be at least 1, not ", attributes.max_map);
  for (const int64_t key : keys) {
    if (is_sparse && (key < 0 || key >= attributes.max_map))
      Fail("key ", key, " is outside max_map ", attributes.max_map);
  }
  const std::vector<To> values = ConvertedValues<To>(map.values);
  std::vector<size_t> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [keys](size_t at) { return keys[at]; });
  const int64_t shape[] = {1, is_sparse ? attributes.max_map : std::ssize(keys)};
  To* y = outputs.Make(CastMapOp::kY, kElementTypeOf<To>, shape).template as<To>();
  std::fill_n(y, shape[1], padding);
  for (int64_t place = 0; const size_t at : order) y[is_sparse ? keys[at] : place++] = values[at];
}

}  // namespace

void CastMapOp::Infer(const Attributes& /*attributes*/, const Inputs& /*inputs*/, OutputFacts& /*outputs*/) {}

void CastMapOp::Run(const Context& /*context*/, const Attributes& attributes, const Inputs& inputs,
                    Outputs& outputs) {
  const Map map = inputs.ValueOf(kX).map();
  if (map.keys.element_type() != kInt64) Fail("the keys of x must be int64, not strings");
  if (attributes.cast_to == Attributes::CastTo::kToFloat) return LayOutMap(attributes, map, 0.0F, outputs);
  if (attributes.cast_to == Attributes::CastTo::kToInt64)
    return LayOutMap(attributes, map, int64_t{0}, outputs);
  LayOutMap(attributes, map, std::string("0"), outputs);
}

}  // namespace opweave::ops
