// One small model of each kind, with an allocation failing at some point of its load or its run.
#include "opweave/base/sample_data.h"
#include "opweave/opweave.h"
#include "support/assertions.h"
#include "support/failing_allocation.h"
#include "support/graphs.h"

namespace opweave::testing {
namespace {

struct ModelOfAKind {
  const char* kind;
  std::vector<Node> nodes;  ///< From x to y.
  Tensor x;
  std::map<std::string, Tensor> weights = {};

  RuntimeSession Load() const {
    Graph graph = MakeGraph({}, {"y"}, nodes);
    graph.inputs = {{"x", x.element_type(), std::vector<Dimension>()}};
    for (const int64_t length : x.shape()) graph.inputs[0].shape->push_back({length});
    graph.initializers = {weights.begin(), weights.end()};
    return RuntimeSession({{{"", 23}, {"ai.onnx.ml", 3}}, std::move(graph)}, KernelContext({.threads = 2}),
                          {.rewrite = true});
  }
};

Tensor SampleFloats(const Shape& shape) { return SampleTensor(kFloat32, shape, 1); }

ModelOfAKind Stump() {
  Node trees = MakeNode("TreeEnsembleRegressor", {"x"}, {"y"},
                        {{"n_targets", int64_t{1}},
                         {"nodes_treeids", Shape{0, 0, 0}},
                         {"nodes_nodeids", Shape{0, 1, 2}},
                         {"nodes_featureids", Shape{1, 0, 0}},
                         {"nodes_modes", std::vector<std::string>{"BRANCH_LEQ", "LEAF", "LEAF"}},
                         {"nodes_values", std::vector<float>{0, 0, 0}},
                         {"nodes_truenodeids", Shape{1, 0, 0}},
                         {"nodes_falsenodeids", Shape{2, 0, 0}},
                         {"target_treeids", Shape{0, 0}},
                         {"target_nodeids", Shape{1, 2}},
                         {"target_ids", Shape{0, 0}},
                         {"target_weights", std::vector<float>{3, 4}}});
  trees.domain = "ai.onnx.ml";
  return {"trees", {trees}, SampleFloats({70, 2})};
}

std::vector<ModelOfAKind> ModelsOfEachKind() {
  const Tensor scale = Tensor::From<float>({}, std::array{0.05F});
  return {
      {"transformer",
       {MakeNode("MatMul", {"x", "w"}, {"q"}),
        MakeNode("Attention", {"q", "x", "x"}, {"a"}, {{"is_causal", int64_t{1}}}),
        MakeNode("Add", {"a", "x"}, {"s"}), MakeNode("LayerNormalization", {"s", "gain"}, {"y"})},
       SampleFloats({1, 2, 20, 8}),
       {{"w", SampleFloats({8, 8})}, {"gain", SampleFloats({8})}}},
      {"vision",
       {MakeNode("Conv", {"x", "w"}, {"c"}), MakeNode("Sigmoid", {"c"}, {"s"}),
        MakeNode("MaxPool", {"s"}, {"y"}, {{"kernel_shape", Shape{2, 2}}})},
       SampleFloats({1, 16, 10, 10}),
       {{"w", SampleFloats({16, 16, 3, 3})}}},
      {"recurrent",
       {MakeNode("LSTM", {"x", "w", "r"}, {"y"}, {{"hidden_size", int64_t{3}}})},
       SampleFloats({4, 2, 5}),
       {{"w", SampleFloats({1, 12, 5})}, {"r", SampleFloats({1, 12, 3})}}},
      {"quantised",
       {MakeNode("QuantizeLinear", {"x", "scale"}, {"codes"}),
        MakeNode("DequantizeLinear", {"codes", "scale"}, {"a"}),
        MakeNode("DequantizeLinear", {"w", "scale"}, {"b"}), MakeNode("MatMul", {"a", "b"}, {"y"})},
       SampleFloats({3, 16}),
       {{"scale", scale}, {"w", SampleTensor(kInt8, {16, 20}, 2)}}},
      Stump(),
      {"text",
       {MakeNode("StringConcat", {"x", "x"}, {"twice"}), MakeNode("StringSplit", {"twice"}, {"y", "counts"})},
       Tensor::From<std::string>({2},
                                 std::array<std::string, 2>{"words that outgrow the string itself ", "b "})},
  };
}

/// Calls `work` again and again, and lets a later allocation fail each time. `after` follows each try.
template <class Work, class After>
void FailAllocationsOf(const Work& work, const After& after) {
  int64_t first_failure = 0;
  for (bool has_failed = true; has_failed; first_failure += 1 + (Exhaustive() ? 0 : first_failure / 16)) {
    allocations_until_failure = first_failure;
    try {
      work();
    } catch (const std::exception& error) {
      EXPECT_THAT(error.what(), ::testing::ContainsRegex("bad_alloc|out of memory|cannot allocate"));
    }
    has_failed = std::exchange(allocations_until_failure, -1) < 0;
    after();
  }
  EXPECT_GT(first_failure, 5);
}

TEST(FailedAllocations, LeaveEachKindOfModelLoadableAndItsSessionUsable) {
  kernel::RegisterKernelFunctions();
  for (const ModelOfAKind& model : ModelsOfEachKind()) {
    SCOPED_TRACE(model.kind);
    const RuntimeSession::Feeds feeds = {{"x", model.x}};
    const Tensor expected = model.Load().Run(feeds)[0];
    std::optional<RuntimeSession> session;
    const auto expect_usable = [&] {
      if (!session) session.emplace(model.Load());
      EXPECT_TRUE(IdenticalTensors(session->Run(feeds)[0], expected));
    };
    // A load may get over a failure, and must then still be right.
    FailAllocationsOf(
        [&] {
          session.reset();
          session.emplace(model.Load());
        },
        [&] { session ? expect_usable() : void(); });
    session.emplace(model.Load());
    FailAllocationsOf([&] { session->Run(feeds); },
                      [&] {
                        expect_usable();
                        // A first run allocates the most.
                        session.emplace(model.Load());
                      });
  }
}

}  // namespace
}  // namespace opweave::testing
