#include "opweave/ops/matrix/grouped_mat_mul.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <vector>

#include "opweave/ops/common/numbers.h"
#include "opweave/ops/common/products.h"
#include "opweave/ops/common/shapes.h"
#include "opweave/routines/gemm_driver.h"
#include "opweave/routines/prepacked_weights.h"

namespace opweave::ops {

struct GroupedMatMulOp::State {
  std::vector<Tensor> packed;  ///< For each group.
};

void GroupedMatMulOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  ExpectShape(inputs, kInput, "rows, depth", {kUnknown, kUnknown});
  const int64_t rows = inputs[kInput].dims[0];
  const int64_t depth = inputs[kInput].dims[1];
  attributes.trans_b ? ExpectShape(inputs, kWeights, "groups, columns, depth", {kUnknown, kUnknown, depth})
                     : ExpectShape(inputs, kWeights, "groups, depth, columns", {kUnknown, depth, kUnknown});
  const int64_t columns = inputs[kWeights].dims[attributes.trans_b ? 1 : 2];
  ExpectShape(inputs, kGroupIndices, "rows, selections", {rows, kUnknown});
  ExpectShape(inputs, kBias, "groups, columns", {inputs[kWeights].dims[0], columns});
  const int64_t shape[] = {rows, inputs[kGroupIndices].dims[1], columns};
  outputs.Set(kOutput, inputs[kInput].element_type, shape);
}

std::shared_ptr<const GroupedMatMulOp::State> GroupedMatMulOp::Prepare(InstructionSet instruction_set,
                                                                       const Attributes& attributes,
                                                                       const Inputs& constants) {
  const TensorView& weights = constants[kWeights];
  if (weights.rank != 3 || weights.size() == 0) return nullptr;
  auto state = std::make_shared<State>();
  for (int64_t group = 0; group < weights.dims[0]; ++group) {
    state->packed.push_back(routines::PrepackWeights(Factor(weights, attributes.trans_b).Select(0, group),
                                                     instruction_set, constants.IsDisposable(kWeights)));
  }
  return state;
}

void GroupedMatMulOp::Run(const Context& context, const State* state, const Attributes& attributes,
                          const Inputs& inputs, Outputs& outputs) {
  const TensorView& x = inputs[kInput];
  const std::vector<int64_t> groups = NumbersOf<int64_t>(inputs[kGroupIndices]);
  for (const int64_t group : groups) {
    if (group < 0 || group >= inputs[kWeights].dims[0])
      Fail("group_indices has ", group, ", but there are ", inputs[kWeights].dims[0], " groups");
  }
  const TensorView y = outputs.Make(kOutput);
  if (y.size() == 0) return;
  std::vector<int64_t> order(groups.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int64_t selection) { return groups[selection]; });
  const auto width = static_cast<int64_t>(ElementSize(x.element_type));
  const int64_t x_bytes = x.dims[1] * width;
  const int64_t y_bytes = y.dims[2] * width;
  // The rows that select one group make one product.
  for (auto first = order.begin(); first != order.end();) {
    const int64_t group = groups[*first];
    const int64_t count =
        std::find_if(first, order.end(), [&](int64_t at) { return groups[at] != group; }) - first;
    const auto chosen = context.Scratch<std::byte>(count * x_bytes);
    const auto results = context.Scratch<std::byte>(count * y_bytes);
    for (int64_t row = 0; row < count; ++row)
      std::copy_n(x.bytes() + first[row] / y.dims[1] * x_bytes, x_bytes, chosen.data() + row * x_bytes);
    const int64_t left_shape[] = {count, x.dims[1]};
    const int64_t result_shape[] = {count, y.dims[2]};
    routines::MatrixProduct product({chosen.data(), left_shape, nullptr, 2, x.element_type, Device::kCpu},
                                    Factor(inputs[kWeights], attributes.trans_b).Select(0, group).view(),
                                    {results.data(), result_shape, nullptr, 2, x.element_type, Device::kCpu});
    if (inputs.Has(kBias)) product.SetAddend(Window(inputs[kBias]).Select(0, group).view(), 1);
    routines::RunGemm(context, product, state != nullptr ? &state->packed[group] : nullptr);
    for (int64_t row = 0; row < count; ++row)
      std::memcpy(y.bytes() + first[row] * y_bytes, results.data() + row * y_bytes, y_bytes);
    first += count;
  }
}

}  // namespace opweave::ops
