#include "opweave/ops/text/string_normalizer.h"

#include <unordered_set>

#include "opweave/external/unicode.h"
#include "opweave/ops/common/states.h"
#include "opweave/ops/common/tokens.h"

namespace opweave::ops {

struct StringNormalizerOp::State {
  /// The form in which a word is looked for among the stop words.
  std::string Compared(std::string_view word) const {
    return is_case_sensitive ? std::string(word)
                             : external::InCase(word, external::LetterCase::kLower, is_turkish);
  }

  bool is_case_sensitive;
  bool is_turkish;
  std::unordered_set<std::string> stop_words;
};

void StringNormalizerOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  const TensorView& x = inputs[kX];
  if (x.rank != 1 && (x.rank != 2 || !MayEqual(x.dims[0], 1)))
    Fail("x must be [n] or [1, n], but has shape ", DimsText(x.shape()));
  const int64_t count = x.shape().back();
  const int64_t shape[] = {
      1, attributes.stopwords.empty() && IsKnown(count) ? std::max<int64_t>(count, 1) : kUnknown};
  outputs.Set(kY, kString, Dims(shape).last(x.rank));
}

std::shared_ptr<const StringNormalizerOp::State> StringNormalizerOp::Prepare(
    InstructionSet /*instruction_set*/, const Attributes& attributes, const Inputs& /*constants*/) {
  const std::string_view language = attributes.locale.substr(0, attributes.locale.find_first_of("_-."));
  auto state =
      std::make_shared<State>(State{attributes.is_case_sensitive, language == "tr" || language == "az", {}});
  for (const std::string_view word : attributes.stopwords) state->stop_words.insert(state->Compared(word));
  return state;
}

void StringNormalizerOp::Run(const Context& context, const State* state, const Attributes& attributes,
                             const Inputs& inputs, Outputs& outputs) {
  using Action = Attributes::CaseChangeAction;
  const auto rules = StateOrNew<StringNormalizerOp>(context, state, attributes, inputs);
  const auto letter_case = attributes.case_change_action == Action::kLower ? external::LetterCase::kLower
                                                                           : external::LetterCase::kUpper;
  std::vector<std::string> kept;
  ForEachString(context, inputs[kX], [&](int64_t /*at*/, std::string_view text) {
    if (!rules->stop_words.empty() && rules->stop_words.contains(rules->Compared(text))) return;
    kept.push_back(attributes.case_change_action == Action::kNone
                       ? std::string(text)
                       : external::InCase(text, letter_case, rules->is_turkish));
  });
  if (kept.empty()) kept.emplace_back();
  const int64_t shape[] = {1, std::ssize(kept)};
  std::ranges::move(kept, outputs.Make(kY, kString, Dims(shape).last(inputs[kX].rank)).as<std::string>());
}

}  // namespace opweave::ops
