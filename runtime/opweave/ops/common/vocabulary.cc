#include "opweave/ops/common/vocabulary.h"

#include <cmath>
#include <optional>

#include "opweave/base/order_key.h"
#include "opweave/ops/common/gathering.h"
#include "opweave/ops/common/numbers.h"

namespace opweave::ops {
namespace {

/// Calls visit(at, code) for each number. Equal numbers have equal codes; one that no integer key can match
/// has none.
template <class Visit>
void ForEachCode(const TensorView& x, bool are_keys_floats, const Visit& visit) {
  if (!are_keys_floats && !IsFloatType(x.element_type)) {
    for (int64_t at = 0; const int64_t number : NumbersOf<int64_t>(x))
      visit(at++, std::optional<uint64_t>(number));
    return;
  }
  for (int64_t at = 0; const double number : NumbersOf<double>(x)) {
    std::optional<uint64_t> code;
    if (are_keys_floats) code = std::isnan(number) ? UINT64_MAX : scalar::OrderKey(number);
    if (!are_keys_floats && std::abs(number) < 0x1p63) code = static_cast<int64_t>(number);
    visit(at++, code);
  }
}

}  // namespace

Tensor EitherList(const char* numbers_name, std::span<const int64_t> numbers, const char* texts_name,
                  std::span<const std::string_view> texts) {
  if (numbers.empty() == texts.empty()) Fail("needs exactly one of ", numbers_name, " and ", texts_name);
  return texts.empty() ? ListAsTensor(numbers) : ListAsTensor(texts);
}

Vocabulary::Vocabulary(Tensor keys) : keys_(std::move(keys)) {
  if (keys_.element_type() == kString) {
    for (int64_t at = 0; const std::string& text : keys_.values<std::string>()) texts_[text] = at++;
    return;
  }
  ForEachCode(keys_.view(), IsFloatType(keys_.element_type()),
              [this](int64_t at, std::optional<uint64_t> code) { numbers_[*code] = at; });
}

void Vocabulary::Find(const TensorView& x, int64_t* positions) const {
  if (x.size() > 0 && (x.element_type == kString) != (keys_.element_type() == kString))
    Fail("cannot look ", ElementTypeName(x.element_type), " up among keys of ",
         ElementTypeName(keys_.element_type()));
  const auto position_in = [this](const auto& table, const auto& key) {
    const auto found = table.find(key);
    return found != table.end() ? found->second : size();
  };
  if (x.element_type == kString) {
    for (int64_t at = 0; at < x.size(); ++at)
      positions[at] = position_in(texts_, std::string_view(x.as<std::string>()[at]));
    return;
  }
  ForEachCode(x, IsFloatType(keys_.element_type()), [&](int64_t at, std::optional<uint64_t> code) {
    positions[at] = code ? position_in(numbers_, *code) : size();
  });
}

Translation::Translation(Tensor keys, const Tensor& values, const Tensor& fallback) : keys_(std::move(keys)) {
  if (keys_.size() != values.size())
    Fail("there are ", keys_.size(), " keys, but ", values.size(), " values");
  if (fallback.size() != 1 || fallback.element_type() != values.element_type())
    Fail("the default must be one value of ", ElementTypeName(values.element_type()));
  const Tensor parts[] = {values.Reshaped({values.size()}), fallback.Reshaped({1})};
  const TensorView views[] = {parts[0].view(), parts[1].view()};
  values_ = {values.element_type(), {values.size() + 1}};
  JoinInto(views, 0, false, values_.view());
}

void Translation::Apply(const Context& context, const TensorView& x, Outputs& outputs) const {
  const Runs runs(context, x.size(), 1);
  keys_.Find(x, runs.starts.data());
  CopyRuns(context, values_.view(), runs, 1, outputs.Make(0));
}

TwoWayTranslation::TwoWayTranslation(std::span<const std::string_view> texts,
                                     std::span<const int64_t> numbers, std::string_view default_text,
                                     int64_t default_number)
    : to_numbers_(ListAsTensor(texts), ListAsTensor(numbers), ListAsTensor<int64_t>({&default_number, 1})),
      to_texts_(ListAsTensor(numbers), ListAsTensor(texts),
                ListAsTensor<std::string_view>({&default_text, 1})) {}

}  // namespace opweave::ops
