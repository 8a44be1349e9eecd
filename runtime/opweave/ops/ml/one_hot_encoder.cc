#include "opweave/ops/ml/one_hot_encoder.h"

#include "opweave/base/number_text.h"
#include "opweave/ops/common/numbers.h"
#include "opweave/ops/common/states.h"
#include "opweave/ops/common/vocabulary.h"

namespace opweave::ops {

struct OneHotEncoderOp::State : Vocabulary {
  using Vocabulary::Vocabulary;
};

void OneHotEncoderOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  const int64_t categories = std::ssize(attributes.cats_int64s) + std::ssize(attributes.cats_strings);
  outputs.Set(kY, kFloat32, FixedShape().Append(inputs[kX].shape()).Append(categories).view());
}

std::shared_ptr<const OneHotEncoderOp::State> OneHotEncoderOp::Prepare(InstructionSet /*instruction_set*/,
                                                                       const Attributes& attributes,
                                                                       const Inputs& /*constants*/) {
  return std::make_shared<State>(
      EitherList("cats_int64s", attributes.cats_int64s, "cats_strings", attributes.cats_strings));
}

void OneHotEncoderOp::Run(const Context& context, const State* state, const Attributes& attributes,
                          const Inputs& inputs, Outputs& outputs) {
  const auto categories = StateOrNew<OneHotEncoderOp>(context, state, attributes, inputs);
  const TensorView& x = inputs[kX];
  const auto positions = context.Scratch<int64_t>(x.size());
  categories->Find(x, positions.data());
  for (int64_t at = 0; at < x.size() && !attributes.zeros; ++at) {
    if (positions[at] == categories->size())
      Fail("element ", at, " of x is the unknown category '",
           x.element_type == kString ? x.as<std::string>()[at] : scalar::RealText(NumbersOf<double>(x)[at]),
           "'");
  }
  const TensorView y = outputs.Make(kY);
  Clear(y, context.TeamFor(y));
  for (int64_t at = 0; at < x.size(); ++at) {
    if (positions[at] < categories->size()) y.as<float>()[at * categories->size() + positions[at]] = 1;
  }
}

}  // namespace opweave::ops
