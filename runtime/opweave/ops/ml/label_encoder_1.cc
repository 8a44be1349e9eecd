#include "opweave/ops/ml/label_encoder_1.h"

#include <numeric>

#include "opweave/ops/common/states.h"
#include "opweave/ops/common/vocabulary.h"

namespace opweave::ops {

struct LabelEncoder1Op::State : TwoWayTranslation {
  using TwoWayTranslation::TwoWayTranslation;
};

void LabelEncoder1Op::Infer(const Attributes& /*attributes*/, const Inputs& inputs, OutputFacts& outputs) {
  TwoWayTranslation::Infer(inputs[kX], outputs);
}

std::shared_ptr<const LabelEncoder1Op::State> LabelEncoder1Op::Prepare(InstructionSet /*instruction_set*/,
                                                                       const Attributes& attributes,
                                                                       const Inputs& /*constants*/) {
  std::vector<int64_t> positions(attributes.classes_strings.size());
  std::iota(positions.begin(), positions.end(), 0);
  return std::make_shared<State>(attributes.classes_strings, positions, attributes.default_string,
                                 attributes.default_int64);
}

void LabelEncoder1Op::Run(const Context& context, const State* state, const Attributes& attributes,
                          const Inputs& inputs, Outputs& outputs) {
  StateOrNew<LabelEncoder1Op>(context, state, attributes, inputs)->Apply(context, inputs[kX], outputs);
}

}  // namespace opweave::ops
