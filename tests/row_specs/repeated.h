// A body that reads lists and text, and gives its output's shape.
#pragma once

#include <opweave/body.h>

#include <numeric>

namespace lists {

using namespace opweave::runtime;

inline FixedShape StackedShape(Dims shape, const AttributeValue* attributes) {
  const std::span<const int64_t> counts = ListAttribute<int64_t>(attributes[0]);
  if (counts.size() != ListAttribute<float>(attributes[1]).size()) opweave::Fail("each count needs a scale");
  return FixedShape().Append(std::accumulate(counts.begin(), counts.end(), int64_t{0})).Append(shape);
}

inline void InferRepeat(const opweave::ops::Inputs& inputs, const AttributeValue* attributes,
                        opweave::ops::OutputFacts& outputs) {
  outputs.Set(0, kFloat32, StackedShape(inputs[0].shape(), attributes).view());
}

inline void Repeat(RoutineCall& call) {
  const TensorView& x = call.input(0);
  const std::span<const int64_t> counts = ListAttribute<int64_t>(call.attributes()[0]);
  const float unit = TextAttribute(call.attributes()[2]) == "twice" ? 2 : 1;
  auto* y = call.Output(0, kFloat32, StackedShape(x.shape(), call.attributes()).view()).as<float>();
  for (size_t index = 0; index < counts.size(); ++index) {
    for (int64_t at = 0; at < counts[index] * x.size(); ++at)
      *y++ = x.as<float>()[at % x.size()] * ListAttribute<float>(call.attributes()[1])[index] * unit;
  }
}

}  // namespace lists
