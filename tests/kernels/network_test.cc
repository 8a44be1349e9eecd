// Shapes that reach every algorithm of convolution and recurrence, on each instruction set and under the
// sanitizers.
#include <gtest/gtest.h>

#include <cmath>

#include "opweave/platform/instruction_set.h"
#include "support/graphs.h"
#include "support/test_tensors.h"

namespace opweave::testing {
namespace {

Tensor Ripples(const Shape& shape, float size = 1) {
  Tensor tensor = TightTensor(kFloat32, shape, 1);
  float at = 0;
  for (float& element : tensor.mutable_values<float>()) element = size * std::sin(1.7F * ++at);
  return tensor;
}

Tensor RunOn(InstructionSet set, Graph graph, const Tensor& x, bool rewrite = false) {
  kernel::RegisterKernelFunctions();
  graph.inputs = {{"x", kFloat32, std::vector<Dimension>()}};
  for (const int64_t length : x.shape()) graph.inputs[0].shape->push_back({length});
  const KernelContext context({.threads = 3, .instruction_set = set});
  return RuntimeSession({{{"", 22}}, std::move(graph)}, context, {.rewrite = rewrite}).Run({{"x", x}})[0];
}

struct SquareLayer {
  int64_t inputs;
  int64_t outputs;
  int64_t side;
  int64_t taps;
  int64_t stride;
  int64_t groups;

  Tensor Weights() const { return Ripples({outputs, inputs / groups, taps, taps}, 0.1F); }
  Attributes Window() const {
    return {{"group", groups}, {"strides", Shape(2, stride)}, {"pads", Shape(4, taps / 2)}};
  }

  double OutputAt(int64_t index, const float* x, const float* w) const {
    const int64_t width = DivideUp(side, stride);
    const int64_t output = index / width / width;
    const int64_t count = inputs / groups * taps * taps;
    double sum = 0;
    for (int64_t at = 0; at < count; ++at) {
      const int64_t channel = output / (outputs / groups) * (inputs / groups) + at / taps / taps;
      const int64_t row = index / width % width * stride + at / taps % taps - taps / 2;
      const int64_t column = index % width * stride + at % taps - taps / 2;
      if (std::min(row, column) >= 0 && std::max(row, column) < side)
        sum += x[(channel * side + row) * side + column] * w[output * count + at];
    }
    return sum;
  }
};

TEST(Networks, EachAlgorithmOfConvolutionSumsItsTaps) {
  for (const SquareLayer& layer : {SquareLayer{17, 35, 13, 3, 1, 1},
                                   {3, 70, 9, 7, 2, 1},
                                   {3, 19, 29, 3, 2, 1},
                                   {530, 18, 5, 1, 1, 1},
                                   {20, 4, 17, 3, 1, 2},
                                   {37, 37, 19, 3, 1, 37},
                                   {19, 19, 17, 5, 2, 19},
                                   {3, 3, 9, 9, 3, 3}}) {
    Graph graph = MakeGraph({}, {"y"}, {MakeNode("Conv", {"x", "w"}, {"y"}, layer.Window())});
    const Tensor w = graph.initializers["w"] = layer.Weights();
    const Tensor x = Ripples({1, layer.inputs, layer.side, layer.side});
    for (const InstructionSet set : platform::SupportedInstructionSets()) {
      const Tensor y = RunOn(set, graph, x);
      for (int64_t index = 0; index < y.size(); index += 3)
        ASSERT_NEAR(RealAt(y, index),
                    layer.OutputAt(index, x.values<float>().data(), w.values<float>().data()), 1e-4)
            << layer.inputs;
    }
  }
}

TEST(Networks, ABlockHasTheBitsOfItsLayers) {
  for (const int64_t side : {5, 47}) {
    const SquareLayer layers[] = {{3, 61, side, 1, 1, 1}, {61, 61, side, 3, 1, 61}, {61, 3, side, 1, 1, 1}};
    Graph graph = MakeGraph({}, {"y"},
                            {MakeNode("Conv", {"x", "w0"}, {"wide"}, layers[0].Window()),
                             MakeNode("Sigmoid", {"wide"}, {"active"}),
                             MakeNode("Conv", {"active", "w1"}, {"filtered"}, layers[1].Window()),
                             MakeNode("Conv", {"filtered", "w2"}, {"narrow"}, layers[2].Window()),
                             MakeNode("Add", {"narrow", "x"}, {"y"})});
    for (size_t index = 0; index < 3; ++index)
      graph.initializers["w" + std::to_string(index)] = layers[index].Weights();
    const Tensor x = Ripples({1, 3, side, side});
    for (const InstructionSet set : platform::SupportedInstructionSets())
      EXPECT_TRUE(IdenticalTensors(RunOn(set, graph, x, true), RunOn(set, graph, x)));
  }
}

TEST(Networks, ASequenceHasTheSameBitsAloneAndInABatch) {
  for (const auto& [name, gates] : {std::pair("RNN", 1), {"GRU", 3}, {"LSTM", 4}}) {
    Graph graph = MakeGraph(
        {}, {"y"},
        {MakeNode(name, {"x", "w", "r"}, {"y"}, {{"direction", "bidirectional"}, {"layout", int64_t{1}}})});
    graph.initializers["w"] = Ripples({2, gates * int64_t{37}, 5});
    graph.initializers["r"] = Ripples({2, gates * int64_t{37}, 37}, 0.1F);
    for (const InstructionSet set : platform::SupportedInstructionSets()) {
      const std::vector<float> alone = ValuesOf<float>(RunOn(set, graph, Ripples({1, 3, 5})));
      std::vector<float> first = ValuesOf<float>(RunOn(set, graph, Ripples({13, 3, 5})));
      first.resize(alone.size());
      EXPECT_EQ(first, alone);
    }
  }
}

}  // namespace
}  // namespace opweave::testing
