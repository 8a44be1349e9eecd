#include <gmock/gmock.h>

#include <cmath>

#include "support/assertions.h"
#include "support/graphs.h"
#include "support/test_tensors.h"

namespace opweave::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;

Tensor Waves(Shape shape, float pace) {
  Tensor tensor(kFloat32, std::move(shape));
  float at = 0;
  for (float& element : tensor.mutable_values<float>()) element = std::sin(pace * ++at) / 2;
  return tensor;
}

/// A decoder's layer with two heads of 16, and one head of keys and values, inside a loop of one trip.
Model SpeltOutLayer() {
  std::vector<Node> nodes;
  const auto add = [&nodes](const char* op_type, std::vector<std::string> inputs,
                            Attributes attributes = {}) {
    nodes.push_back(
        MakeNode(op_type, std::move(inputs), {"v" + std::to_string(nodes.size())}, std::move(attributes)));
    return nodes.back().outputs[0];
  };
  const auto constant = [&](Tensor tensor) { return add("Constant", {}, {{"value", std::move(tensor)}}); };
  const auto number = [&](float value) { return constant(Tensor::From<float>({}, {value})); };
  const auto list = [&](const Shape& values) {
    return constant(Tensor::From<int64_t>({std::ssize(values)}, values));
  };
  const auto mean = [&](const std::string& x) { return add("ReduceMean", {x, list({-1})}); };

  const std::string centred = add("Sub", {"x", mean("x")});
  const std::string root = add("Sqrt", {add("Add", {mean(add("Mul", {centred, centred})), number(1e-5F)})});
  const std::string normal =
      add("Add", {add("Mul", {add("Div", {centred, root}), constant(Waves({32}, 1))}), number(1)});
  const auto heads = [&](int64_t count, float pace) {
    const std::string product = add("Add", {add("MatMul", {normal, constant(Waves({32, 16 * count}, pace))}),
                                            constant(Waves({16 * count}, 2))});
    const std::string shape = add("Concat", {add("Shape", {product}, {{"end", int64_t{2}}}), list({-1, 16})},
                                  {{"axis", int64_t{0}}});
    return add("Transpose", {add("Reshape", {product, shape})}, {{"perm", Shape{0, 2, 1, 3}}});
  };
  const auto turned = [&](const std::string& x) {
    const std::string high = add("Neg", {add("Slice", {x, list({8}), list({16}), list({3})})});
    const std::string swapped =
        add("Concat", {high, add("Slice", {x, list({0}), list({8}), list({3})})}, {{"axis", int64_t{-1}}});
    return add("Add",
               {add("Mul", {x, constant(Waves({16}, 3))}), add("Mul", {swapped, constant(Waves({16}, 4))})});
  };
  const auto twice = [&](const std::string& x) {
    const std::string spread = add("Expand", {add("Unsqueeze", {x, list({2})}), list({1, 1, 2, 1, 1})});
    return add("Reshape", {spread, list({0, 2, -1, 16})});
  };
  const std::string keys = add("Transpose", {twice(turned(heads(1, 5)))}, {{"perm", Shape{0, 1, 3, 2}}});
  const std::string scores =
      add("Add", {add("Div", {add("MatMul", {turned(heads(2, 6)), keys}), number(4)}), "mask"});
  const std::string mixed = add("MatMul", {add("Softmax", {scores}), twice(heads(1, 7))});
  const std::string curve =
      add("Add", {add("Erf", {add("Div", {mixed, number(std::sqrt(2.0F))})}), number(1)});
  const std::string gelu = add("Mul", {add("Mul", {mixed, curve}), number(0.5F)});
  const std::string result = add("Mul", {add("Mul", {mixed, add("Sigmoid", {mixed})}), gelu});

  Graph graph = MakeGraph(
      {}, {"y"},
      {MakeNode("Loop", {"one", ""}, {"y"}, {{"body", Subgraph({"i", "c"}, {"c", result}, nodes)}})});
  graph.inputs = {{"x", kFloat32, {{{}, {}, {32}}}}, {"mask", kFloat32, std::vector<Dimension>(2)}};
  graph.initializers["one"] = Integers({}, {1});
  kernel::RegisterKernelFunctions();
  return {{{"", 18}}, std::move(graph)};
}

TEST(Rewrite, TurnsEachPartOfALayerIntoItsKernel) {
  const RuntimeSession plain(SpeltOutLayer());
  const RuntimeSession rewritten(SpeltOutLayer(), {}, {.rewrite = true});
  std::vector<std::string> kernels;
  for (const Node& node : SubgraphsOf(rewritten.graph().nodes[0])[0].second->nodes) {
    if (node.op_type != "Reshape" && node.op_type != "Transpose") kernels.push_back(node.op_type);
  }
  EXPECT_THAT(kernels, ElementsAre("LayerNormalization", "MatMul", "Add", "Split", "RotaryEmbedding",
                                   "RotaryEmbedding", "Attention", "Gelu", "MulMulSigmoid"));
  for (const int64_t tokens : {1, 5, 37}) {
    const RuntimeSession::Feeds feeds = {{"x", Waves({2, tokens, 32}, 8)}, {"mask", Waves({tokens, 1}, 9)}};
    EXPECT_THAT(ValuesOf<float>(rewritten.Run(feeds)[0]),
                Pointwise(FloatNear(1e-4F), ValuesOf<float>(plain.Run(feeds)[0])));
  }
}

TEST(Explain, GivesTheGraphAsTextAndAsAModel) {
  const Explanation found = Explain(SpeltOutLayer(), {.rewrite = true}, true);
  EXPECT_THAT(found.graph, HasSubstr("repeats=2, scale=0.25)"));
  EXPECT_STREQ(found.notes.back().pass, "projections");
  const RuntimeSession::Feeds feeds = {{"x", Waves({1, 3, 32}, 8)}, {"mask", Waves({3, 3}, 9)}};
  EXPECT_TRUE(IdenticalTensors(RuntimeSession(ParseModel(found.onnx)).Run(feeds)[0],
                               RuntimeSession(SpeltOutLayer(), {}, {.rewrite = true}).Run(feeds)[0]));
}

TEST(Out, AppendsToAStridedCacheWhoseStartIsTheInput) {
  const RuntimeSession session =
      SessionOf(MakeGraph({"past", "fresh"}, {"present"},
                          {MakeNode("Concat", {"past", "fresh"}, {"present"}, {{"axis", int64_t{1}}})}));
  float cache[] = {1, 0, 0, 3, 0, 0};
  const auto first = [&cache](int64_t length) {
    return Tensor::Borrow(kFloat32, {2, length}, cache, {3, 1});
  };
  const RuntimeSession::Feeds feeds = {{"past", first(1)}, {"fresh", Tensor::From<float>({2, 1}, {2, 4})}};
  EXPECT_EQ(ErrorOf([&] {
              session.Run(feeds, {}, {.out = {{"present", first(3)}}});
            }),
            "out 'present' must have shape [2,2], not [2,3]");
  EXPECT_THAT(cache, ElementsAre(1, 0, 0, 3, 0, 0));
  EXPECT_EQ(session.Run(feeds, {}, {.out = {{"present", first(2)}}})[0].data(), cache);
  EXPECT_THAT(cache, ElementsAre(1, 2, 0, 3, 4, 0));
}

}  // namespace
}  // namespace opweave::testing
