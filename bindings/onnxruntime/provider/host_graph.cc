#include "onnxruntime/provider/host_graph.h"

#include <algorithm>
#include <set>
#include <sstream>

#include "onnxruntime/provider/host_values.h"

namespace opweave::ort {
namespace {

using namespace runtime;

/// The API gives a list through two functions, one for its length and one that fills it.
template <class Item, class Owner, class Count, class Fill>
std::vector<const Item*> ListOf(Api api, const Owner* owner, Count OrtApi::*count, Fill OrtApi::*fill) {
  std::vector<const Item*> items(api.Get<size_t>(count, owner));
  if (!items.empty()) api.Check((api.operator->()->*fill)(owner, items.data(), items.size()));
  return items;
}

template <class Element>
std::vector<Element> ReadElements(Api api, const OrtOpAttr* attribute, OrtOpAttrType type) {
  size_t bytes = 0;
  // This call tells the size, and fails unless that is 0.
  api.Succeeded(api->ReadOpAttr(attribute, type, nullptr, 0, &bytes));
  std::vector<Element> elements(bytes / sizeof(Element));
  if (bytes > 0) api.Check(api->ReadOpAttr(attribute, type, elements.data(), bytes, &bytes));
  return elements;
}

template <class Number>
Number ReadNumber(Api api, const OrtOpAttr* attribute, OrtOpAttrType type) {
  Number number = 0;
  size_t bytes = 0;
  // It fails if the writer left the field out, as some do for 0.
  api.Succeeded(api->ReadOpAttr(attribute, type, &number, sizeof(number), &bytes));
  return number;
}

std::vector<std::string> SplitAtNulls(const std::vector<char>& letters) {
  std::vector<std::string> texts;
  std::istringstream stream(std::string(letters.begin(), letters.end()));
  for (std::string text; std::getline(stream, text, '\0');) texts.push_back(text);
  return texts;
}

void DescribeTensor(Api api, const OrtTypeInfo* type, ValueInfo& info) {
  const auto* tensor = api.Get<const OrtTensorTypeAndShapeInfo*>(&OrtApi::CastTypeInfoToTensorInfo, type);
  info.element_type =
      ElementTypeOf(api.Get<ONNXTensorElementDataType>(&OrtApi::GetTensorElementType, tensor));
  if (!api->TensorTypeAndShape_HasShape(tensor)) return;
  const auto rank = api.Get<size_t>(&OrtApi::GetDimensionsCount, tensor);
  std::vector<int64_t> lengths(rank);
  std::vector<const char*> symbols(rank, "");
  api.Check(api->GetDimensions(tensor, lengths.data(), rank));
  api.Check(api->GetSymbolicDimensions(tensor, symbols.data(), rank));
  info.shape.emplace();
  for (size_t axis = 0; axis < rank; ++axis)
    info.shape->push_back({lengths[axis] >= 0 ? std::optional(lengths[axis]) : std::nullopt, symbols[axis]});
}

void DescribeType(Api api, const OrtTypeInfo* type, ValueInfo& info) {
  const auto describe_content = [&](auto function, const auto* container) {
    const Owned<OrtTypeInfo> content(api.Get<OrtTypeInfo*>(function, container), api->ReleaseTypeInfo);
    DescribeType(api, content.get(), info);
  };
  const auto kind = api.Get<ONNXType>(&OrtApi::GetOnnxTypeFromTypeInfo, type);
  const bool is_in_map = info.key_type != kUndefinedType;
  if (kind == ONNX_TYPE_TENSOR) return DescribeTensor(api, type, info);
  if (kind == ONNX_TYPE_OPTIONAL && !info.is_sequence && !is_in_map) {
    info.is_optional = true;
    return describe_content(
        &OrtApi::GetOptionalContainedTypeInfo,
        api.Get<const OrtOptionalTypeInfo*>(&OrtApi::CastTypeInfoToOptionalTypeInfo, type));
  }
  if (kind == ONNX_TYPE_SEQUENCE && !info.is_sequence && !is_in_map) {
    info.is_sequence = true;
    return describe_content(
        &OrtApi::GetSequenceElementType,
        api.Get<const OrtSequenceTypeInfo*>(&OrtApi::CastTypeInfoToSequenceTypeInfo, type));
  }
  if (kind != ONNX_TYPE_MAP || is_in_map) Fail("it is no dense tensor, map, sequence of those or optional");
  const auto* map = api.Get<const OrtMapTypeInfo*>(&OrtApi::CastTypeInfoToMapTypeInfo, type);
  info.key_type = api.Get<ONNXTensorElementDataType>(&OrtApi::GetMapKeyType, map);
  describe_content(&OrtApi::GetMapValueType, map);
}

}  // namespace

HostNodes HostGraphReader::Nodes(const OrtGraph* graph) const {
  return ListOf<OrtNode>(api_, graph, &OrtApi::Graph_GetNumNodes, &OrtApi::Graph_GetNodes);
}

HostValues HostGraphReader::Inputs(const OrtGraph* graph) const {
  return ListOf<OrtValueInfo>(api_, graph, &OrtApi::Graph_GetNumInputs, &OrtApi::Graph_GetInputs);
}

HostValues HostGraphReader::Outputs(const OrtGraph* graph) const {
  return ListOf<OrtValueInfo>(api_, graph, &OrtApi::Graph_GetNumOutputs, &OrtApi::Graph_GetOutputs);
}

std::map<std::string, int64_t> HostGraphReader::Opsets(const OrtGraph* graph) const {
  const auto count = api_.Get<size_t>(&OrtApi::Graph_GetNumOperatorSets, graph);
  std::vector<const char*> domains(count);
  std::vector<int64_t> versions(count);
  api_.Check(api_->Graph_GetOperatorSets(graph, domains.data(), versions.data(), count));
  std::map<std::string, int64_t> opsets;
  for (size_t index = 0; index < count; ++index) opsets[CanonicalDomain(domains[index])] = versions[index];
  return opsets;
}

HostValues HostGraphReader::Inputs(const OrtNode* node) const {
  return ListOf<OrtValueInfo>(api_, node, &OrtApi::Node_GetNumInputs, &OrtApi::Node_GetInputs);
}

HostValues HostGraphReader::Outputs(const OrtNode* node) const {
  return ListOf<OrtValueInfo>(api_, node, &OrtApi::Node_GetNumOutputs, &OrtApi::Node_GetOutputs);
}

HostValues HostGraphReader::Captures(const OrtNode* node) const {
  return ListOf<OrtValueInfo>(api_, node, &OrtApi::Node_GetNumImplicitInputs,
                              &OrtApi::Node_GetImplicitInputs);
}

HostValues HostGraphReader::Reads(const OrtNode* node) const {
  HostValues values = Captures(node);
  std::ranges::copy(Inputs(node), std::back_inserter(values));
  std::erase(values, nullptr);
  return values;
}

std::vector<std::pair<const char*, const OrtGraph*>> HostGraphReader::Subgraphs(const OrtNode* node) const {
  const auto count = api_.Get<size_t>(&OrtApi::Node_GetNumSubgraphs, node);
  std::vector<const OrtGraph*> graphs(count);
  std::vector<const char*> names(count);
  if (count > 0) api_.Check(api_->Node_GetSubgraphs(node, graphs.data(), count, names.data()));
  std::vector<std::pair<const char*, const OrtGraph*>> named(count);
  for (size_t index = 0; index < count; ++index) named[index] = {names[index], graphs[index]};
  return named;
}

std::string HostGraphReader::Name(const OrtValueInfo* value) const {
  return value != nullptr ? api_.Get<const char*>(&OrtApi::GetValueInfoName, value) : "";
}

bool HostGraphReader::IsConstant(const OrtValueInfo* value) const {
  return api_.Get<bool>(&OrtApi::ValueInfo_IsConstantInitializer, value);
}

ValueInfo HostGraphReader::Describe(const OrtValueInfo* value) const {
  ValueInfo info{Name(value)};
  const OrtTypeInfo* type = nullptr;
  if (api_.Succeeded(api_->GetValueInfoTypeInfo(value, &type)) && type != nullptr)
    WithPlace("value '" + info.name + "'", [&] { DescribeType(api_, type, info); });
  return info;
}

Node HostGraphReader::Outline(const OrtNode* node) const {
  Node outline{api_.Get<const char*>(&OrtApi::Node_GetOperatorType, node),
               CanonicalDomain(api_.Get<const char*>(&OrtApi::Node_GetDomain, node)),
               api_.Get<const char*>(&OrtApi::Node_GetName, node)};
  for (const OrtValueInfo* input : Inputs(node)) outline.inputs.push_back(Name(input));
  for (const OrtValueInfo* output : Outputs(node)) outline.outputs.push_back(Name(output));
  return outline;
}

Attribute HostGraphReader::ReadAttribute(const OrtOpAttr* attribute, OrtOpAttrType type) const {
  switch (type) {
    case ORT_OP_ATTR_INT:
      return ReadNumber<int64_t>(api_, attribute, type);
    case ORT_OP_ATTR_FLOAT:
      return ReadNumber<float>(api_, attribute, type);
    case ORT_OP_ATTR_INTS:
      return ReadElements<int64_t>(api_, attribute, type);
    case ORT_OP_ATTR_FLOATS:
      return ReadElements<float>(api_, attribute, type);
    case ORT_OP_ATTR_STRING: {
      const std::vector<char> letters = ReadElements<char>(api_, attribute, type);
      return std::string(letters.begin(), letters.end());
    }
    case ORT_OP_ATTR_STRINGS:
      return SplitAtNulls(ReadElements<char>(api_, attribute, type));
    case ORT_OP_ATTR_TENSOR: {
      const Owned<OrtValue> tensor(
          api_.Get<OrtValue*>(&OrtApi::OpAttr_GetTensorAttributeAsOrtValue, attribute), api_->ReleaseValue);
      return CopyTensor(api_, tensor.get());
    }
    default:
      return {};
  }
}

Attributes HostGraphReader::Attributes(const OrtNode* node) const {
  runtime::Attributes attributes;
  for (const OrtOpAttr* attribute :
       ListOf<OrtOpAttr>(api_, node, &OrtApi::Node_GetNumAttributes, &OrtApi::Node_GetAttributes)) {
    const std::string name = api_.Get<const char*>(&OrtApi::OpAttr_GetName, attribute);
    WithPlace("attribute '" + name + "'", [&] {
      const auto type = api_.Get<OrtOpAttrType>(&OrtApi::OpAttr_GetType, attribute);
      if (type != ORT_OP_ATTR_GRAPH) attributes.emplace(name, ReadAttribute(attribute, type));
    });
  }
  return attributes;
}

Tensor HostGraphReader::CopyInitializer(const OrtValueInfo* value) const {
  return WithPlace("initializer '" + Name(value) + "'", [&] {
    const auto* content = api_.Get<const OrtValue*>(&OrtApi::ValueInfo_GetInitializerValue, value);
    if (content == nullptr) Fail("ONNX Runtime gives no value for it");
    return CopyTensor(api_, content);
  });
}

Node HostGraphReader::ImportNode(const OrtNode* node) const {
  Node imported = Outline(node);
  WithPlace(NodeText(imported), [&] {
    imported.attributes = Attributes(node);
    for (const auto& [name, subgraph] : Subgraphs(node))
      imported.attributes[name] = std::make_shared<const Graph>(ImportSubgraph(subgraph));
  });
  return imported;
}

Graph HostGraphReader::ImportSubgraph(const OrtGraph* graph) const {
  // The host merges the shapes of one iteration into these, and a carried value may outgrow them.
  const auto without_shape = [this](const OrtValueInfo* value) {
    ValueInfo info = Describe(value);
    info.shape.reset();
    return info;
  };
  Graph imported;
  std::ranges::transform(Inputs(graph), std::back_inserter(imported.inputs), without_shape);
  for (const OrtValueInfo* output : Outputs(graph)) imported.outputs.push_back(Describe(output));
  for (const OrtValueInfo* value :
       ListOf<OrtValueInfo>(api_, graph, &OrtApi::Graph_GetNumInitializers, &OrtApi::Graph_GetInitializers)) {
    if (!api_.Get<bool>(&OrtApi::ValueInfo_IsFromOuterScope, value))
      imported.initializers.emplace(Name(value), CopyInitializer(value));
  }
  for (const OrtNode* node : Nodes(graph)) imported.nodes.push_back(ImportNode(node));
  return imported;
}

Model HostGraphReader::ImportGroup(const OrtGraph* group, const OrtNode* fused) const {
  Model model{Opsets(group), {}};
  Graph& graph = model.graph;
  std::set<std::string> defined;
  for (const OrtValueInfo* input : Inputs(fused))
    defined.insert(graph.inputs.emplace_back(Describe(input)).name);
  for (const OrtValueInfo* output : Outputs(fused)) graph.outputs.push_back(Describe(output));
  for (const OrtNode* node : Nodes(group)) {
    for (const OrtValueInfo* value : Reads(node)) {
      if (defined.insert(Name(value)).second) graph.initializers.emplace(Name(value), CopyInitializer(value));
    }
    const Node& imported = graph.nodes.emplace_back(ImportNode(node));
    defined.insert(imported.outputs.begin(), imported.outputs.end());
  }
  return model;
}

}  // namespace opweave::ort
