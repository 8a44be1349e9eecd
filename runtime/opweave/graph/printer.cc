#include "opweave/graph/printer.h"

#include "opweave/base/convert.h"
#include "opweave/base/error.h"

namespace opweave::graph {
namespace {

constexpr int64_t kLongestShown = 6;

/// Names come from the model, and must not steer a terminal.
std::string Printable(std::string text) {
  std::ranges::replace_if(
      text, [](char letter) { return static_cast<unsigned char>(letter) < ' ' || letter == '\x7f'; }, '?');
  return text;
}

std::string ElementsText(const Tensor& tensor) {
  if (tensor.size() > kLongestShown || tensor.element_type() == runtime::kString ||
      runtime::IsNarrowType(tensor.element_type()) || !tensor.is_dense() ||
      tensor.device() != runtime::Device::kCpu)
    return {};
  std::vector<std::string> items;
  runtime::VisitElementType(tensor.element_type(), [&]<class T>(std::type_identity<T>) {
    if constexpr (!std::is_same_v<T, std::string>) {
      using Shown = std::conditional_t<std::is_integral_v<T>,
                                       std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>, double>;
      for (const auto element : std::span(tensor.view().as<runtime::StoredAs<T>>(), tensor.size()))
        items.push_back(Concat(scalar::Convert<Shown>(element)));
    }
  });
  return std::string(tensor.shape().size(), '[') + Join(items, std::identity()) +
         std::string(tensor.shape().size(), ']');
}

std::string AttributeText(const runtime::Attribute& attribute) {
  return std::visit(
      []<class T>(const T& value) -> std::string {
        if constexpr (std::is_same_v<T, Tensor>) {
          return value.size() <= kLongestShown ? ElementsText(value) : "...";
        } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
          return Concat(value);
        } else if constexpr (std::ranges::range<T>) {
          return std::ssize(value) <= 2 * kLongestShown ? "[" + Join(value, std::identity()) + "]" : "[...]";
        } else {
          return "...";
        }
      },
      attribute);
}

class Printer {
 public:
  explicit Printer(const Symbols& symbols) : symbols_(symbols) {}

  std::string Print(const Graph& graph) && {
    PrintGraph(graph, "");
    return std::move(text_);
  }

 private:
  std::string Typed(const Value* value) const {
    if (value == nullptr) return "_";
    const Facts& facts = value->facts;
    if (facts.element_type == runtime::kUndefinedType) return value->name + ": ?";
    const auto length_text = [this](int64_t length) { return symbols_.Text(length); };
    return Concat(value->name, ": ", runtime::ElementTypeName(facts.element_type), "[",
                  facts.shape ? Join(*facts.shape, length_text) : "...", "]");
  }

  std::string Argument(const Value* value) const {
    if (value == nullptr) return "_";
    if (value->producer != nullptr || value->facts.constant() == nullptr) return value->name;
    const std::string elements = ElementsText(value->facts.elements);
    return elements.empty() ? Typed(value) : elements;
  }

  void PrintNode(const Node& node, const std::string& indent) {
    const runtime::Node& source = node.source;
    std::string arguments = Join(node.inputs, [this](const Value* input) { return Argument(input); });
    for (const auto& [name, attribute] : source.attributes) {
      if (node.Body(name) == nullptr)
        arguments += Concat(arguments.empty() ? "" : ", ", name, "=", AttributeText(attribute));
    }
    Line(indent, Join(node.outputs, [this](const Value* output) { return Typed(output); }), " = ",
         source.domain, source.domain.empty() ? "" : ".", source.op_type, "(", arguments, ")");
    for (const auto& [name, body] : node.bodies) {
      Line(indent, "  ", name, ":");
      PrintGraph(*body, indent + "    ");
    }
  }

  void PrintGraph(const Graph& graph, const std::string& indent) {
    for (const Port& input : graph.inputs) Line(indent, "input ", Typed(input.value));
    for (const Node& node : graph.nodes) {
      if (!node.is_removed) PrintNode(node, indent);
    }
    for (const Port& output : graph.outputs) Line(indent, "output ", Typed(output.value));
  }

  template <class... Parts>
  void Line(const Parts&... parts) {
    text_ += Printable(Concat(parts...)) + '\n';
  }

  const Symbols& symbols_;
  std::string text_;
};

}  // namespace

std::string GraphText(const Editor& editor) { return Printer(editor.symbols()).Print(editor.main()); }

}  // namespace opweave::graph
