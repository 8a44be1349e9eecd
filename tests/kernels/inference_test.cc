// What inference still knows when lengths are symbols. The generated tests check that it says nothing false.
#include "opweave/op/inference.h"

#include "opweave/op/dims.h"
#include "opweave/opweave.h"
#include "support/assertions.h"

namespace opweave::testing {
namespace {

constexpr int64_t kBatch = -2;
constexpr int64_t kTokens = -3;

ops::Facts FloatFacts(const runtime::Shape& shape) { return {runtime::kFloat32, shape}; }

template <class Kernel>
runtime::Shape InferredShape(const std::vector<ops::Facts>& inputs,
                             const runtime::Attributes& attributes = {}) {
  runtime::AttributeBinder binder(Kernel::Row());
  for (const auto& [name, value] : attributes) binder.Set(name, value);
  std::vector<const ops::Facts*> given(std::max(inputs.size(), Kernel::Row().inputs.size()));
  for (size_t input = 0; input < inputs.size(); ++input) given[input] = &inputs[input];
  return ops::Infer(Kernel::Row(), given, binder.Finish(), 1)[0].shape.value_or(runtime::Shape{99});
}

TEST(Inference, BroadcastsSymbols) {
  EXPECT_THAT(InferredShape<kernel::Add>(
                  {FloatFacts({kBatch, kTokens, 1, kBatch}), FloatFacts({kBatch, kTokens, 8})}),
              ElementsAre(kBatch, ops::kUnknown, kTokens, 8));
}

TEST(Inference, CarriesSymbolsThroughAnEncoderLayer) {
  const ops::Facts tokens{runtime::kInt64, runtime::Shape{kBatch, kTokens}};
  EXPECT_THAT(InferredShape<kernel::Gather>({FloatFacts({1000, 64}), tokens}),
              ElementsAre(kBatch, kTokens, 64));
  const ops::Facts hidden = FloatFacts({kBatch, kTokens, 64});
  EXPECT_THAT(InferredShape<kernel::MatMul>({hidden, FloatFacts({64, 32})}),
              ElementsAre(kBatch, kTokens, 32));
  const auto heads = runtime::Tensor::From<int64_t>({4}, {0, 0, 4, 16});
  EXPECT_THAT(InferredShape<kernel::Reshape>({hidden, {runtime::kInt64, heads.shape(), &heads}}),
              ElementsAre(kBatch, kTokens, 4, 16));
  EXPECT_THAT(InferredShape<kernel::Transpose>({hidden}), ElementsAre(64, kTokens, kBatch));
  EXPECT_THAT(
      InferredShape<kernel::Concat>({hidden, FloatFacts({2, ops::kUnknown, 8})}, {{"axis", int64_t{2}}}),
      ElementsAre(2, kTokens, 72));
}

TEST(Inference, KnowsARankFromTheLengthOfAList) {
  EXPECT_THAT(InferredShape<kernel::Reshape>({FloatFacts({6}), {runtime::kInt64, runtime::Shape{2}}}),
              ElementsAre(ops::kUnknown, ops::kUnknown));
}

TEST(Inference, RefusesWhatCanNeverRun) {
  EXPECT_EQ(ErrorOf([] {
              InferredShape<kernel::MatMul>({FloatFacts({kBatch, 3}), FloatFacts({4, 5})});
            }),
            "cannot multiply a [?,3] by b [4,5]: the inner lengths are 3 and 4");
  EXPECT_EQ(ErrorOf([] {
              InferredShape<kernel::Add>({FloatFacts({kBatch, 3}), FloatFacts({4})});
            }),
            "cannot broadcast b [4] with the inputs before it");
}

}  // namespace
}  // namespace opweave::testing
