#include "opweave/graph/onnx_writer.h"

#include <climits>
#include <protozero/pbf_writer.hpp>

#include "opweave/base/error.h"
#include "opweave/base/narrow_types.h"
#include "opweave/graph/export.h"
#include "opweave/onnx/wire_fields.h"

namespace opweave::graph {
namespace {

namespace fields = runtime::fields;
using protozero::pbf_writer;

constexpr const char* kFunctionDomain = "ai.opweave.other_opsets";

/// Unlike a nested pbf_writer, it keeps a message that is empty.
template <class Write>
void AddMessage(pbf_writer& parent, uint32_t field, const Write& write) {
  std::string bytes;
  pbf_writer message(bytes);
  write(message);
  if (bytes.size() > INT_MAX) Fail("the model is over 2 GiB, which one ONNX file cannot hold");
  parent.add_message(field, bytes);
}

void AddTensor(pbf_writer& parent, uint32_t field, const std::string& name, const Tensor& given) {
  using namespace fields::tensor;
  const Tensor tensor = given.is_dense() ? given : given.Clone();
  if (tensor.size_bytes() > INT_MAX) Fail("'", name, "' is over 2 GiB, which one ONNX file cannot hold");
  AddMessage(parent, field, [&](pbf_writer& message) {
    for (const int64_t length : tensor.shape()) message.add_int64(kDims, length);
    message.add_int32(kDataType, tensor.element_type());
    message.add_string(kName, name);
    if (tensor.element_type() == runtime::kString) {
      for (const std::string& text : tensor.values<std::string>()) message.add_string(kStringData, text);
    } else if (const int bits = runtime::InfoOf(tensor.element_type()).bits; bits < 8) {
      std::string packed(runtime::PackedBytes(tensor.element_type(), tensor.size()), 0);
      runtime::PackBits({runtime::HostView(tensor).as<uint8_t>(), tensor.size_bytes()}, bits,
                        reinterpret_cast<uint8_t*>(packed.data()));
      message.add_bytes(kRawData, packed);
    } else if (tensor.size() > 0) {
      message.add_bytes(kRawData, static_cast<const char*>(runtime::HostView(tensor).data),
                        tensor.size_bytes());
    }
  });
}

void AddOpset(pbf_writer& parent, uint32_t field, const std::string& domain, int64_t version) {
  AddMessage(parent, field, [&](pbf_writer& message) {
    message.add_string(fields::opset::kDomain, domain);
    message.add_int64(fields::opset::kVersion, version);
  });
}

void WriteType(pbf_writer& type, runtime::ValueInfo info) {
  using namespace fields::type;
  if (info.is_optional || info.is_sequence) {
    const uint32_t field = info.is_optional ? kOptional : kSequence;
    (info.is_optional ? info.is_optional : info.is_sequence) = false;
    return AddMessage(type, field, [&](pbf_writer& container) {
      AddMessage(container, fields::container::kContent,
                 [&](pbf_writer& content) { WriteType(content, info); });
    });
  }
  if (info.key_type != runtime::kUndefinedType) {
    return AddMessage(type, kMap, [&](pbf_writer& map) {
      map.add_int32(fields::map_type::kKeyType, std::exchange(info.key_type, runtime::kUndefinedType));
      AddMessage(map, fields::map_type::kValueType, [&](pbf_writer& content) { WriteType(content, info); });
    });
  }
  AddMessage(type, kTensor, [&](pbf_writer& tensor) {
    tensor.add_int32(fields::tensor_type::kElementType, info.element_type);
    if (!info.shape) return;
    AddMessage(tensor, fields::tensor_type::kShape, [&](pbf_writer& shape) {
      for (const runtime::Dimension& dim : *info.shape) {
        AddMessage(shape, fields::shape::kDimension, [&](pbf_writer& length) {
          if (dim.size) length.add_int64(fields::dimension::kValue, *dim.size);
          if (!dim.size && !dim.symbol.empty()) length.add_string(fields::dimension::kSymbol, dim.symbol);
        });
      }
    });
  });
}

void AddValueInfo(pbf_writer& parent, uint32_t field, const runtime::ValueInfo& info) {
  AddMessage(parent, field, [&](pbf_writer& message) {
    message.add_string(fields::value::kName, info.name);
    if (info.element_type != runtime::kUndefinedType || info.is_sequence || info.is_optional || info.shape)
      AddMessage(message, fields::value::kType, [&](pbf_writer& type) { WriteType(type, info); });
  });
}

/// Returns its AttributeType.
template <class T>
fields::AttributeType WriteAttributeValue(pbf_writer& message, const T& value) {
  using namespace fields::attribute;
  using Type = fields::AttributeType;
  if constexpr (std::is_same_v<T, float>) {
    return message.add_float(kFloat, value), Type::kFloat;
  } else if constexpr (std::is_same_v<T, int64_t>) {
    return message.add_int64(kInt, value), Type::kInt;
  } else if constexpr (std::is_same_v<T, std::string>) {
    return message.add_string(kText, value), Type::kText;
  } else if constexpr (std::is_same_v<T, Tensor>) {
    return AddTensor(message, kTensor, "", value), Type::kTensor;
  } else if constexpr (std::is_same_v<T, std::vector<float>>) {
    return message.add_packed_float(kFloats, value.begin(), value.end()), Type::kFloats;
  } else if constexpr (std::is_same_v<T, std::vector<int64_t>>) {
    return message.add_packed_int64(kInts, value.begin(), value.end()), Type::kInts;
  } else if constexpr (std::is_same_v<T, std::vector<std::string>>) {
    for (const std::string& text : value) message.add_string(kTexts, text);
    return Type::kTexts;
  } else {
    return Type::kUndefined;
  }
}

class ModelWriter {
 public:
  ModelWriter(const Editor& editor, std::map<std::string, int64_t> opsets)
      : editor_(editor), opsets_(std::move(opsets)) {}

  std::string Write() && {
    using namespace fields::model;
    constexpr int64_t kFirstWithOverloads = 10;
    model_.add_int64(kIrVersion, kFirstWithOverloads);
    model_.add_string(kProducer, "opweave");
    AddMessage(model_, kGraph, [&](pbf_writer& message) { WriteGraph(message, editor_.main()); });
    for (const auto& [domain, version] : opsets_) AddOpset(model_, kOpsetImport, domain, version);
    return std::move(bytes_);
  }

 private:
  /// What is known, or else what was declared.
  runtime::ValueInfo Described(const Value& value, runtime::ValueInfo info = {}) const {
    info.name = value.name;
    if (value.facts.element_type != runtime::kUndefinedType) info.element_type = value.facts.element_type;
    if (!value.facts.shape) return info;
    info.shape.emplace();
    for (const int64_t length : *value.facts.shape)
      info.shape->push_back(ops::IsKnown(length) ? runtime::Dimension{length}
                                                 : runtime::Dimension{{}, editor_.symbols().Text(length)});
    return info;
  }

  void WriteGraph(pbf_writer& message, const Graph& graph) {
    using namespace fields::graph;
    const bool is_main = &graph == &editor_.main();
    message.add_string(kName, is_main ? "main" : "body");
    for (const Node& node : graph.nodes) {
      if (!node.is_removed)
        AddMessage(message, kNode, [&](pbf_writer& target) { WriteNodeOrCall(target, node); });
    }
    for (const Port& input : graph.inputs)
      AddValueInfo(message, kInput, Described(*input.value, input.declared));
    for (const Port& output : graph.outputs)
      AddValueInfo(message, kOutput, Described(*output.value, output.declared));
    for (const Value& value : graph.values) {
      if (value.has_initializer()) AddTensor(message, kInitializer, value.name, value.initializer);
      if (value.producer != nullptr && !value.producer->is_removed && !value.is_output &&
          value.facts.element_type != runtime::kUndefinedType)
        AddValueInfo(message, kValueInfo, Described(value));
    }
  }

  /// Whether the node means the same in the model's opset.
  bool FitsOpset(const Node& node) {
    const int64_t opset = opsets_.emplace(node.source.domain, node.opset).first->second;
    if (opset == node.opset || node.spec() == nullptr || !node.bodies.empty()) return true;
    const runtime::DispatchEntry* entry =
        runtime::KernelDispatchTable().Find(node.source.domain, node.source.op_type, opset);
    const auto changes_between = [&](int64_t version) { return (opset < version) != (node.opset < version); };
    const runtime::OperatorRow& row = node.spec()->row();
    return entry != nullptr && entry->row == &row &&
           std::ranges::none_of(row.inputs, changes_between, &runtime::OperandRow::attribute_before);
  }

  void WriteNodeOrCall(pbf_writer& message, const Node& node) {
    using namespace fields::function;
    runtime::Node source = WithCurrentNames(node.source, node);
    if (FitsOpset(node)) return WriteNode(message, source, node);
    runtime::Node call{source.op_type, kFunctionDomain, source.name, source.inputs, source.outputs};
    call.overload = std::to_string(++functions_);
    opsets_[kFunctionDomain] = 1;
    AddMessage(model_, fields::model::kFunctions, [&](pbf_writer& function) {
      function.add_string(kName, call.op_type);
      function.add_string(kDomain, call.domain);
      function.add_string(kOverload, call.overload);
      AddOpset(function, kOpsetImport, source.domain, node.opset);
      for (const auto& [field, names] :
           {std::pair(kInput, &source.inputs), std::pair(kOutput, &source.outputs)}) {
        for (size_t index = 0; index < names->size(); ++index) {
          const std::string formal = Concat(field == kInput ? "input" : "output", index);
          function.add_string(field, formal);
          if (!(*names)[index].empty()) (*names)[index] = formal;
        }
      }
      AddMessage(function, kNode, [&](pbf_writer& body) { WriteNode(body, source, node); });
    });
    WriteNode(message, call, node);
  }

  void WriteNode(pbf_writer& message, const runtime::Node& source, const Node& node) {
    using namespace fields::node;
    for (const std::string& name : source.inputs) message.add_string(kInput, name);
    for (const std::string& name : source.outputs) message.add_string(kOutput, name);
    message.add_string(kName, source.name);
    message.add_string(kOpType, source.op_type);
    message.add_string(kDomain, source.domain);
    if (!source.overload.empty()) message.add_string(kOverload, source.overload);
    for (const auto& item : source.attributes) {
      if (runtime::IsPrivateAttribute(item.first)) continue;
      AddMessage(message, kAttribute, [&](pbf_writer& attribute) {
        attribute.add_string(fields::attribute::kName, item.first);
        auto type =
            std::visit([&](const auto& value) { return WriteAttributeValue(attribute, value); }, item.second);
        if (const Graph* body = node.Body(item.first)) {
          type = fields::AttributeType::kGraph;
          AddMessage(attribute, fields::attribute::kGraph,
                     [&](pbf_writer& inner) { WriteGraph(inner, *body); });
        }
        attribute.add_int32(fields::attribute::kType, static_cast<int32_t>(type));
      });
    }
  }

  const Editor& editor_;
  std::map<std::string, int64_t> opsets_;
  std::string bytes_;
  pbf_writer model_{bytes_};
  size_t functions_ = 0;
};

}  // namespace

std::string SerializeModel(const Editor& editor, const std::map<std::string, int64_t>& opsets) {
  return ModelWriter(editor, opsets).Write();
}

}  // namespace opweave::graph
