#include "opweave/model/model.h"

#include <fcntl.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl.h>

#include <climits>
#include <utility>

#include "opweave/base/error.h"
#include "opweave/base/memory_budget.h"
#include "opweave/model/tensor_decoder.h"
#include "opweave/platform/files.h"

namespace opweave::runtime {
namespace {

// The codes of AttributeProto.AttributeType.
enum WireAttributeType {
  kFloat = 1,
  kInt = 2,
  kText = 3,
  kTensor = 4,
  kGraph = 5,
  kFloats = 6,
  kInts = 7,
  kTexts = 8,
  kSparseTensor = 11
};

/// Tells whether it was depth that stopped the parser, from what it had read by then.
void RequireNesting(const wire::Graph& graph, size_t limit) {
  const wire::Graph* last = &graph;
  for (size_t depth = 0; !last->node().empty() && !last->node().rbegin()->attribute().empty(); ++depth) {
    if (depth > limit) Fail("subgraphs are nested over the limit of ", limit, " levels");
    last = &last->node().rbegin()->attribute().rbegin()->g();
  }
}

/// `start` is the first of the `size` bytes in `stream`.
template <class Message>
Message Parse(google::protobuf::io::ZeroCopyInputStream& stream, std::string_view start, uint64_t size,
              const char* what, size_t nesting) {
  // A graph, a node and an attribute for each level, and then the type of a value.
  constexpr size_t kMessagesPerLevel = 3;
  constexpr size_t kOtherMessages = 16;
  if (start.starts_with("version https://git-lfs"))
    Fail("this is a Git LFS pointer, not ", what, "; run git lfs pull");
  if (size > INT_MAX) Fail("protobuf cannot read more than 2 GiB; save the weights as external data");
  google::protobuf::io::CodedInputStream input(&stream);
  input.SetRecursionLimit(static_cast<int>(kMessagesPerLevel * nesting + kOtherMessages));
  Message message;
  if (message.ParseFromCodedStream(&input) && input.ConsumedEntireMessage()) return message;
  if constexpr (std::is_same_v<Message, wire::Model>) RequireNesting(message.graph(), nesting);
  Fail("this is not ", what, ", or it is truncated or damaged");
}

/// As a stream, so that the weights are never in memory twice.
template <class Message>
Message Parse(const platform::File& file, const char* what, size_t nesting) {
  std::string start(std::min<uint64_t>(file.size(), 32), '\0');
  file.ReadAt(0, std::as_writable_bytes(std::span(start)));
  google::protobuf::io::FileInputStream stream(file.descriptor());
  return Parse<Message>(stream, start, file.size(), what, nesting);
}

Graph ReadGraph(wire::Graph& source, const DataFolder& folder);

Attribute ReadAttribute(wire::Attribute& attribute, const DataFolder& folder) {
  switch (attribute.type()) {
    case kFloat:
      return attribute.f();
    case kInt:
      return attribute.i();
    case kText:
      return attribute.s();
    case kTensor:
      return DecodeTensor(*attribute.mutable_t(), folder);
    case kSparseTensor:
      return DecodeSparseTensor(*attribute.mutable_sparse_tensor(), folder);
    case kGraph:
      return std::make_shared<const Graph>(ReadGraph(*attribute.mutable_g(), folder));
    case kFloats:
      return std::vector<float>(attribute.floats().begin(), attribute.floats().end());
    case kInts:
      return std::vector<int64_t>(attribute.ints().begin(), attribute.ints().end());
    case kTexts:
      return std::vector<std::string>(attribute.strings().begin(), attribute.strings().end());
    default:
      return {};
  }
}

Node ReadNode(wire::Node& source, const DataFolder& folder) {
  Node node{source.op_type(),
            CanonicalDomain(source.domain()),
            source.name(),
            {source.input().begin(), source.input().end()},
            {source.output().begin(), source.output().end()}};
  node.overload = source.overload();
  for (wire::Attribute& attribute : *source.mutable_attribute()) {
    WithPlace(NodeText(node) + ": attribute '" + attribute.name() + "'", [&] {
      if (node.attributes.contains(attribute.name()) || node.attribute_references.contains(attribute.name()))
        Fail("given twice");
      if (attribute.ref_attr_name().empty()) {
        node.attributes.emplace(attribute.name(), ReadAttribute(attribute, folder));
      } else {
        node.attribute_references.emplace(attribute.name(), attribute.ref_attr_name());
      }
    });
  }
  return node;
}

ValueInfo ReadValueInfo(const wire::Value& value, const char* role) {
  ValueInfo info{.name = value.name(), .is_optional = value.type().has_optional_type()};
  const wire::Type& content = info.is_optional ? value.type().optional_type().elem_type() : value.type();
  info.is_sequence = content.has_sequence_type();
  const wire::Type& type = info.is_sequence ? content.sequence_type().elem_type() : content;
  if (type.has_sequence_type() || type.has_map_type() || type.has_sparse_tensor_type() ||
      type.has_optional_type()) {
    Fail(role, " '", value.name(),
         "' is not a dense tensor, a sequence of those or an optional, which is all that is supported");
  }
  info.element_type = type.tensor_type().elem_type();
  if (info.element_type != kUndefinedType && ElementSize(info.element_type) == 0) {
    WithPlace(Concat(role, " '", value.name(), "'"), [&] { FailUnsupportedType(info.element_type); });
  }
  if (!type.tensor_type().has_shape()) return info;
  info.shape.emplace();
  for (const wire::Dimension& dim : type.tensor_type().shape().dim()) {
    // Some exporters write -1 for a free dimension.
    const bool fixed = dim.has_dim_value() && dim.dim_value() >= 0;
    info.shape->push_back({fixed ? std::optional(dim.dim_value()) : std::nullopt, dim.dim_param()});
  }
  return info;
}

Graph ReadGraph(wire::Graph& source, const DataFolder& folder) {
  Graph graph;
  for (const wire::Value& input : source.input()) graph.inputs.push_back(ReadValueInfo(input, "input"));
  for (const wire::Value& output : source.output()) graph.outputs.push_back(ReadValueInfo(output, "output"));
  const auto add_initializer = [&graph](const std::string& name, const auto& decode) {
    WithPlace(Concat("initializer '", name, "'"), [&] {
      if (!graph.initializers.emplace(name, decode()).second) Fail("defined twice");
    });
  };
  for (wire::Tensor& tensor : *source.mutable_initializer()) {
    add_initializer(tensor.name(), [&] { return DecodeTensor(tensor, folder); });
  }
  for (wire::SparseTensor& sparse : *source.mutable_sparse_initializer()) {
    add_initializer(sparse.values().name(), [&] { return DecodeSparseTensor(sparse, folder); });
  }
  for (wire::Node& node : *source.mutable_node()) graph.nodes.push_back(ReadNode(node, folder));
  return graph;
}

std::map<std::string, int64_t> ReadOpsets(const auto& imports) {
  std::map<std::string, int64_t> opsets;
  for (const wire::OpsetImport& opset : imports) {
    const auto [entry, added] = opsets.emplace(CanonicalDomain(opset.domain()), opset.version());
    // ONNX binds a node to the highest version that its domain is imported at.
    entry->second = std::max(entry->second, opset.version());
  }
  return opsets;
}

Function ReadFunction(wire::Function& source, const DataFolder& folder) {
  Function function{CanonicalDomain(source.domain()),
                    source.name(),
                    source.overload(),
                    {source.input().begin(), source.input().end()},
                    {source.output().begin(), source.output().end()},
                    {},
                    {},
                    ReadOpsets(source.opset_import())};
  WithPlace("function '" + function.name + "'", [&] {
    for (wire::Attribute& attribute : *source.mutable_attribute_proto())
      function.defaults.emplace(attribute.name(), ReadAttribute(attribute, folder));
    for (wire::Node& node : *source.mutable_node()) function.nodes.push_back(ReadNode(node, folder));
  });
  return function;
}

Model ReadModel(wire::Model source, const DataFolder& folder, const Limits& limits) {
  const MemoryBudget budget(limits.memory_bytes);
  if (!source.has_graph()) Fail("this is not an ONNX model: it has no graph");
  Model model{ReadOpsets(source.opset_import()), ReadGraph(*source.mutable_graph(), folder)};
  for (wire::Function& function : *source.mutable_functions())
    model.functions.push_back(ReadFunction(function, folder));
  return model;
}

}  // namespace

std::vector<std::pair<std::string, const Graph*>> SubgraphsOf(const Node& node) {
  std::vector<std::pair<std::string, const Graph*>> subgraphs;
  for (const auto& [name, value] : node.attributes) {
    const auto* graph = std::get_if<std::shared_ptr<const Graph>>(&value);
    if (graph != nullptr && *graph != nullptr) subgraphs.emplace_back(name, graph->get());
  }
  return subgraphs;
}

Model ParseModel(std::string_view bytes, const std::optional<std::filesystem::path>& folder,
                 const Limits& limits) {
  limits.Validate();
  google::protobuf::io::ArrayInputStream stream(bytes.data(),
                                                static_cast<int>(std::min<size_t>(bytes.size(), INT_MAX)));
  return ReadModel(Parse<wire::Model>(stream, bytes, bytes.size(), "an ONNX model", limits.nesting), folder,
                   limits);
}

Model LoadModel(const std::filesystem::path& path, const Limits& limits) {
  limits.Validate();
  const platform::File file(path, O_RDONLY);
  return WithPlace(path.string(), [&] {
    return ReadModel(Parse<wire::Model>(file, "an ONNX model", limits.nesting),
                     std::filesystem::absolute(path).parent_path(), limits);
  });
}

std::pair<std::string, Tensor> LoadNamedTensor(const std::filesystem::path& path) {
  const platform::File file(path, O_RDONLY);
  return WithPlace(path.string(), [&] {
    auto source = Parse<wire::Tensor>(file, "an ONNX tensor", 0);
    return std::pair(source.name(), DecodeTensor(source, std::filesystem::absolute(path).parent_path()));
  });
}

}  // namespace opweave::runtime
