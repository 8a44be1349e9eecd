#include "opweave/ops/shape/shape.h"

#include <algorithm>

namespace opweave::ops {
namespace {

Dims ChosenDims(Dims dims, const ShapeOp::Attributes& attributes) {
  const auto rank = static_cast<int64_t>(dims.size());
  const auto clamped = [rank](int64_t axis) {
    return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const int64_t start = clamped(attributes.start);
  return dims.subspan(start, std::max<int64_t>(clamped(attributes.end) - start, 0));
}

}  // namespace

void ShapeOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  const int64_t shape[] = {static_cast<int64_t>(ChosenDims(inputs[kData].shape(), attributes).size())};
  outputs.Set(kShape, kInt64, shape);
}

void ShapeOp::Run(const Context& /*context*/, const Attributes& attributes, const Inputs& inputs,
                  Outputs& outputs) {
  std::ranges::copy(ChosenDims(inputs[kData].shape(), attributes), outputs.Make(kShape).as<int64_t>());
}

}  // namespace opweave::ops
