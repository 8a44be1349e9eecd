#include "onnxruntime/shape_inference.h"

#include <algorithm>
#include <optional>
#include <random>
#include <vector>

#include "opweave/base/attribute.h"
#include "opweave/call/checks.h"
#include "opweave/op/dims.h"
#include "opweave/op/inference.h"

namespace opweave::ort {
namespace {

using namespace runtime;

/// ONNX Runtime's symbols, numbered as op/dims.h wants them.
class SymbolNames {
 public:
  int64_t NumberOf(const std::string& name) {
    const auto place = std::ranges::find(names_, name) - names_.begin();
    if (name.empty() || place == std::ssize(names_)) names_.push_back(name);
    return ops::kUnknown - 1 - (name.empty() ? std::ssize(names_) - 1 : place);
  }
  std::string NameOf(int64_t length) const {
    return length < ops::kUnknown ? names_[ops::kUnknown - 1 - length] : "";
  }

 private:
  std::vector<std::string> names_;
};

ops::Facts ReadInput(Api api, const OrtShapeInferContext* context, size_t index, SymbolNames& names) {
  // The context keeps ownership of this one.
  const auto* info =
      api.Get<OrtTensorTypeAndShapeInfo*>(&OrtApi::ShapeInferContext_GetInputTypeShape, context, index);
  const auto rank = api.Get<size_t>(&OrtApi::GetDimensionsCount, info);
  Shape shape(rank);
  std::vector<const char*> symbols(rank);
  api.Check(api->GetDimensions(info, shape.data(), rank));
  api.Check(api->GetSymbolicDimensions(info, symbols.data(), rank));
  for (size_t axis = 0; axis < rank; ++axis) {
    if (!ops::IsKnown(shape[axis])) shape[axis] = names.NumberOf(symbols[axis]);
  }
  // The API shows a tensor of unknown rank as a scalar.
  return {api.Get<ONNXTensorElementDataType>(&OrtApi::GetTensorElementType, info),
          rank > 0 ? std::optional(shape) : std::nullopt};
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

/// Only the attributes that decide a type or a shape are read.
std::vector<AttributeValue> ReadAttributes(Api api, const OperatorRow& row,
                                           const OrtShapeInferContext* context) {
  std::vector<AttributeValue> values(row.attributes.size());
  for (size_t index = 0; index < values.size(); ++index) {
    if (row.attributes[index].sets_operand >= 0 || static_cast<int32_t>(index) == row.transpose.when)
      values[index].integer = IntegerAttribute(api, context, row.attributes[index]);
  }
  return values;
}

/// Nothing if the attribute is of another kind.
template <class Elements>
std::optional<Elements> ReadElements(Api api, const OrtOpAttr* attribute, OrtOpAttrType kind) {
  constexpr size_t kWidth = sizeof(typename Elements::value_type);
  size_t bytes = 0;
  // A first reading fails for lack of room, and tells how much it needs.
  const bool is_empty = api.Succeeded(api->ReadOpAttr(attribute, kind, nullptr, 0, &bytes));
  Elements elements(bytes / kWidth, {});
  if (!is_empty && !api.Succeeded(api->ReadOpAttr(attribute, kind, elements.data(), bytes, &bytes)))
    return std::nullopt;
  return elements;
}

/// A routine's inference may read any attribute. The API does not tell their kinds, so each is tried.
void BindAllAttributes(Api api, const OperatorRow& row, const OrtShapeInferContext* context,
                       AttributeBinder& binder) {
  const auto read = [&](const char* name) {
    const OrtOpAttr* attribute = nullptr;
    if (!api.Succeeded(api->ShapeInferContext_GetAttribute(context, name, &attribute)) ||
        attribute == nullptr)
      return;
    int64_t integer = 0;
    float real = 0;
    size_t size = 0;
    if (api.Succeeded(api->ReadOpAttr(attribute, ORT_OP_ATTR_INT, &integer, sizeof(integer), &size)))
      return binder.Set(name, integer);
    if (api.Succeeded(api->ReadOpAttr(attribute, ORT_OP_ATTR_FLOAT, &real, sizeof(real), &size)))
      return binder.Set(name, real);
    // Some releases include the terminating null.
    if (const auto text = ReadElements<std::string>(api, attribute, ORT_OP_ATTR_STRING);
        text && !text->empty())
      return binder.Set(name, text->substr(0, text->find('\0')));
    if (const auto reals = ReadElements<std::vector<float>>(api, attribute, ORT_OP_ATTR_FLOATS);
        reals && !reals->empty())
      return binder.Set(name, *reals);
    binder.Set(name, ReadElements<std::vector<int64_t>>(api, attribute, ORT_OP_ATTR_INTS)
                         .value_or(std::vector<int64_t>()));
  };
  for (const AttributeRow& attribute : row.attributes) {
    read(attribute.name);
    std::ranges::for_each(attribute.other_names, read);
  }
}

/// ONNX Runtime takes equal symbols for equal lengths, and reuses buffers on that ground. Other libraries
/// make symbols too, and a saved model keeps those of an earlier process, so a counter would not do.
std::string FreshSymbol() {
  thread_local std::random_device random;
  return Concat("opweave_", random(), "_", random(), "_", random());
}

void WriteOutput(Api api, OrtShapeInferContext* context, size_t output, int32_t element_type, Shape values,
                 const SymbolNames& names) {
  std::vector<std::string> texts(values.size());
  std::vector<const char*> symbols(values.size());
  for (size_t axis = 0; axis < values.size(); ++axis) {
    texts[axis] = names.NameOf(values[axis]);
    // Without a symbol, -1 would be taken for the length itself.
    if (!ops::IsKnown(values[axis]) && texts[axis].empty()) texts[axis] = FreshSymbol();
    values[axis] = std::max<int64_t>(values[axis], -1);
    symbols[axis] = texts[axis].c_str();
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
  // Earlier releases crash, before they call us, on an optional input with an empty name.
  constexpr int kFirstWithOptionalInputs = 24;
  return (row.routine == nullptr || row.routine->infer != nullptr) &&
         std::all_of(row.inputs.begin(), row.inputs.end(), [api](const OperandRow& input) {
           return !input.optional || api.release() >= kFirstWithOptionalInputs;
         });
}

void InferShapes(Api api, const OperatorRow& row, OrtShapeInferContext* context) {
  SymbolNames names;
  std::vector<ops::Facts> given(api.Get<size_t>(&OrtApi::ShapeInferContext_GetInputCount, context));
  std::vector<const ops::Facts*> inputs(std::max(given.size(), row.inputs.size()));
  for (size_t index = 0; index < given.size(); ++index) {
    given[index] = ReadInput(api, context, index, names);
    if (row.routine != nullptr && InputRow(row, index).optional &&
        given[index].element_type == kUndefinedType)
      continue;
    if (!given[index].shape) return;
    inputs[index] = &given[index];
  }
  AttributeBinder binder(row);
  if (row.routine != nullptr) BindAllAttributes(api, row, context, binder);
  const std::vector<ops::Facts> outputs = ops::Infer(
      row, inputs, row.routine != nullptr ? binder.Finish() : ReadAttributes(api, row, context).data(),
      row.outputs.size());
  for (size_t output = 0; output < outputs.size(); ++output) {
    const auto& [element_type, shape, constant] = outputs[output];
    if (shape && element_type != kUndefinedType)
      WriteOutput(api, context, output, element_type, *shape, names);
  }
}

}  // namespace opweave::ort
