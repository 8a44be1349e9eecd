#include "opweave/model/fusion/stages.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "opweave/base/error.h"
#include "opweave/graph/schedule.h"
#include "opweave/model/fusion/lowering.h"

namespace opweave::runtime {
namespace {

template <class Range, class Item>
bool Holds(const Range& range, const Item& item) {
  return std::find(std::begin(range), std::end(range), item) != std::end(range);
}

class StagePlanner {
 public:
  StagePlanner(const Instruction& group, std::span<const Value* const> values)
      : group_(group),
        values_(values),
        members_(std::span(group.members).subspan(group.members[0].routine() != nullptr ? 1 : 0)) {}

  std::vector<Stage> Run() && {
    try {
      for (const Instruction& member : members_) Place(member);
    } catch (const Error&) {
      stages_.clear();
      variants_.clear();
      for (const Instruction& member : members_) stages_.push_back({.members = {&member}});
    }
    for (size_t index = 0; index < stages_.size();) {
      if (TryLower(index)) ++index;
    }
    return std::move(stages_);
  }

 private:
  const Described& Describe(size_t slot) {
    if (const auto found = described_.find(slot); found != described_.end()) return found->second;
    const Tensor& tensor = values_[slot]->tensor();
    HostView(tensor);
    return described_[slot] = {tensor.element_type(), tensor.shape()};
  }

  void Place(const Instruction& member) {
    const BoundOperator& bound = member.spec->bound();
    const AttributeValue* attributes = member.spec->attributes().values();
    std::vector<TensorView> views(std::max(member.inputs.size(), bound.row().inputs.size()));
    size_t earliest = 0;
    for (size_t input = 0; input < member.inputs.size(); ++input) {
      if (member.inputs[input] == Schedule::kAbsent) continue;
      const auto& [type, shape] = Describe(member.inputs[input]);
      views[input] = {nullptr, shape.data(), nullptr, static_cast<uint32_t>(shape.size()),
                      type,    Device::kCpu};
      if (const auto found = stage_of_.find(member.inputs[input]); found != stage_of_.end())
        earliest = std::max(earliest, found->second);
    }
    const VariantRow& variant = bound.SelectVariant(views, attributes);
    const FixedShape first = bound.OutputShape(views, attributes, 0);
    const Shape shape(first.dims, first.dims + first.rank);
    const std::span types(variant.types, bound.row().inputs.size() + bound.row().outputs.size());
    bool is_fusable = ElementCount(shape) > 0 && !Holds(types, kString);
    for (size_t output = 0; output < member.outputs.size(); ++output) {
      const FixedShape own = bound.OutputShape(views, attributes, output);
      is_fusable = is_fusable && SameShape(own.view(), shape);
      described_[member.outputs[output]] = {variant.types[bound.row().inputs.size() + output],
                                            Shape(own.dims, own.dims + own.rank)};
    }

    size_t stage = is_fusable ? earliest : stages_.size();
    while (stage < stages_.size() && (!IsFusable(stages_[stage]) || stages_[stage].shape != shape)) ++stage;
    if (stage == stages_.size()) stages_.push_back({.shape = shape});
    stages_[stage].members.push_back(&member);
    for (const size_t slot : member.outputs) stage_of_[slot] = stage;
    if (is_fusable) variants_[&member] = &variant;
  }

  bool IsFusable(const Stage& stage) const { return variants_.contains(stage.members[0]); }

  /// The slots that nothing needs after a stage.
  std::vector<size_t> ReleasedBy(size_t index) const {
    std::vector<size_t> kept = group_.inputs;
    kept.insert(kept.end(), group_.outputs.begin(), group_.outputs.end());
    std::erase_if(kept, [&](size_t slot) { return Holds(group_.released, slot); });
    struct Operands {
      std::vector<size_t> inputs;
      std::vector<size_t> outputs;
    };
    std::vector<Operands> steps;
    for (const Stage& stage : std::span(stages_).subspan(index)) {
      auto& [inputs, outputs] = steps.emplace_back();
      for (const Instruction* member : stage.members) {
        inputs.insert(inputs.end(), member->inputs.begin(), member->inputs.end());
        outputs.insert(outputs.end(), member->outputs.begin(), member->outputs.end());
      }
    }
    return Liveness(steps, kept).ReleasedBy(0, steps[0]);
  }

  /// Splits a stage that is too large for one pipeline, and then returns false.
  bool TryLower(size_t index) {
    Stage& stage = stages_[index];
    stage.released = ReleasedBy(index);
    if (IsFusable(stage)) Lower(stage, described_, variants_);
    if (stage.pipeline || stage.members.size() == 1) return true;
    Stage second{.members = {stage.members.begin() + std::ssize(stage.members) / 2, stage.members.end()},
                 .shape = stage.shape};
    stage.members.resize(stage.members.size() / 2);
    stages_.insert(stages_.begin() + static_cast<ptrdiff_t>(index) + 1, std::move(second));
    return false;
  }

  const Instruction& group_;
  std::span<const Value* const> values_;
  std::span<const Instruction> members_;
  DescribedValues described_;
  Variants variants_;  ///< Of the members that can be in a pipeline.
  std::unordered_map<size_t, size_t> stage_of_;
  std::vector<Stage> stages_;
};

}  // namespace

std::vector<Stage> PlanStages(const Instruction& group, std::span<const Value* const> values) {
  return StagePlanner(group, values).Run();
}

}  // namespace opweave::runtime
