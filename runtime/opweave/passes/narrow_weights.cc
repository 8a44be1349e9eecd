// Keeps weights narrow that a model dequantises only to multiply by them.
#include <bit>

#include "opweave/base/narrow_types.h"
#include "opweave/base/window.h"
#include "opweave/passes/quantized.h"

namespace opweave::passes {
namespace {

/// The codes of a constant matrix, without their signs, packed for each column in rows of `bytes`.
Tensor PackedColumns(const runtime::TensorView& matrix, int64_t bytes) {
  const runtime::ElementTypeInfo& info = runtime::InfoOf(matrix.element_type);
  const Tensor columns = Tensor::CopyOf(runtime::Window(matrix).Swap(0, 1).view());
  const std::span codes(columns.view().as<uint8_t>(), columns.size());
  if (info.kind == runtime::ElementKind::kSigned) {
    for (uint8_t& code : codes) code ^= 1U << (info.bits - 1);
  }
  Tensor packed(runtime::kUint8, {matrix.dims[1], bytes});
  runtime::Clear(packed.view());
  for (int64_t column = 0; column < matrix.dims[1]; ++column)
    runtime::PackBits(codes.subspan(column * matrix.dims[0], matrix.dims[0]), info.bits,
                      packed.view().as<uint8_t>() + column * bytes);
  return packed;
}

}  // namespace

/// MatMul(a, DequantizeLinear(w)) = MatMulNBits(a, w), for constant integers w of 2, 4 or 8 bits
Verdict KeepWeightsNarrow(Editor& editor, Node& node) {
  // Scales of a tensor or a column are repeated for blocks of this depth.
  constexpr int64_t kUsualBlock = 128;
  const Node* source = node.Is("MatMul") ? graph::ProducerIf(node.input(1), "DequantizeLinear") : nullptr;
  if (!HasKnownResult(source) || node.inputs[1]->only_reader() == nullptr) return {};
  const Tensor* codes = source->inputs[0]->facts.constant();
  const Tensor* scales = source->inputs[1]->facts.constant();
  const Tensor* zeros = source->input(2) != nullptr ? source->inputs[2]->facts.constant() : nullptr;
  if (codes == nullptr || scales == nullptr || (zeros == nullptr) != (source->input(2) == nullptr) ||
      codes->shape().size() != 2 || codes->size() == 0)
    return {};
  const runtime::ElementTypeInfo& info = runtime::InfoOf(codes->element_type());
  const int32_t type = source->outputs[0]->facts.element_type;
  const int64_t given_block = scales->size() > 1 ? source->Attribute("block_size").integer : 0;
  const bool is_along_depth = source->Attribute("axis").integer % 2 == 0;
  if (info.bits > 8 || info.kind == runtime::ElementKind::kFloat || scales->element_type() != type ||
      (given_block > 0
           ? !is_along_depth || given_block < 16 || !std::has_single_bit(static_cast<uint64_t>(given_block))
           : scales->size() > 1 && is_along_depth))
    return LeftAlone(
        "its weights are not small integers with a scale for each column, or for blocks of a power of two "
        "from 16");
  constexpr Operator kNarrowProduct{"MatMulNBits", 1, kMicrosoftDomain};
  if (!Editor::Offers(kNarrowProduct, type)) return LeftAlone(kNoKernel);

  const int64_t depth = codes->shape()[0];
  const int64_t columns = codes->shape()[1];
  const int64_t block =
      given_block > 0
          ? std::min<int64_t>(given_block,
                              static_cast<int64_t>(std::bit_ceil<uint64_t>(std::max<int64_t>(depth, 16))))
          : kUsualBlock;
  const std::array shape = {runtime::DivideUp(depth, block), columns};
  const auto of_each_block = [&](const Tensor& list) {
    return runtime::Window(list.view()).BroadcastTo(shape);
  };
  std::vector<Value*> inputs = {
      node.inputs[0], editor.Constant(node, PackedColumns(codes->view(), shape[0] * block * info.bits / 8)),
      editor.Constant(node, Tensor::CopyOf(of_each_block(*scales).Swap(0, 1).view()))};
  // The usual zero point is that of signed codes.
  if (zeros != nullptr || info.kind != runtime::ElementKind::kSigned) {
    const Tensor given = zeros != nullptr ? *zeros : runtime::Zero(codes->element_type());
    inputs.push_back(editor.Constant(
        node, PackedColumns(of_each_block(given).view(), runtime::DivideUp(shape[0] * info.bits, 8))));
  }
  editor.Redefine(node, kNarrowProduct, inputs,
                  {{"K", depth}, {"N", columns}, {"bits", int64_t{info.bits}}, {"block_size", block}});
  return Changed("became a MatMulNBits, whose weights stay narrow");
}

}  // namespace opweave::passes
