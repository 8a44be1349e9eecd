// The operators of operators.cc, as classes and as nodes.
#include "opweave/core.h"
#include "probe/kernels/handwritten.h"
#include "probe/registration.h"
#include "support/assertions.h"

namespace opweave::runtime {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

RuntimeSession ProbeSession(std::vector<Node> nodes, std::map<std::string, Tensor> constants = {}) {
  probe::kernel::RegisterKernelFunctions();
  Graph graph{{}, {}, {}, std::move(nodes)};
  for (const Node& node : graph.nodes) {
    for (const std::string& name : node.outputs) graph.outputs.push_back({name});
  }
  if (graph.nodes[0].op_type != "Describe") graph.inputs.push_back({"x"});
  for (auto& [name, tensor] : constants) graph.initializers.emplace(name, std::move(tensor));
  return RuntimeSession({{{"test", 1}}, std::move(graph)});
}

std::string Described(Attributes attributes) {
  attributes.insert({{"sizes", Shape{7}}, {"label", "l"}});
  const RuntimeSession session =
      ProbeSession({{"Describe", "test", "", {}, {"text"}, std::move(attributes)}});
  return session.Run({})[0].values<std::string>()[0];
}

TEST(ArrayAttributes, ArriveFromANode) {
  EXPECT_EQ(Described({}), "7|l|1, -9223372036854775808|0.5, 2|a, \"b\\|*/ plain|none");
  EXPECT_EQ(Described({{"pads", Shape{}},
                       {"scales", std::vector<float>{0.25F}},
                       {"names", std::vector<std::string>{"p", std::string(40, 'q')}},
                       {"mode", std::string("a\0b", 3)},
                       {"table", Tensor::From<float>({0, 2}, {})}}),
            "7|l||0.25|p, " + std::string(40, 'q') + std::string("|a\0b|float32[0,2]", 17));
}

TEST(ArrayAttributes, TakeIntsForWholeFloatsAndForAnEmptyList) {
  EXPECT_THAT(Described({{"scales", Shape{3, 4}}, {"names", Shape{}}}), HasSubstr("|3, 4||"));
}

TEST(ArrayAttributes, RefuseAnotherKindByName) {
  const auto error = [](const std::string& name, const Attribute& value) {
    return testing::ErrorOf([&] { Described({{name, value}}); });
  };
  EXPECT_THAT(error("pads", std::vector<float>{1}),
              HasSubstr("'pads' must be a list of ints, not a list of floats"));
  EXPECT_THAT(error("scales", 1.0F), HasSubstr("'scales' must be a list of floats, not a float"));
  EXPECT_THAT(error("names", Shape{1}), HasSubstr("'names' must be a list of strings, not a list of ints"));
  EXPECT_THAT(error("mode", int64_t{1}), HasSubstr("'mode' must be a string, not an int"));
  EXPECT_THAT(error("table", "t"), HasSubstr("'table' must be a tensor, not a string"));
}

TEST(ArrayAttributes, ArriveFromAClass) {
  const probe::kernel::Describe describe{KernelContext()};
  EXPECT_EQ(describe({1, 2}, "l").values<std::string>()[0],
            "1, 2|l|1, -9223372036854775808|0.5, 2|a, \"b\\|*/ plain|none");
  EXPECT_EQ(
      describe({}, "", {4}, {1.5F}, {"n"}, "m", Tensor::From<bool>({}, {true})).values<std::string>()[0],
      "||4|1.5|n|m|bool[]");
}

TEST(ArrayAttributes, CanBeRequiredInANamedCall) {
  struct Arguments {
    kernel::Required<std::vector<int64_t>> sizes;
    kernel::Required<std::string_view> label;
  };
  const Arguments arguments{.sizes = {3, 4}, .label = "l"};
  EXPECT_THAT(arguments.sizes.value, ElementsAre(3, 4));
  EXPECT_EQ(arguments.label.value, "l");
}

/// `x` is the last of the 17 terms.
Node TotalNode(const std::string& name, const std::string& weights, const std::string& bias,
               int64_t n17 = 0) {
  std::vector<std::string> inputs(17);
  inputs[0] = weights;
  inputs.emplace_back("x");
  if (!bias.empty()) inputs.push_back(bias);
  return {"WeightedTotal", "test", name, inputs, {name, name + " was prepared"}, {{"n17", n17}}};
}

TEST(Prepare, RunsWhenAllTheInputsThatItReadsAreConstantOrLeftOut) {
  const int64_t spaced[] = {1, 1000, 2, 1000, 7};
  const RuntimeSession session =
      ProbeSession({TotalNode("both", "w", "b"), TotalNode("no bias", "w", ""),
                    TotalNode("fed bias", "w", "x"), TotalNode("fed weights", "x", "b"),
                    TotalNode("other bias", "w", "c"), TotalNode("other attribute", "w", "b", 1)},
                   {{"w", Tensor::Borrow(kInt64, {3}, spaced, {2})},
                    {"b", Tensor::From<int64_t>({2}, {2, 3})},
                    {"c", Tensor::From<int64_t>({2}, {4, 5})}});
  const std::vector<Tensor> results = session.Run({{"x", Tensor::From<int64_t>({}, {3})}});
  std::vector<int64_t> totals;
  std::vector<bool> prepared;
  for (size_t node = 0; node < results.size(); node += 2) {
    totals.push_back(results[node].values<int64_t>()[0]);
    prepared.push_back(results[node + 1].values<bool>()[0]);
  }
  EXPECT_THAT(totals, ElementsAre(35, 30, 33, 14, 39, 45));
  EXPECT_THAT(prepared, ElementsAre(true, true, false, false, true, true));
}

TEST(Prepare, NeverSeesAWrongType) {
  const auto run = [] {
    return ProbeSession({TotalNode("total", "w", "b")},
                        {{"w", Tensor::From<int64_t>({}, {1})}, {"b", Tensor::From<int8_t>({}, {1})}})
        .Run({{"x", Tensor::From<int64_t>({}, {3})}});
  };
  EXPECT_THAT(testing::ErrorOf(run), HasSubstr("input bias must be int64, not int8"));
}

TEST(ManyOperands, AreNamedInACall) {
  const probe::kernel::WeightedTotal total{KernelContext()};
  const Tensor two = Tensor::From<int64_t>({}, {2});
  EXPECT_EQ(total.Run({.weights = two, .x17 = two, .bias = two, .n17 = 5})[0].values<int64_t>()[0], 16);
}

}  // namespace
}  // namespace opweave::runtime
