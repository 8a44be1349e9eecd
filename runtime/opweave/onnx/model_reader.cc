#include "opweave/onnx/model_reader.h"

#include <algorithm>
#include <set>
#include <utility>

#include "opweave/base/error.h"
#include "opweave/memory/memory_budget.h"
#include "opweave/onnx/wire_fields.h"

namespace opweave::runtime {
namespace {

using fields::AttributeType;
using Names = std::set<std::string>;

/// Not an Error, to whose message every level of nesting would add its place.
struct TooDeep : std::exception {};

ValueInfo ReadValueInfo(const WireMessage& value, const char* role) {
  using namespace fields::type;
  WireMessage type = value.Child(fields::value::kType);
  ValueInfo info{.name = value.Text(fields::value::kName), .is_optional = type.Has(kOptional)};
  if (info.is_optional) type = type.Child(kOptional).Child(fields::container::kContent);
  info.is_sequence = type.Has(kSequence);
  if (info.is_sequence) type = type.Child(kSequence).Child(fields::container::kContent);
  if (type.Has(kMap)) {
    info.key_type = type.Child(kMap).Code(fields::map_type::kKeyType);
    if (info.key_type != kInt64 && info.key_type != kString)
      Fail(role, " '", info.name, "' has keys of ", ElementTypeName(info.key_type),
           ", not of int64 or strings");
    type = type.Child(kMap).Child(fields::map_type::kValueType);
  }
  if (type.Has(kSequence) || type.Has(kMap) || type.Has(kSparseTensor) || type.Has(kOptional)) {
    Fail(
        role, " '", info.name,
        "' is not a dense tensor, a map, a sequence of those or an optional, which is all that is supported");
  }
  const WireMessage tensor = type.Child(kTensor);
  info.element_type = tensor.Code(fields::tensor_type::kElementType);
  if (info.element_type != kUndefinedType && ElementSize(info.element_type) == 0)
    WithPlace(Concat(role, " '", info.name, "'"), [&] { FailUnsupportedType(info.element_type); });
  if (!tensor.Has(fields::tensor_type::kShape)) return info;
  info.shape.emplace();
  for (const WireMessage& dim :
       tensor.Child(fields::tensor_type::kShape).Children(fields::shape::kDimension)) {
    // Some exporters write -1 for a free dimension.
    const int64_t size = dim.Integer(fields::dimension::kValue).value_or(-1);
    info.shape->push_back(
        {size >= 0 ? std::optional(size) : std::nullopt, dim.Text(fields::dimension::kSymbol)});
  }
  return info;
}

std::map<std::string, int64_t> ReadOpsets(const std::vector<WireMessage>& imports) {
  std::map<std::string, int64_t> opsets;
  for (const WireMessage& opset : imports) {
    const int64_t version = opset.Integer(fields::opset::kVersion).value_or(0);
    const auto [entry, added] = opsets.emplace(CanonicalDomain(opset.Text(fields::opset::kDomain)), version);
    // ONNX binds a node to the highest version that its domain is imported at.
    entry->second = std::max(entry->second, version);
  }
  return opsets;
}

Metadata ReadMetadata(const WireMessage& model) {
  using namespace fields::model;
  const WireMessage graph = model.Child(kGraph);
  Metadata metadata{model.Text(kProducer),
                    model.Text(kDomain),
                    model.Text(kDescription),
                    graph.Text(fields::graph::kName),
                    graph.Text(fields::graph::kDescription),
                    model.Integer(kVersion).value_or(0),
                    {}};
  for (const WireMessage& property : model.Children(kProperties))
    metadata.properties[property.Text(fields::setting::kKey)] = property.Text(fields::setting::kValue);
  return metadata;
}

void AddNamesRead(const Graph& graph, Names& names) {
  for (const ValueInfo& output : graph.outputs) names.insert(output.name);
  for (const Node& node : graph.nodes) {
    names.insert(node.inputs.begin(), node.inputs.end());
    for (const auto& [name, subgraph] : SubgraphsOf(node)) AddNamesRead(*subgraph, names);
  }
}

class ModelReader {
 public:
  ModelReader(const TensorStorage& storage, size_t nesting) : storage_(storage), nesting_(nesting) {}

  Model Read(const WireMessage& source) && {
    using namespace fields::model;
    if (!source.Has(kGraph)) Fail("this is not an ONNX model: it has no graph");
    Model model{ReadOpsets(source.Children(kOpsetImport)), ReadGraph(source.Child(kGraph), 0)};
    for (const WireMessage& function : source.Children(kFunctions))
      model.functions.push_back(ReadFunction(function));
    model.warnings = std::move(warnings_);
    model.sparse_zero_bytes = sparse_zero_bytes_;
    model.metadata = ReadMetadata(source);
    return model;
  }

 private:
  Tensor ReadSparse(const WireMessage& source) {
    auto [dense, zero_bytes] = DecodeSparseTensor(source, storage_);
    sparse_zero_bytes_ += zero_bytes;
    return std::move(dense);
  }

  Attribute ReadAttribute(const WireMessage& source, size_t depth) {
    using namespace fields::attribute;
    switch (static_cast<AttributeType>(source.Code(kType))) {
      case AttributeType::kFloat:
        return source.Float(kFloat);
      case AttributeType::kInt:
        return source.Integer(kInt).value_or(0);
      case AttributeType::kText:
        return source.Text(kText);
      case AttributeType::kTensor:
        return DecodeTensor(source.Child(kTensor), storage_);
      case AttributeType::kSparseTensor:
        return ReadSparse(source.Child(kSparseTensor));
      case AttributeType::kGraph:
        return std::make_shared<const Graph>(ReadGraph(source.Child(kGraph), depth + 1));
      case AttributeType::kFloats:
        return source.Numbers<float>(kFloats);
      case AttributeType::kInts:
        return source.Numbers<int64_t>(kInts);
      case AttributeType::kTexts:
        return source.Texts(kTexts);
      case AttributeType::kUndefined:
        break;
    }
    return {};
  }

  Node ReadNode(const WireMessage& source, size_t depth) {
    using namespace fields::node;
    Node node{source.Text(kOpType), CanonicalDomain(source.Text(kDomain)), source.Text(kName),
              source.Texts(kInput), source.Texts(kOutput)};
    node.overload = source.Text(kOverload);
    for (const WireMessage& attribute : source.Children(kAttribute)) {
      const std::string name = attribute.Text(fields::attribute::kName);
      WithPlace(NodeText(node) + ": attribute '" + name + "'", [&] {
        if (node.attributes.contains(name) || node.attribute_references.contains(name)) Fail("given twice");
        if (const std::string reference = attribute.Text(fields::attribute::kReference); !reference.empty()) {
          node.attribute_references.emplace(name, reference);
        } else {
          node.attributes.emplace(name, ReadAttribute(attribute, depth));
        }
      });
    }
    return node;
  }

  /// Skips the initializers of an unsupported type that nothing reads, and returns their names.
  Names ReadInitializers(const WireMessage& source, Graph& graph) {
    std::optional<Names> read;
    Names left_out;
    const auto add = [&](const WireMessage& values, const auto& decode) {
      const std::string name = values.Text(fields::tensor::kName);
      if (ElementSize(values.Code(fields::tensor::kDataType)) == 0) {
        if (!read) AddNamesRead(graph, read.emplace());
        if (!read->contains(name)) return void(left_out.insert(name));
      }
      const Tensor tensor = WithPlace("initializer '" + name + "'", decode);
      const auto [entry, is_new] = graph.initializers.emplace(name, tensor);
      if (is_new || IdenticalTensors(entry->second, tensor)) return;
      entry->second = tensor;
      warnings_.push_back("initializer '" + name +
                          "' is given twice, with different values; the last is used");
    };
    const auto sparse_tensors = source.Children(fields::graph::kSparseInitializer);
    for (const WireMessage& tensor : source.Children(fields::graph::kInitializer))
      add(tensor, [&] { return DecodeTensor(tensor, storage_); });
    for (const WireMessage& sparse : sparse_tensors)
      add(sparse.Child(fields::sparse::kValues), [&] { return ReadSparse(sparse); });
    return left_out;
  }

  Graph ReadGraph(const WireMessage& source, size_t depth) {
    using namespace fields::graph;
    if (depth > nesting_) throw TooDeep();
    Graph graph;
    for (const WireMessage& output : source.Children(kOutput))
      graph.outputs.push_back(ReadValueInfo(output, "output"));
    for (const WireMessage& node : source.Children(kNode)) graph.nodes.push_back(ReadNode(node, depth));
    // Finding a field touches pages all over a mapped file, so do it before the weights take up memory too.
    const auto inputs = source.Children(kInput);
    const Names left_out = ReadInitializers(source, graph);
    for (const WireMessage& input : inputs) {
      if (!left_out.contains(input.Text(fields::value::kName)))
        graph.inputs.push_back(ReadValueInfo(input, "input"));
    }
    return graph;
  }

  Function ReadFunction(const WireMessage& source) {
    using namespace fields::function;
    Function function{CanonicalDomain(source.Text(kDomain)),
                      source.Text(kName),
                      source.Text(kOverload),
                      source.Texts(kInput),
                      source.Texts(kOutput),
                      {},
                      {},
                      ReadOpsets(source.Children(kOpsetImport))};
    WithPlace("function '" + function.name + "'", [&] {
      for (const WireMessage& attribute : source.Children(kDefault))
        function.defaults.emplace(attribute.Text(fields::attribute::kName), ReadAttribute(attribute, 0));
      for (const WireMessage& node : source.Children(kNode)) function.nodes.push_back(ReadNode(node, 0));
    });
    return function;
  }

  const TensorStorage& storage_;
  size_t nesting_;
  std::vector<std::string> warnings_;
  uint64_t sparse_zero_bytes_ = 0;
};

}  // namespace

Model ReadModel(const WireMessage& source, const TensorStorage& storage, const Limits& limits) {
  const MemoryBudget budget(limits.memory_bytes);
  try {
    return ModelReader(storage, limits.nesting).Read(source);
  } catch (const TooDeep&) {
    Fail("subgraphs are nested over the limit of ", limits.nesting, " levels");
  }
}

}  // namespace opweave::runtime
