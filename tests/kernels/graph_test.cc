// Control flow, sequences and other paths that the Python tests cover, in C++ so that the sanitizers see
// them.
#include <gtest/gtest.h>

#include "opweave/base/sample_data.h"
#include "opweave/opweave.h"
#include "support/assertions.h"
#include "support/graphs.h"
#include "support/test_tensors.h"

namespace opweave::testing {
namespace {

using namespace runtime;
using ::testing::ElementsAre;

TEST(ControlFlow, ALoopSwapsItsStateAndSeesOuterValuesThroughABranch) {
  const Attribute body =
      Subgraph({"trip", "going", "a", "b"}, {"going", "b", "next", "a"},
               {MakeNode("If", {"going"}, {"next"},
                         {{"then_branch", Subgraph({}, {"sum"}, {MakeNode("Add", {"a", "b"}, {"sum"})})},
                          {"else_branch", Subgraph({}, {"one"}, {})}})});
  const RuntimeSession fibonacci = SessionOf(
      MakeGraph({"count", "one"}, {"last", "all"},
                {MakeNode("Loop", {"count", "", "one", "one"}, {"last", "", "all"}, {{"body", body}})}));
  const std::vector<Tensor> results =
      fibonacci.Run({{"count", Integers({}, {6})}, {"one", Integers({}, {1})}});
  EXPECT_THAT(ValuesOf<int64_t>(results[0]), ElementsAre(13));
  EXPECT_THAT(ValuesOf<int64_t>(results[1]), ElementsAre(1, 1, 2, 3, 5, 8));
  EXPECT_EQ(fibonacci.Run({{"count", Integers({}, {0})}, {"one", Integers({}, {1})}})[1].shape(), Shape{0});
}

TEST(ControlFlow, ScanWalksAnAxisBackwardAndInOpset8PadsEachOfTheBatch) {
  const Attribute body = Subgraph({"total", "x"}, {"sum", "sum"}, {MakeNode("Add", {"total", "x"}, {"sum"})});
  const RuntimeSession::Feeds feeds = {{"start", Integers({2}, {0, 100})},
                                       {"xs", Integers({2, 3}, {1, 2, 3, 4, 5, 6})}};
  const Shape one = {1};
  const Node backward = MakeNode("Scan", {"start", "xs"}, {"end", "sums"},
                                 {{"body", body},
                                  {"num_scan_inputs", 1},
                                  {"scan_input_axes", one},
                                  {"scan_input_directions", one},
                                  {"scan_output_axes", one}});
  EXPECT_THAT(ValuesOf<int64_t>(SessionOf(MakeGraph({"start", "xs"}, {"sums"}, {backward})).Run(feeds)[0]),
              ElementsAre(3, 5, 6, 106, 111, 115));

  Graph batched = MakeGraph({"start", "xs"}, {"sums"},
                            {MakeNode("Scan", {"lengths", "start", "xs"}, {"end", "sums"},
                                      {{"body", body}, {"num_scan_inputs", 1}})});
  batched.initializers["lengths"] = Integers({2}, {0, 2});
  EXPECT_THAT(ValuesOf<int64_t>(SessionOf(batched, {}, 8).Run(feeds)[0]), ElementsAre(0, 0, 0, 104, 109, 0));
}

TEST(ControlFlow, SequenceMapPacksItsResultsThroughTheRegisteredFunction) {
  const Graph graph =
      MakeGraph({"xs"}, {"ys"},
                {MakeNode("SequenceMap", {"xs"}, {"ys"},
                          {{"body", Subgraph({"x"}, {"y"}, {MakeNode("Neg", {"x"}, {"y"})})}})});
  const RuntimeSession::ValueFeeds feeds = {{"xs", Sequence({Integers({1}, {1}), Integers({2}, {2, 3})})}};
  EXPECT_THAT(ValuesOf<int64_t>(SessionOf(graph).RunOnValues(feeds)[0].sequence()[1]), ElementsAre(-2, -3));

  const SequenceMapPackFn built_in = GetSequenceMapPackFn();
  RegisterSequenceMapPackFn([](const std::vector<Tensor>& results) { return results[0]; });
  EXPECT_THAT(ValuesOf<int64_t>(SessionOf(graph).RunOnValues(feeds)[0].tensor()), ElementsAre(-1));
  RegisterSequenceMapPackFn(built_in);
}

TEST(Functions, EachCallGetsItsOwnValuesAndAttributes) {
  Node constant = MakeNode("Constant", {}, {"step"});
  constant.attribute_references["value_int"] = "by";
  const Function shift{
      "local",   "Shift", "", {"x"}, {"y"}, {{"by", 1}}, {constant, MakeNode("Add", {"x", "step"}, {"y"})},
      {{"", 21}}};
  const Graph graph = MakeGraph(
      {"x"}, {"y"},
      {{"Shift", "local", "", {"x"}, {"step"}}, {"Shift", "local", "", {"step"}, {"y"}, {{"by", 20}}}});
  EXPECT_THAT(ValuesOf<int64_t>(SessionOf(graph, {shift}).Run({{"x", Integers({}, {300})}})[0]),
              ElementsAre(321));
}

TEST(Sequences, TwoThatGrowFromOneStayApart) {
  const Sequence start = Sequence().Appended(Integers({}, {1}));
  const Sequence first = start.Appended(Integers({}, {2}));
  const Sequence second = start.Appended(Integers({}, {3}));
  EXPECT_EQ(start.size(), 1);
  EXPECT_THAT(ValuesOf<int64_t>(first[1]), ElementsAre(2));
  EXPECT_THAT(ValuesOf<int64_t>(second[1]), ElementsAre(3));
  EXPECT_EQ(ErrorOf([&] { start.Appended(Tensor(kBool, {})); }),
            "a sequence of int64 cannot hold a tensor of bool");
}

TEST(PackedWeights, GiveTheProductOfTheDefinitionOnEveryInstructionSet) {
  kernel::RegisterKernelFunctions();
  for (const auto& [rows, depth, columns] :
       {std::tuple(1, 1, 1), {15, 130, 49}, {170, 3, 17}, {3, 800, 5}, {2, 5, 400}}) {
    for (const int32_t type : {kFloat32, kFloat16, kInt32}) {
      const Tensor a = SampleTensor(type, {rows, depth}, 1);
      Graph graph = MakeGraph({"a"}, {"y"}, {MakeNode("Gemm", {"a", "b"}, {"y"}, {{"transB", 1}})});
      const Tensor b = graph.initializers["b"] = SampleTensor(type, {columns, depth}, 2);
      const auto at = [type](const Tensor& tensor, int64_t index) {
        return type == kInt32 ? tensor.values<int32_t>()[index] : RealAt(tensor, index);
      };
      for (const InstructionSet set : platform::SupportedInstructionSets()) {
        const Tensor y =
            RuntimeSession({{{"", 21}}, graph}, KernelContext({.threads = 3, .instruction_set = set}))
                .Run({{"a", a}})[0];
        for (int64_t index = 0; index < y.size(); ++index) {
          double expected = 0;
          for (int64_t step = 0; step < depth; ++step)
            expected += at(a, index / columns * depth + step) * at(b, index % columns * depth + step);
          ASSERT_NEAR(at(y, index), expected, 1e-3 + (type == kFloat16 ? std::abs(expected) / 2048 : 0));
        }
      }
    }
  }
}

TEST(RoutineClasses, ShareSplitJoinAndFill) {
  const KernelContext context;
  const Tensor x = Integers({2, 3}, {1, 2, 3, 4, 5, 6});
  EXPECT_EQ(kernel::Reshape(context)(x, Integers({1}, {-1})).data(), x.data());
  const std::vector<Tensor> parts = kernel::Split(context)(x, Integers({2}, {1, 2}), 1);
  Tensor joined(kInt64, {2, 3});
  kernel::Concat{context}({parts[1], parts[0]}, 1, joined);
  EXPECT_THAT(ValuesOf<int64_t>(joined), ElementsAre(2, 3, 1, 5, 6, 4));
  EXPECT_THAT(ValuesOf<int64_t>(kernel::Max(context)({x, joined, Integers({}, {3})})),
              ElementsAre(3, 3, 3, 5, 6, 6));
  const Value sequence = kernel::SequenceConstruct(context)(parts);
  EXPECT_EQ(kernel::SequenceAt(context)(sequence, Integers({}, {-1})).shape(), (Shape{2, 2}));
}

TEST(VariadicFormulas, RoundSixteenBitFloatsOnce) {
  const Tensor one = Reals(kFloat16, {}, {1});
  // Each 1 alone would vanish beside 2048.
  EXPECT_EQ(RealAt(kernel::Sum(KernelContext())({Reals(kFloat16, {3}, {2048, 0, 0}), one, one, one, one}), 0),
            2052);
}

}  // namespace
}  // namespace opweave::testing
