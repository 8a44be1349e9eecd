#include <algorithm>
#include <unordered_map>

#include "opweave/passes/rules.h"

namespace opweave::passes {
namespace {

/// The bytes that decide what a node computes.
class NodeKey {
 public:
  explicit NodeKey(const Node& node) {
    Add(reinterpret_cast<uintptr_t>(node.graph));
    Add(reinterpret_cast<uintptr_t>(&node.spec()->row()));
    Add(node.opset);
    Add(node.inputs.size());
    for (const Value* input : node.inputs) {
      const Tensor* constant = input != nullptr ? input->facts.constant() : nullptr;
      if (constant != nullptr && IsSmall(*constant)) {
        Add(*constant);
      } else {
        Add(std::array<uintptr_t, 2>{0, reinterpret_cast<uintptr_t>(input)});
      }
    }
    Add(node.outputs.size());
    for (const Value* output : node.outputs) Add(output != nullptr);
    for (const auto& [name, attribute] : node.source.attributes) {
      Add(name);
      Add(attribute.index());
      std::visit([this](const auto& value) { Add(value); }, attribute);
    }
  }

  /// Nothing if an attribute is too large to compare.
  std::optional<std::string> Finish() && {
    return is_whole_ ? std::optional(std::move(bytes_)) : std::nullopt;
  }

 private:
  static bool IsSmall(const Tensor& tensor) {
    return tensor.size_bytes() <= 256 && tensor.element_type() != runtime::kString && tensor.is_dense() &&
           tensor.device() == runtime::Device::kCpu;
  }

  template <class T>
  void Add(const T& value) {
    if constexpr (std::is_arithmetic_v<T>) {
      bytes_.append(reinterpret_cast<const char*>(&value), sizeof(value));
    } else if constexpr (std::ranges::range<T>) {
      Add(value.size());
      for (const auto& item : value) Add(item);
    } else if constexpr (std::is_same_v<T, Tensor>) {
      Add(SIZE_MAX);
      Add(value.element_type());
      Add(value.shape());
      is_whole_ = is_whole_ && IsSmall(value);
      if (is_whole_ && value.size() > 0)
        bytes_.append(static_cast<const char*>(value.data()), value.size_bytes());
    } else {
      is_whole_ = false;
    }
  }

  std::string bytes_;
  bool is_whole_ = true;
};

}  // namespace

/// f(x) = the f(x) that the same graph has computed before
Rule ShareCommonSubexpressions() {
  return [seen = std::unordered_map<std::string, Node*>()](Editor& editor, Node& node) mutable -> Verdict {
    if (!node.is_built_in || (node.routine() != nullptr && node.routine()->is_random)) return {};
    std::optional<std::string> key = NodeKey(node).Finish();
    if (!key) return {};
    Node*& first = seen[std::move(*key)];
    if (first == nullptr || first->is_removed) first = &node;
    if (first == &node || std::ranges::any_of(node.outputs, [](const Value* output) {
          return output != nullptr && output->is_output;
        }))
      return {};
    for (size_t output = 0; output < node.outputs.size(); ++output) {
      if (node.outputs[output] != nullptr) editor.Replace(*node.outputs[output], *first->outputs[output]);
    }
    return Changed("replaced by an equal node before it");
  };
}

}  // namespace opweave::passes
