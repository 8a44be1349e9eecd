// Fusion and the reuse of memory, on graphs that are built in C++ and so run under the sanitizers.
#include <gtest/gtest.h>

#include "opweave/base/sample_data.h"
#include "support/graphs.h"

namespace opweave::testing {
namespace {

using namespace runtime;

TEST(Fusion, GivesTheBitsOfTheUnfusedGraphAtEverySize) {
  const Graph graph = MakeGraph(
      {"x", "w", "row", "column"}, {"y", "mask"},
      {MakeNode("Transpose", {"w"}, {"turned"}), MakeNode("MatMul", {"x", "turned"}, {"product"}),
       MakeNode("Neg", {"column"}, {"small"}), MakeNode("Add", {"product", "row"}, {"biased"}),
       MakeNode("Greater", {"biased", "small"}, {"mask"}),
       MakeNode("Where", {"mask", "biased", "row"}, {"kept"}),
       MakeNode("Sum", {"kept", "small", "biased"}, {"total"}), MakeNode("Softmax", {"total"}, {"shares"}),
       MakeNode("Mul", {"shares", "shares"}, {"squares"}), MakeNode("Sub", {"squares", "total"}, {"y"})});
  const RuntimeSession fused = SessionOf(graph);
  const RuntimeSession unfused({{{"", 21}}, graph}, KernelContext({.threads = 1}), {.fuse = false});
  for (const int32_t type : {kFloat32, kFloat16}) {
    for (const auto& [rows, columns] : {std::pair{1, 1}, {3, 5}, {2, 64}, {7, 65}, {1, 1200}, {45, 400}}) {
      const RuntimeSession::Feeds feeds = {{"x", SampleTensor(type, {2, rows, 9}, 1)},
                                           {"w", SampleTensor(type, {columns, 9}, 2)},
                                           {"row", SampleTensor(type, {columns}, 3)},
                                           {"column", SampleTensor(type, {2, 1, 1}, 4)}};
      const std::vector<Tensor> expected = unfused.Run(feeds);
      const std::vector<Tensor> actual = fused.Run(feeds);
      EXPECT_TRUE(IdenticalTensors(actual[0], expected[0]) && IdenticalTensors(actual[1], expected[1]))
          << ElementTypeName(type) << " " << rows << " x " << columns;
    }
  }
}

}  // namespace
}  // namespace opweave::testing
