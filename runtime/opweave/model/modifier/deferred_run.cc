#include "opweave/model/modifier/deferred_run.h"

#include <algorithm>
#include <utility>

#include "opweave/base/error.h"
#include "opweave/base/window.h"

namespace opweave::runtime {
namespace {

/// Tiles are evaluated by recursion.
constexpr size_t kMaxDeferredDepth = 400;

bool IsOneOf(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

bool IsElementwise(const SpecNode& node) {
  const OperatorRow& row = node.row();
  const int32_t switch_at = row.transpose.when;
  const bool transposes = row.transpose.permutation.size() > 0 &&
                          (switch_at < 0 || node.attributes().values()[switch_at].integer != 0);
  return row.routine == nullptr && !transposes;
}

/// Whether an elementwise operator reads an input's elements, and not only its type.
bool Reads(const OperatorRow& row, size_t input) {
  const size_t position = std::min(input, row.inputs.size() - 1);
  return std::any_of(row.outputs.begin(), row.outputs.end(), [position](const OperandRow& output) {
    return (output.depends_on >> position & 1U) != 0;
  });
}

/// Empty unless the value is a list of int64.
std::optional<Shape> ListIn(const Value* value) {
  if (value == nullptr || value->element_type() != kInt64 || value->tensor().shape().size() > 1)
    return std::nullopt;
  const Tensor dense = value->tensor().Clone();
  return Shape(dense.values<int64_t>().begin(), dense.values<int64_t>().end());
}

}  // namespace

DeferredRun::DeferredRun(const Program& program, Program::Values captured, const TileGeometry& geometry,
                         const KernelContext& context)
    : small_size_(geometry.shape[0] * geometry.shape[1] * (geometry.shape[2] + geometry.shape[3])),
      preparer_(context) {
  Arguments slots = program.LeaseFrame(captured)->values();
  const Value* scores =
      Defer(geometry.tile_type, geometry.shape, {.kind = Deferred::Kind::kScores, .reads_scores = true});
  slots[program.input_slot(0)] = InType(scores, geometry.seen_type);
  for (const Instruction& instruction : program.instructions()) {
    Arguments arguments;
    for (const size_t slot : instruction.inputs)
      arguments.push_back(slot == Schedule::kAbsent ? nullptr : slots[slot]);
    const Arguments outputs =
        WithPlace(NodeText(*instruction.node), [&] { return Visit(instruction, arguments); });
    for (size_t output = 0; output < instruction.outputs.size(); ++output) {
      if (instruction.outputs[output] != Schedule::kAbsent)
        slots[instruction.outputs[output]] = outputs[output];
    }
  }
  const Value* output = slots[program.output_slot(0)];
  CheckModified(output->tensor(), geometry.seen_type, geometry.shape);
  result_ = InType(output, geometry.tile_type);
}

const Deferred* DeferredRun::Find(const Value* value) const {
  const auto found = deferred_.find(value);
  return found != deferred_.end() ? &found->second : nullptr;
}

DeferredRun::Arguments DeferredRun::Visit(const Instruction& instruction, const Arguments& arguments) {
  const auto* node = instruction.spec;
  const bool all_tensors = std::all_of(arguments.begin(), arguments.end(), [](const Value* value) {
    return value == nullptr || (value->is_tensor() && value->element_type() != kString &&
                                value->tensor().device() == Device::kCpu);
  });
  if (node == nullptr || !all_tensors || arguments.empty() || arguments[0] == nullptr)
    return Compute(instruction, arguments);
  SpecNode::InputList storage(std::max(arguments.size(), node->row().inputs.size()));
  const Program::Values completed = node->Completed(arguments, storage.span());
  const Arguments inputs(completed.begin(), completed.end());
  const std::string_view name = instruction.node->domain.empty() ? node->row().name : "";
  if (IsOneOf(name, {"Shape", "Size"})) return Execute(instruction, arguments);

  const bool others_exist = std::none_of(inputs.begin() + 1, inputs.end(),
                                         [this](const Value* input) { return Find(input) != nullptr; });
  Arguments outputs;
  if (IsElementwise(*node)) outputs = TryElementwise(*node, inputs);
  if (IsOneOf(name, {"Cast", "CastLike"}) && !outputs.empty() && outputs[0]->element_type() == kFloat32 &&
      Find(inputs[0]) != nullptr && IsSmallInteger(inputs[0], 0)) {
    try {
      outputs = {InFloat32(inputs[0])};
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
      // A selective build may lack those operators in float32.
    }
  }
  if (name == "Gather") outputs = TryGather(*node, inputs);
  if (others_exist) {
    if (IsOneOf(name, {"Reshape", "Unsqueeze", "Squeeze", "Flatten", "Identity"}))
      outputs = TryReshape(instruction, arguments);
    if (name == "Transpose") outputs = TryTranspose(inputs);
    if (name == "Expand") outputs = TryExpand(inputs[0], inputs[1]);
    if (name == "ConstantOfShape") outputs = TryConstantOfShape(inputs);
    if (name == "Trilu") outputs = TryTrilu(*node, inputs);
  }
  if (outputs.empty()) return Compute(instruction, arguments);
  for (const Value* output : outputs) {
    deferred_.at(output).instruction = &instruction;
    deferred_.at(output).arguments = arguments;
  }
  return outputs;
}

DeferredRun::Arguments DeferredRun::TryElementwise(const SpecNode& node, const Arguments& inputs) {
  std::vector<TensorView> views(inputs.size());
  Deferred deferred{.kind = Deferred::Kind::kElementwise, .inputs = inputs, .kernel = &node};
  bool is_needed = false;
  for (size_t input = 0; input < inputs.size(); ++input) {
    if (inputs[input] != nullptr) views[input] = inputs[input]->tensor().view();
    is_needed = is_needed || (Reads(node.row(), input) && Find(inputs[input]) != nullptr);
  }
  const VariantRow& variant = node.bound().SelectVariant(views, node.attributes().values());
  std::vector<FixedShape> shapes;
  for (size_t output = 0; output < node.row().outputs.size(); ++output) {
    if (variant.types[node.row().inputs.size() + output] == kString) return {};
    shapes.push_back(node.bound().OutputShape(views, node.attributes().values(), output));
    is_needed = is_needed || IsLarge(shapes.back().view());
  }
  Arguments outputs;
  for (size_t output = 0; output < shapes.size() && is_needed; ++output) {
    // Each output is a step of its own, which is given only the inputs behind it.
    Deferred own = deferred;
    own.output = output;
    for (size_t input = 0; input < inputs.size(); ++input) {
      const bool is_read =
          (node.row().outputs[output].depends_on >> std::min(input, node.row().inputs.size() - 1) & 1U) != 0;
      if (!is_read && inputs[input] != nullptr) own.inputs[input] = Keep(Zero(views[input].element_type));
    }
    outputs.push_back(
        Defer(variant.types[node.row().inputs.size() + output], shapes[output].view(), std::move(own)));
  }
  return outputs;
}

/// These operators never read an element, so they run on the stand-in. Only axes of length 1 may come and go.
DeferredRun::Arguments DeferredRun::TryReshape(const Instruction& instruction, const Arguments& arguments) {
  if (Find(arguments[0]) == nullptr) return {};
  const Shape& before = arguments[0]->tensor().shape();
  const Shape& after = Execute(instruction, arguments)[0]->tensor().shape();
  Deferred view{.kind = Deferred::Kind::kView, .inputs = {arguments[0]}};
  size_t source = 0;
  for (const int64_t dim : after) {
    while (dim != 1 && source < before.size() && before[source] == 1) ++source;
    if (dim != 1 && (source == before.size() || before[source] != dim)) return {};
    view.source_axes.push_back(dim == 1 ? -1 : static_cast<int>(source++));
  }
  return {Defer(arguments[0]->element_type(), after, std::move(view))};
}

DeferredRun::Arguments DeferredRun::TryTranspose(const Arguments& inputs) {
  const Shape& before = inputs[0]->tensor().shape();
  Shape reversed(before.size());
  for (size_t axis = 0; axis < before.size(); ++axis)
    reversed[axis] = static_cast<int64_t>(before.size() - 1 - axis);
  const Shape order = ListIn(inputs[1]).value_or(reversed);
  if (!std::is_permutation(order.begin(), order.end(), reversed.begin(), reversed.end())) return {};
  if (Find(inputs[0]) == nullptr && !IsLarge(before)) return {};
  Shape after;
  for (const int64_t axis : order) after.push_back(before[axis]);
  return {Defer(
      inputs[0]->element_type(), after,
      {.kind = Deferred::Kind::kView, .inputs = {inputs[0]}, .source_axes = {order.begin(), order.end()}})};
}

DeferredRun::Arguments DeferredRun::TryExpand(const Value* input, const Value* asked) {
  const std::optional<Shape> list = ListIn(asked);
  const Shape& before = input->tensor().shape();
  FixedShape after;
  if (!list || !BroadcastInto(after.Append(*list), before) ||
      (Find(input) == nullptr && !IsLarge(after.view())))
    return {};
  Deferred view{.kind = Deferred::Kind::kView, .inputs = {input}};
  for (size_t axis = 0; axis < after.rank; ++axis)
    view.source_axes.push_back(std::max(static_cast<int>(axis + before.size() - after.rank), -1));
  return {Defer(input->element_type(), after.view(), std::move(view))};
}

DeferredRun::Arguments DeferredRun::TryConstantOfShape(const Arguments& inputs) {
  if (Find(inputs[0]) != nullptr || (inputs[1] != nullptr && inputs[1]->tensor().size() != 1)) return {};
  return TryExpand(Keep(inputs[1] != nullptr ? inputs[1]->tensor().Reshaped({}) : Zero(kFloat32)), inputs[0]);
}

DeferredRun::Arguments DeferredRun::TryGather(const SpecNode& node, const Arguments& inputs) {
  if (Find(inputs[0]) != nullptr || inputs[1] == nullptr ||
      (inputs[1]->element_type() != kInt64 && inputs[1]->element_type() != kInt32))
    return {};
  const Dims table = inputs[0]->tensor().shape();
  const size_t axis = NormalAxis(node.attributes().values()[0].integer, table.size());
  FixedShape shape;
  shape.Append(table.first(axis)).Append(inputs[1]->tensor().shape()).Append(table.subspan(axis + 1));
  if (Find(inputs[1]) == nullptr && !IsLarge(shape.view())) return {};
  return {Defer(inputs[0]->element_type(), shape.view(),
                {.kind = Deferred::Kind::kLookup, .inputs = inputs, .axis = axis})};
}

/// Whether an element is kept depends on its diagonal alone, so a bool per diagonal makes the whole mask.
DeferredRun::Arguments DeferredRun::TryTrilu(const SpecNode& node, const Arguments& inputs) {
  const Shape& shape = inputs[0]->tensor().shape();
  const std::optional<Shape> edge = inputs[1] != nullptr ? ListIn(inputs[1]) : Shape{0};
  if (Find(inputs[0]) == nullptr || shape.size() < 2 || !edge || edge->size() != 1) return {};
  const int64_t rows = shape[shape.size() - 2];
  const int64_t columns = shape.back();
  const bool upper = node.attributes().values()[0].integer != 0;
  bool* const main_diagonal = Keep(Tensor(kBool, {rows + columns}))->tensor().view().as<bool>() + rows;
  for (int64_t diagonal = -rows; diagonal < columns; ++diagonal)
    main_diagonal[diagonal] = upper ? diagonal >= (*edge)[0] : diagonal <= (*edge)[0];
  const Value* kept = Keep(Tensor::Borrow(kBool, {rows, columns}, main_diagonal, {-1, 1}));
  return {Apply("Where", {kept, inputs[0], Keep(Zero(inputs[0]->element_type()))})};
}

DeferredRun::Arguments DeferredRun::Execute(const Instruction& instruction, const Arguments& arguments) {
  std::vector<Value> results(instruction.outputs.size());
  instruction.run(arguments, results);
  Arguments outputs;
  for (Value& result : results) outputs.push_back(Keep(std::move(result)));
  return outputs;
}

DeferredRun::Arguments DeferredRun::Compute(const Instruction& instruction, Arguments arguments) {
  const auto* node = instruction.spec;
  for (size_t input = 0; input < arguments.size(); ++input) {
    if (node == nullptr || !IsElementwise(*node) || Reads(node->row(), input))
      arguments[input] = Computed(arguments[input], instruction);
  }
  return Execute(instruction, arguments);
}

const Value* DeferredRun::Computed(const Value* value, const Instruction& user) {
  if (Find(value) == nullptr) return value;
  Deferred& deferred = deferred_.at(value);
  if (deferred.reads_scores) throw Obstacle{NodeText(*user.node) + " does not work element by element"};
  if (deferred.computed == nullptr)
    deferred.computed = Compute(*deferred.instruction, deferred.arguments)[deferred.output];
  return deferred.computed;
}

const Value* DeferredRun::Defer(int32_t type, Dims shape, Deferred deferred) {
  static const int64_t kNeverRead = 0;
  for (const Value* input : deferred.inputs) {
    if (const Deferred* source = Find(input)) {
      deferred.reads_scores = deferred.reads_scores || source->reads_scores;
      deferred.depth = std::max(deferred.depth, source->depth + 1);
    }
  }
  if (deferred.depth > kMaxDeferredDepth)
    throw Obstacle{Concat("it is a chain of over ", kMaxDeferredDepth, " nodes")};
  const Value* value = Keep(Tensor::Borrow(type, Shape(shape.begin(), shape.end()), &kNeverRead));
  deferred_.emplace(value, std::move(deferred));
  return value;
}

const Value* DeferredRun::Apply(const char* op_type, const Arguments& inputs, Attributes attributes) {
  const Node node{.op_type = op_type,
                  .inputs = std::vector<std::string>(inputs.size(), "x"),
                  .outputs = {"y"},
                  .attributes = std::move(attributes)};
  const ValueFunction& kernel = added_kernels_.emplace_back(preparer_.Prepare(node, kLatestOpset));
  if (const auto* spec = kernel.target<SpecNode>()) {
    if (const Arguments outputs = TryElementwise(*spec, inputs); !outputs.empty()) return outputs[0];
  }
  std::vector<Value> results(1);
  kernel(inputs, results);
  return Keep(std::move(results[0]));
}

bool DeferredRun::IsSmallInteger(const Value* value, int depth) const {
  // So few sums of such numbers stay below 2^24.
  constexpr int kDeepest = 3;
  constexpr int64_t kLargest = 1 << 20;
  if (value == nullptr || value->element_type() != kInt64) return false;
  const Deferred* deferred = Find(value);
  if (deferred == nullptr) {
    if (IsLarge(value->tensor().shape())) return false;
    const Tensor dense = value->tensor().Clone();
    return std::ranges::all_of(dense.values<int64_t>(),
                               [](int64_t number) { return number >= -kLargest && number <= kLargest; });
  }
  return depth < kDeepest && deferred->kind == Deferred::Kind::kElementwise &&
         *deferred->kernel->row().domains[0] == '\0' &&
         IsOneOf(deferred->kernel->row().name, {"Add", "Sub", "Abs"}) &&
         std::ranges::all_of(deferred->inputs,
                             [&](const Value* input) { return IsSmallInteger(input, depth + 1); });
}

const Value* DeferredRun::InFloat32(const Value* value) {
  const Deferred* deferred = Find(value);
  if (deferred == nullptr) return InType(value, kFloat32);
  const char* op_type = deferred->kernel->row().name;
  Arguments inputs = deferred->inputs;
  for (const Value*& input : inputs) input = InFloat32(input);
  return Apply(op_type, inputs);
}

const Value* DeferredRun::InType(const Value* value, int32_t type) {
  return value->element_type() == type ? value : Apply("Cast", {value}, {{"to", int64_t{type}}});
}

}  // namespace opweave::runtime
