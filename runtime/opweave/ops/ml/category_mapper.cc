#include "opweave/ops/ml/category_mapper.h"

#include "opweave/ops/common/states.h"
#include "opweave/ops/common/vocabulary.h"

namespace opweave::ops {

struct CategoryMapperOp::State : TwoWayTranslation {
  using TwoWayTranslation::TwoWayTranslation;
};

void CategoryMapperOp::Infer(const Attributes& /*attributes*/, const Inputs& inputs, OutputFacts& outputs) {
  TwoWayTranslation::Infer(inputs[kX], outputs);
}

std::shared_ptr<const CategoryMapperOp::State> CategoryMapperOp::Prepare(InstructionSet /*instruction_set*/,
                                                                         const Attributes& attributes,
                                                                         const Inputs& /*constants*/) {
  return std::make_shared<State>(attributes.cats_strings, attributes.cats_int64s, attributes.default_string,
                                 attributes.default_int64);
}

void CategoryMapperOp::Run(const Context& context, const State* state, const Attributes& attributes,
                           const Inputs& inputs, Outputs& outputs) {
  StateOrNew<CategoryMapperOp>(context, state, attributes, inputs)->Apply(context, inputs[kX], outputs);
}

}  // namespace opweave::ops
