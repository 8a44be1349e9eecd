// Keeps images channels-last. A convolution is put between two transposes, and each later node that can work
// in that layout moves the second one past itself, until it meets the first of the next convolution. No bit
// changes.
#include <algorithm>
#include <numeric>
#include <set>
#include <unordered_map>

#include "opweave/base/window.h"
#include "opweave/passes/convolutions.h"

namespace opweave::passes {
namespace {

constexpr Operator kUnsqueeze{"Unsqueeze", 21};

/// [0, 2, 3, 1] for rank 4.
Shape ToChannelsLast(int64_t rank) {
  Shape order = FirstAxes(rank);
  std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return order;
}

/// [0, 3, 1, 2] for rank 4. It is also where each axis goes in the channels-last form.
Shape ToChannelsFirst(int64_t rank) {
  Shape order = FirstAxes(rank);
  std::rotate(order.begin() + 1, order.end() - 1, order.end());
  return order;
}

/// What a value was transposed from, if that has its channels last.
Value* ChannelsLastSource(const Value* value) {
  const int64_t rank = value != nullptr ? value->facts.rank() : -1;
  return rank >= 3 && PermutationOf(value->producer) == ToChannelsFirst(rank) ? value->producer->inputs[0]
                                                                              : nullptr;
}

/// Whether it has at most one long axis beside the batch, so that a transposition moves nothing.
bool IsSameInBothLayouts(const Value* value) {
  const Shape shape = value->facts.shape.value_or(Shape());
  return shape.size() < 2 || std::ranges::count_if(shape.begin() + 1, shape.end(),
                                                   [](int64_t length) { return length != 1; }) < 2;
}

bool HasChannelsLastForm(const Node& node) {
  const runtime::RoutineRow* routine = node.is_built_in ? node.routine() : nullptr;
  return routine != nullptr && routine->has_channels_last_form;
}

/// Whether it is worth transposing an image for, as a convolution is.
bool PrefersChannelsLast(const Node& node) {
  return HasChannelsLastForm(node) && node.routine()->gives_tiles;
}

bool LaterNodePrefersChannelsLast(const Node& node) {
  return std::any_of(std::next(node.place), node.graph->nodes.end(),
                     [](const Node& later) { return !later.is_removed && PrefersChannelsLast(later); });
}

/// How a node would be written for channels-last images.
struct ChannelsLastForm {
  Operator op;
  std::vector<Value*> inputs;
  runtime::Attributes attributes;
  std::vector<size_t> images = {0};  ///< The inputs that are yet to be transposed.
};

class LayoutRule {
 public:
  Verdict operator()(Editor& editor, Node& node) {
    if (!node.is_built_in || !node.bodies.empty() || editor.context().device() != nullptr) return {};
    const bool has_form = HasChannelsLastForm(node);
    if (node.input(0) == nullptr || node.outputs[0] == nullptr) return {};
    const int64_t rank = node.outputs[0]->facts.rank();
    // A convolution that stands alone is as quick in its own layout.
    const bool prefers = PrefersChannelsLast(node) && (ChannelsLastSource(node.inputs[0]) != nullptr ||
                                                       LaterNodePrefersChannelsLast(node));
    if (prefers) image_ranks_.insert(rank);
    if (!image_ranks_.contains(rank)) return {};
    if (node.Is("Transpose")) return CancelMovement(editor, node);
    if (rank < 3 || !(prefers || std::ranges::any_of(node.inputs, ChannelsLastSource))) return {};
    if (!Editor::Offers(kTranspose, node.outputs[0]->facts.element_type)) return LeftAlone(kNoKernel);

    ChannelsLastForm form{OperatorOf(node), node.inputs, node.source.attributes};
    const bool suits = has_form ? SetChannelsLast(node, prefers, form)
                                : (node.spec()->is_elementwise() ? MoveOperands(node, rank, form)
                                                                 : MoveAxes(editor, node, rank, form));
    if (!suits ||
        std::ranges::any_of(form.images, [&](size_t input) { return node.inputs[input]->facts.rank() < 0; }))
      return {};
    for (const size_t input : form.images)
      form.inputs[input] = WithChannelsLast(editor, node, *node.inputs[input], rank);
    Rewrite(editor, node, std::move(form), rank);
    return Changed("runs with the channels last");
  }

 private:
  static bool SetChannelsLast(const Node& node, bool prefers, ChannelsLastForm& form) {
    if (HasChannelsLast(node) || !(prefers || ChannelsLastSource(node.inputs[0]) != nullptr) ||
        node.outputs.size() != 1)
      return false;
    form.attributes["channels_last"] = int64_t{1};
    if (IsConvolution(&node) && node.input(kResidualInput) != nullptr) form.images.push_back(kResidualInput);
    return true;
  }

  /// Whether moving the node is worth transposing those of these inputs that are not channels-last yet.
  static bool IsWorthMoving(const Node& node, const std::vector<size_t>& images) {
    int64_t balance = 0;
    for (const size_t input : images) {
      const Value* value = node.inputs[input];
      if (value->facts.constant() == nullptr && !IsSameInBothLayouts(value))
        balance += ChannelsLastSource(value) != nullptr ? 1 : -1;
    }
    return balance >= 0;
  }

  /// f(Transpose(x), y) = Transpose(f(x, y transposed back)), for an elementwise f
  static bool MoveOperands(const Node& node, int64_t rank, ChannelsLastForm& form) {
    const runtime::OperatorRow& row = node.spec()->row();
    if (row.broadcast == runtime::Broadcast::kFeatures || row.transpose.permutation.size() > 0 ||
        node.outputs.size() != 1 || !Editor::Offers(kUnsqueeze, node.outputs[0]->facts.element_type))
      return false;
    form.images.clear();
    bool has_image = false;
    for (size_t input = 0; input < node.inputs.size(); ++input) {
      const Value* value = node.inputs[input];
      if (value == nullptr ||
          (value->facts.shape && ops::CountOf(*value->facts.shape) == 1 && value->facts.rank() < rank))
        continue;
      form.images.push_back(input);
      has_image = has_image || (value->facts.rank() == rank && ChannelsLastSource(value) != nullptr);
    }
    return has_image && IsWorthMoving(node, form.images);
  }

  /// The same for the operators that move elements along axes which they name.
  static bool MoveAxes(Editor& editor, Node& node, int64_t rank, ChannelsLastForm& form) {
    constexpr size_t kAxesInput = 3;
    const Shape places = ToChannelsFirst(rank);
    if (node.Is("QuantizeLinear") || node.Is("DequantizeLinear")) {
      const std::optional<Shape>& scales = node.inputs[1]->facts.shape;
      return (scales == Shape() || scales == Shape{1}) && node.Attribute("block_size").integer == 0 &&
             ChannelsLastSource(node.inputs[0]) != nullptr;
    }
    if (node.Is("Concat") || node.Is("Split")) {
      form.attributes["axis"] = places[runtime::NormalAxis(node.Attribute("axis").integer, rank)];
      form.images.resize(node.Is("Concat") ? node.inputs.size() : 1);
      std::iota(form.images.begin(), form.images.end(), 0);
      const auto is_replaceable = [](const Value* output) { return output != nullptr && !output->is_output; };
      return IsWorthMoving(node, form.images) &&
             (node.outputs.size() == 1 || std::ranges::all_of(node.outputs, is_replaceable));
    }
    if (!(node.Is("Slice") || node.Is("Pad")) || ChannelsLastSource(node.inputs[0]) == nullptr) return false;
    std::optional<Shape> axes = node.Integers(kAxesInput);
    if (!axes && node.Is("Pad") && node.input(kAxesInput) == nullptr) axes = FirstAxes(rank);
    if (!axes || std::ranges::any_of(*axes, [rank](int64_t axis) { return axis < -rank || axis >= rank; }))
      return false;
    for (int64_t& axis : *axes) axis = places[runtime::NormalAxis(axis, rank)];
    if (form.attributes.contains("axes")) {
      form.attributes["axes"] = *axes;
    } else if (form.attributes.contains("pads") || form.attributes.contains("paddings")) {
      const Shape pads = node.Integers(1).value_or(Shape());
      Shape moved(pads.size());
      for (size_t index = 0; index < pads.size(); ++index)
        moved[index / rank * rank + places[index % rank]] = pads[index];
      form.attributes[form.attributes.contains("pads") ? "pads" : "paddings"] = moved;
    } else {
      const bool is_narrow = node.Is("Slice") && node.inputs[1]->facts.element_type == runtime::kInt32;
      form.inputs.resize(std::max(form.inputs.size(), kAxesInput + 1));
      form.inputs[kAxesInput] = editor.Constant(
          node, is_narrow ? Tensor::From<int32_t>({std::ssize(*axes)}, *axes) : ListOf(*axes));
    }
    return true;
  }

  Value* WithChannelsLast(Editor& editor, Node& reader, Value& value, int64_t rank) {
    if (Value* source = value.facts.rank() == rank ? ChannelsLastSource(&value) : nullptr) return source;
    Value*& made = transposed_[&value];
    if (made != nullptr && made->graph == reader.graph && made->facts.rank() == rank &&
        !made->producer->is_removed)
      return made;
    made = &value;
    if (value.facts.rank() < rank) {
      const Shape front = FirstAxes(rank - value.facts.rank());
      made = editor.Emit(reader, kUnsqueeze, {made, editor.Constant(reader, ListOf(front))});
    }
    return made = editor.Emit(reader, kTranspose, {made}, {{"perm", ToChannelsLast(rank)}});
  }

  static void Rewrite(Editor& editor, Node& node, ChannelsLastForm form, int64_t rank) {
    const size_t count = node.outputs.size();
    const std::vector<Value*> results =
        editor.EmitMany(node, form.op, form.inputs, std::move(form.attributes), count);
    // Errors and profiles then name the node that the model has.
    results[0]->producer->source.name =
        node.source.name.empty() ? node.outputs[0]->name : std::exchange(node.source.name, {});
    const runtime::Attributes back = {{"perm", ToChannelsFirst(rank)}};
    const Shape order = ToChannelsLast(rank);
    for (size_t output = 0; output < count; ++output) {
      // The symbols stay, and with them what they prove.
      const Shape known = node.outputs[output]->facts.shape.value_or(Shape());
      if (std::ssize(known) != rank) continue;
      Shape& shape = results[output]->facts.shape.emplace(rank);
      std::ranges::transform(order, shape.begin(), [&](int64_t axis) { return known[axis]; });
    }
    if (count == 1) return editor.Redefine(node, kTranspose, {results[0]}, back);
    for (size_t output = 0; output < count; ++output) {
      Value* restored = editor.Emit(node, kTranspose, {results[output]}, back);
      editor.Replace(*node.outputs[output], *restored);
    }
  }

  std::set<int64_t> image_ranks_;
  std::unordered_map<const Value*, Value*> transposed_;
};

}  // namespace

Rule KeepChannelsLast() { return LayoutRule(); }

}  // namespace opweave::passes
