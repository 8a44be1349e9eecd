// The dispatch table and the session, with kernels that the test registers itself.
#include "opweave/core.h"
#include "support/assertions.h"
#include "support/test_tensors.h"

namespace opweave::testing {
namespace {

using namespace runtime;

KernelFn AddConstant(int64_t constant) {
  return [constant](const Node&, int64_t, const KernelContext&) -> NodeFunction {
    return [constant](std::span<const Tensor* const> inputs, std::span<Tensor> outputs) {
      outputs[0] = Tensor::From<int64_t>({}, {inputs[0]->values<int64_t>()[0] + constant});
    };
  };
}

Tensor Number(int64_t value) { return Tensor::From<int64_t>({}, {value}); }
Node Step(const std::string& from, const std::string& to) {
  return {"Step", "test", to + "_node", {from}, {to}};
}

Model ModelOf(std::vector<Node> nodes, std::vector<ValueInfo> outputs = {{"y"}}) {
  return {{{"test", 3}}, {{{"x", kInt64}}, std::move(outputs), {}, std::move(nodes)}};
}

class Dispatch : public ::testing::Test {
 protected:
  static void SetUpTestSuite() {
    RegisterKernelFn("test", "Step", 3, AddConstant(1));
    RegisterKernelFn("test", "Step", 7, AddConstant(100));
  }

  static int64_t RunAt(int64_t opset) {
    return RunNode(Step("x", "y"), opset, std::vector{Number(0)}).at(0).values<int64_t>()[0];
  }
};

TEST_F(Dispatch, TheCoreKnowsNoBuiltInOperator) {
  EXPECT_EQ(KernelDispatchTable().Find("", "And", 21), nullptr);
}

TEST_F(Dispatch, AnEmptyTableSaysHowToFillIt) {
  EXPECT_THAT(ErrorOf([] { DispatchTable().Prepare({"And"}, 21, {}); }),
              HasSubstr("RegisterKernelFunctions()"));
}

TEST_F(Dispatch, PicksTheNewestVersionThatTheOpsetAllows) {
  EXPECT_EQ(RunAt(3), 1);
  EXPECT_EQ(RunAt(6), 1);
  EXPECT_EQ(RunAt(7), 100);
  EXPECT_EQ(ErrorOf([] { RunAt(2); }), "node 'y_node' (Step): needs opset 3 or later of test, not 2");
}

TEST_F(Dispatch, NamesTheDomainThatHasTheOperator) {
  EXPECT_EQ(ErrorOf([] { RunNode({"Step"}, 3, {}); }),
            "node (Step): no kernel for this operator in domain ai.onnx; there is one in test");
}

TEST_F(Dispatch, ABatchWithADuplicateRegistersNothing) {
  DispatchTable table;
  table.Register({{"ai.onnx", "A", 1, AddConstant(1)}});
  EXPECT_THAT(ErrorOf([&] {
                table.Register({{"", "B", 1, AddConstant(1)}, {"", "A", 1, AddConstant(1)}});
              }),
              HasSubstr("A is already registered"));
  EXPECT_EQ(table.Entries().size(), 1);
}

TEST_F(Dispatch, ASessionRunsNodesThatAreListedOutOfOrder) {
  const RuntimeSession session(ModelOf({Step("b", "y"), Step("x", "a"), Step("a", "b")}));
  EXPECT_THAT(ValuesOf<int64_t>(session.Run({{"x", Number(10)}}).at(0)), ElementsAre(13));
}

TEST_F(Dispatch, OutputsShareMemoryWithNothing) {
  const RuntimeSession session(ModelOf({Step("x", "y")}, {{"x"}, {"y"}, {"y"}}));
  const Tensor x = Number(1);
  const std::vector<Tensor> outputs = session.Run({{"x", x}});
  EXPECT_NE(outputs[0].data(), x.data());
  EXPECT_NE(outputs[1].data(), outputs[2].data());
  EXPECT_TRUE(IdenticalTensors(outputs[1], outputs[2]));
}

TEST_F(Dispatch, ABrokenGraphNamesTheNodeAtFault) {
  const auto error_of = [](const std::vector<Node>& nodes) {
    return ErrorOf([&] { RuntimeSession{ModelOf(nodes)}; });
  };
  EXPECT_EQ(error_of({Step("z", "y")}), "node 'y_node' (Step): input 'z' is not defined");
  EXPECT_EQ(error_of({Step("x", "y"), Step("x", "y")}),
            "node 'y_node' (Step): output 'y' is already defined");
  EXPECT_EQ(error_of({Step("x", "a")}), "output 'y' is not computed by any node");
  EXPECT_EQ(error_of({Step("a", "y"), Step("b", "a"), Step("a", "b")}),
            "node 'a_node' (Step): it depends on its own output; the graph has a cycle");
}

TEST(Schedule, ReleasesAValueAfterItsLastUse) {
  const Schedule schedule(ModelOf({Step("x", "a"), Step("a", "b"), Step("a", "y")}).graph);
  EXPECT_THAT(schedule.steps[1].released, ElementsAre(schedule.slots.at("b")));
  EXPECT_THAT(schedule.steps[2].released, ElementsAre(schedule.slots.at("a")));
}

}  // namespace
}  // namespace opweave::testing
