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

Tensor Codes(const Shape& shape) {
  Tensor tensor = TightTensor(kUint8, shape, 1);
  uint32_t state = 1;
  for (uint8_t& element : tensor.mutable_values<uint8_t>()) element = (state = state * 69069 + 1) >> 24;
  return tensor;
}

double NumberAt(const Tensor& tensor, int64_t index) {
  if (tensor.element_type() == kUint8) return tensor.values<uint8_t>()[index];
  return tensor.element_type() == kInt32 ? tensor.values<int32_t>()[index] : RealAt(tensor, index);
}

Tensor RunOn(InstructionSet set, Graph graph, const Tensor& x, bool rewrite = false) {
  kernel::RegisterKernelFunctions();
  graph.inputs = {{"x", x.element_type(), std::vector<Dimension>()}};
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
  int64_t pad = taps / 2;

  Shape InputShape() const { return {1, inputs, side, side}; }
  Shape WeightShape() const { return {outputs, inputs / groups, taps, taps}; }
  Tensor Weights() const { return Ripples(WeightShape(), 0.1F); }
  Attributes Window() const {
    return {{"group", groups}, {"strides", Shape(2, stride)}, {"pads", Shape(4, pad)}};
  }
  int64_t OutputSide() const { return (side + 2 * pad - taps) / stride + 1; }

  /// Calls visit(input, weight) with the indices of each product of an output.
  template <class Visit>
  void ForEachProduct(int64_t index, const Visit& visit) const {
    const int64_t width = OutputSide();
    const int64_t output = index / width / width;
    const int64_t count = inputs / groups * taps * taps;
    for (int64_t at = 0; at < count; ++at) {
      const int64_t channel = output / (outputs / groups) * (inputs / groups) + at / taps / taps;
      const int64_t row = index / width % width * stride + at / taps % taps - pad;
      const int64_t column = index % width * stride + at % taps - pad;
      if (std::min(row, column) >= 0 && std::max(row, column) < side)
        visit((channel * side + row) * side + column, output * count + at);
    }
  }
};

constexpr SquareLayer kSquareLayers[] = {
    {17, 35, 13, 3, 1, 1},  {3, 70, 9, 7, 2, 1},       {3, 19, 29, 3, 2, 1},    {530, 18, 5, 1, 1, 1},
    {20, 4, 17, 3, 1, 2},   {37, 37, 19, 3, 1, 37},    {19, 19, 17, 5, 2, 19},  {3, 3, 9, 9, 3, 3},
    {2, 9, 47, 1, 1, 1},    {37, 3, 21, 1, 1, 1},      {2, 2, 65, 3, 3, 1},     {2, 1, 68, 4, 4, 1, 0},
    {2, 4, 54, 6, 6, 2, 0}, {70, 70, 12, 4, 4, 70, 0}, {17, 17, 21, 11, 1, 17}, {9, 290, 1, 1, 1, 1}};

void ExpectSumsOfTaps(const std::string& name, const SquareLayer& layer, const Tensor& x, const Tensor& w) {
  Graph graph = MakeGraph({}, {"y"}, {MakeNode(name, {"x", "w"}, {"y"}, layer.Window())});
  graph.initializers["w"] = w;
  for (const InstructionSet set : platform::SupportedInstructionSets()) {
    const Tensor y = RunOn(set, graph, x);
    for (int64_t index = y.size() - 1; index >= 0; index -= 7) {
      double sum = 0;
      layer.ForEachProduct(
          index, [&](int64_t input, int64_t weight) { sum += NumberAt(x, input) * NumberAt(w, weight); });
      ASSERT_NEAR(NumberAt(y, index), sum, 1e-4) << layer.inputs << " inputs, side " << layer.side;
    }
  }
}

TEST(Networks, EachAlgorithmOfConvolutionSumsItsTaps) {
  for (const SquareLayer& layer : kSquareLayers)
    ExpectSumsOfTaps("Conv", layer, Ripples(layer.InputShape()), layer.Weights());
}

TEST(Networks, EachAlgorithmOfIntegerConvolutionSumsItsTaps) {
  for (const SquareLayer& layer : kSquareLayers)
    ExpectSumsOfTaps("ConvInteger", layer, Codes(layer.InputShape()), Codes(layer.WeightShape()));
}

TEST(Networks, EachAlgorithmOfTransposedConvolutionSpreadsItsInputs) {
  // It runs each of these backwards.
  for (const SquareLayer& layer : {SquareLayer{3, 2, 41, 3, 2, 1},
                                   {4, 4, 22, 4, 2, 4, 1},
                                   {3, 2, 34, 3, 3, 1},
                                   {2, 90, 9, 3, 2, 1},
                                   {5, 70, 9, 7, 1, 1, 0},
                                   {35, 17, 7, 3, 2, 1}}) {
    Graph graph = MakeGraph({}, {"y"}, {MakeNode("ConvTranspose", {"x", "w"}, {"y"}, layer.Window())});
    const Tensor w = graph.initializers["w"] = layer.Weights();
    const Tensor x = Ripples({1, layer.outputs, layer.OutputSide(), layer.OutputSide()});
    std::vector<double> sums(ElementCount(layer.InputShape()));
    for (int64_t index = 0; index < x.size(); ++index)
      layer.ForEachProduct(
          index, [&](int64_t to, int64_t weight) { sums[to] += RealAt(x, index) * RealAt(w, weight); });
    for (const InstructionSet set : platform::SupportedInstructionSets()) {
      const Tensor y = RunOn(set, graph, x);
      ASSERT_EQ(y.shape(), layer.InputShape());
      for (int64_t index = 0; index < y.size(); ++index)
        ASSERT_NEAR(RealAt(y, index), sums[index], 1e-4) << layer.outputs;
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
