#include "opweave/ops/ml/dict_vectorizer.h"

#include "opweave/ops/common/states.h"
#include "opweave/ops/common/vocabulary.h"

namespace opweave::ops {

struct DictVectorizerOp::State : Vocabulary {
  using Vocabulary::Vocabulary;
};

void DictVectorizerOp::Infer(const Attributes& /*attributes*/, const Inputs& /*inputs*/,
                             OutputFacts& /*outputs*/) {}

std::shared_ptr<const DictVectorizerOp::State> DictVectorizerOp::Prepare(InstructionSet /*instruction_set*/,
                                                                         const Attributes& attributes,
                                                                         const Inputs& /*constants*/) {
  return std::make_shared<State>(EitherList("int64_vocabulary", attributes.int64_vocabulary,
                                            "string_vocabulary", attributes.string_vocabulary));
}

void DictVectorizerOp::Run(const Context& context, const State* state, const Attributes& attributes,
                           const Inputs& inputs, Outputs& outputs) {
  const auto vocabulary = StateOrNew<DictVectorizerOp>(context, state, attributes, inputs);
  const Map map = inputs.ValueOf(kX).map();
  const auto columns = context.Scratch<int64_t>(map.keys.size());
  vocabulary->Find(map.keys.view(), columns.data());
  const int64_t shape[] = {1, vocabulary->size()};
  const TensorView y = outputs.Make(kY, map.values.element_type(), shape);
  Clear(y);
  VisitWidth(ElementSize(y.element_type), [&]<class Word>(std::type_identity<Word>) {
    for (int64_t at = 0; at < map.keys.size(); ++at) {
      if (columns[at] < vocabulary->size())
        std::copy_n(map.values.view().as<Word>() + at, 1, y.as<Word>() + columns[at]);
    }
  });
}

}  // namespace opweave::ops
