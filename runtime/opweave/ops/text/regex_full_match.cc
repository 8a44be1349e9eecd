#include "opweave/ops/text/regex_full_match.h"

#include "opweave/external/regex.h"
#include "opweave/ops/common/states.h"
#include "opweave/ops/common/tokens.h"

namespace opweave::ops {

struct RegexFullMatchOp::State : external::Regex {
  using Regex::Regex;
};

void RegexFullMatchOp::Infer(const Attributes& /*attributes*/, const Inputs& inputs, OutputFacts& outputs) {
  outputs.Set(kY, kBool, inputs[kX].shape());
}

std::shared_ptr<const RegexFullMatchOp::State> RegexFullMatchOp::Prepare(InstructionSet /*instruction_set*/,
                                                                         const Attributes& attributes,
                                                                         const Inputs& /*constants*/) {
  return std::make_shared<State>(attributes.pattern);
}

void RegexFullMatchOp::Run(const Context& context, const State* state, const Attributes& attributes,
                           const Inputs& inputs, Outputs& outputs) {
  const auto regex = StateOrNew<RegexFullMatchOp>(context, state, attributes, inputs);
  bool* y = outputs.Make(kY).as<bool>();
  ForEachString(context, inputs[kX],
                [&](int64_t at, std::string_view text) { y[at] = regex->MatchesAll(text); });
}

}  // namespace opweave::ops
