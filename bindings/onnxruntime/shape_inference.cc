#include "onnxruntime/shape_inference.h"

#include <algorithm>
#include <optional>
#include <random>
#include <vector>

#include "opweave/call/checks.h"

namespace opweave::ort {
namespace {

using namespace runtime;

/// A length, or -1 with or without a symbol.
struct Length {
  int64_t value = -1;
  std::string symbol = {};

  bool operator==(const Length&) const = default;
};

using Lengths = std::vector<Length>;

struct Declared {
  int32_t element_type;
  Lengths lengths;
};

Declared ReadInput(Api api, const OrtShapeInferContext* context, size_t index) {
  // The context keeps ownership of this one.
  const auto* info =
      api.Get<OrtTensorTypeAndShapeInfo*>(&OrtApi::ShapeInferContext_GetInputTypeShape, context, index);
  const auto rank = api.Get<size_t>(&OrtApi::GetDimensionsCount, info);
  std::vector<int64_t> values(rank);
  std::vector<const char*> symbols(rank);
  api.Check(api->GetDimensions(info, values.data(), rank));
  api.Check(api->GetSymbolicDimensions(info, symbols.data(), rank));
  Declared declared{api.Get<ONNXTensorElementDataType>(&OrtApi::GetTensorElementType, info), {}};
  for (size_t axis = 0; axis < rank; ++axis) declared.lengths.push_back({values[axis], symbols[axis]});
  return declared;
}

int64_t IntegerAttribute(Api api, const OrtShapeInferContext* context, const AttributeRow& row) {
  int64_t value = row.default_value.integer;
  const auto read = [&](const char* name) {
    const OrtOpAttr* attribute = nullptr;
    size_t size = 0;
    if (api.Succeeded(api->ShapeInferContext_GetAttribute(context, name, &attribute)) && attribute != nullptr)
      api.Check(api->ReadOpAttr(attribute, ORT_OP_ATTR_INT, &value, sizeof(value), &size));
  };
  read(row.name);
  std::for_each(row.other_names.begin(), row.other_names.end(), read);
  return value;
}

Length Broadcast(const Length& a, const Length& b) {
  if (a.value == 1) return b;
  if (b.value == 1 || a.value >= 0 || a == b) return a;
  return b.value >= 0 ? b : Length{};
}

Lengths FormulaShape(const OperatorRow& row, const std::vector<Declared>& inputs, size_t output) {
  Lengths shape;
  for (size_t input = 0; input < inputs.size(); ++input) {
    if ((row.outputs[output].depends_on >> std::min(input, row.inputs.size() - 1) & 1U) == 0) continue;
    const Lengths& next = inputs[input].lengths;
    if (next.size() > shape.size()) shape.insert(shape.begin(), next.size() - shape.size(), {1});
    std::transform(next.rbegin(), next.rend(), shape.rbegin(), shape.rbegin(), Broadcast);
  }
  return shape;
}

/// Runs a template's rule with a large, even stand-in for each unknown length, and finds those in its result.
Lengths TemplateShape(const OperatorRow& row, const std::vector<Declared>& inputs) {
  constexpr int64_t kFirstStandIn = int64_t{1} << 40;
  std::vector<FixedShape> shapes(row.inputs.size());
  std::vector<TensorView> views(row.inputs.size());
  Lengths unknown;
  for (size_t input = 0; input < inputs.size(); ++input) {
    if (row.inputs[input].host) continue;
    for (const Length& length : inputs[input].lengths) {
      shapes[input].Append(length.value >= 0 ? length.value : kFirstStandIn + 2 * std::ssize(unknown));
      if (length.value < 0) unknown.push_back(length);
    }
    views[input] = {nullptr,
                    shapes[input].dims,
                    nullptr,
                    static_cast<uint32_t>(shapes[input].rank),
                    inputs[input].element_type,
                    Device::kCpu};
  }
  FixedShape result;
  row.rule->output_shape(views, result);
  Lengths shape;
  for (const int64_t length : result.view())
    shape.push_back(length < kFirstStandIn ? Length{length} : unknown.at((length - kFirstStandIn) / 2));
  return shape;
}

Lengths Transposed(const Lengths& shape, const TransposeRow& transpose) {
  if (shape.size() != transpose.permutation.size())
    Fail("the result has the wrong rank for its transposition");
  Lengths permuted;
  for (const int32_t axis : transpose.permutation) permuted.push_back(shape[axis]);
  return permuted;
}

int32_t OutputType(Api api, const OperatorRow& row, const OrtShapeInferContext* context,
                   const std::vector<Declared>& inputs, size_t output) {
  const size_t operand = row.inputs.size() + output;
  for (const AttributeRow& attribute : row.attributes) {
    if (attribute.sets_operand >= 0 &&
        std::string_view(row.outputs[attribute.sets_operand - row.inputs.size()].type) ==
            row.outputs[output].type)
      return static_cast<int32_t>(IntegerAttribute(api, context, attribute));
  }
  for (size_t input = 0; input < inputs.size(); ++input) {
    if (std::string_view(InputRow(row, input).type) == row.outputs[output].type)
      return inputs[input].element_type;
  }
  return row.variants[0].types[operand];
}

/// ONNX Runtime takes equal symbols for equal lengths, and reuses buffers on that ground. Other libraries
/// make symbols too, and a saved model keeps those of an earlier process, so a count would not do.
std::string FreshSymbol() {
  thread_local std::random_device random;
  return Concat("opweave_", random(), "_", random(), "_", random());
}

void WriteOutput(Api api, OrtShapeInferContext* context, size_t output, int32_t element_type, Lengths shape) {
  std::vector<int64_t> values;
  std::vector<const char*> symbols;
  for (Length& length : shape) {
    // Without a symbol, -1 would be taken for the length itself.
    if (length.value < 0 && length.symbol.empty()) length.symbol = FreshSymbol();
    values.push_back(length.value);
    symbols.push_back(length.symbol.c_str());
  }
  const Owned<OrtTensorTypeAndShapeInfo> info(
      api.Get<OrtTensorTypeAndShapeInfo*>(&OrtApi::CreateTensorTypeAndShapeInfo),
      api->ReleaseTensorTypeAndShapeInfo);
  api.Check(api->SetTensorElementType(info.get(), static_cast<ONNXTensorElementDataType>(element_type)));
  api.Check(api->SetDimensions(info.get(), values.data(), values.size()));
  api.Check(api->SetSymbolicDimensions(info.get(), symbols.data(), symbols.size()));
  api.Check(api->ShapeInferContext_SetOutputTypeShape(context, output, info.get()));
}

}  // namespace

bool CanInferShapes(Api api, const OperatorRow& row) {
  // Earlier ones crash, before they call us, on an optional input with an empty name.
  constexpr int kFirstWithOptionalInputs = 24;
  return row.routine == nullptr &&
         std::all_of(row.inputs.begin(), row.inputs.end(), [api](const OperandRow& input) {
           return input.optional ? api.release() >= kFirstWithOptionalInputs : !input.host;
         });
}

void InferShapes(Api api, const OperatorRow& row, OrtShapeInferContext* context) {
  std::vector<Declared> inputs(api.Get<size_t>(&OrtApi::ShapeInferContext_GetInputCount, context));
  for (size_t index = 0; index < inputs.size(); ++index) {
    inputs[index] = ReadInput(api, context, index);
    // The API shows a tensor of unknown rank as a scalar.
    if (inputs[index].lengths.empty() && !InputRow(row, index).host) return;
  }
  const TransposeRow& transpose = row.transpose;
  const bool transposes =
      transpose.permutation.size() > 0 &&
      (transpose.when < 0 || IntegerAttribute(api, context, row.attributes[transpose.when]) != 0);
  for (size_t output = 0; output < row.outputs.size(); ++output) {
    const Lengths shape =
        row.rule != nullptr ? TemplateShape(row, inputs) : FormulaShape(row, inputs, output);
    WriteOutput(api, context, output, OutputType(api, row, context, inputs, output),
                transposes ? Transposed(shape, transpose) : shape);
  }
}

}  // namespace opweave::ort
