#include "opweave/rowwise/grouping.h"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <optional>

namespace opweave::rowwise {
namespace {

using namespace runtime;

double WorkOf(const Step& step) {
  double elements = 1;
  for (const Step::Axis& axis : step.axes) elements *= static_cast<double>(std::max<int64_t>(axis.length, 1));
  return elements;
}

/// Joins the axes of steps that meet in the axis of a temporary. A class can be cut into parts if nothing
/// folds it, and each step takes such a temporary along it whole and in order.
class AxisClasses {
 public:
  AxisClasses(const Program& program, const std::vector<Step>& steps, const std::vector<Buffer>& buffers)
      : of_buffer_(buffers.size(), kNotWritten) {
    for (const Step& step : steps) {
      of_step_.push_back(Add(step.axes.size()));
      for (const Operand& operand : std::span(step.operands).subspan(program.sweeps[step.sweep].reads)) {
        const Buffer& buffer = buffers[operand.buffer];
        const bool is_temporary = buffer.kind == Buffer::Kind::kLocal || buffer.kind == Buffer::Kind::kShared;
        if (is_temporary && !IsWritten(operand.buffer)) of_buffer_[operand.buffer] = Add(buffer.shape.size());
      }
    }
    std::vector<size_t> uncut;
    for (size_t index = 0; index < steps.size(); ++index) {
      for (const Operand& operand : steps[index].operands) {
        if (IsWritten(operand.buffer)) Link(of_step_[index], operand, buffers[operand.buffer].shape, uncut);
      }
    }
    for (size_t index = 0; index < steps.size(); ++index) {
      const std::vector<Step::Axis>& axes = steps[index].axes;
      for (size_t axis = 0; axis < axes.size(); ++axis) {
        bool is_repeated = false;
        for (size_t other = 0; other < axis; ++other)
          is_repeated |= OfStep(index, other) == OfStep(index, axis);
        if (axes[axis].is_folded || axes[axis].length == 0 || is_repeated)
          uncut.push_back(OfStep(index, axis));
      }
    }
    can_cut_.assign(parent_.size(), true);
    for (const size_t member : uncut) can_cut_[Root(member)] = false;
  }

  bool IsWritten(size_t buffer) const { return of_buffer_[buffer] != kNotWritten; }
  size_t OfStep(size_t step, size_t axis) const { return Root(of_step_[step] + axis); }
  size_t OfBuffer(size_t buffer, size_t axis) const { return Root(of_buffer_[buffer] + axis); }
  bool CanCut(size_t axis_class) const { return can_cut_[axis_class]; }

 private:
  static constexpr size_t kNotWritten = SIZE_MAX;

  size_t Add(size_t count) {
    const size_t first = parent_.size();
    while (parent_.size() < first + count) parent_.push_back(parent_.size());
    return first;
  }

  size_t Root(size_t member) const {
    while (parent_[member] != member) member = parent_[member];
    return member;
  }

  void Link(size_t first_axis, const Operand& operand, Dims shape, std::vector<size_t>& uncut) {
    std::vector<bool> is_whole(shape.size());
    for (size_t axis = 0; axis < operand.axes.size(); ++axis) {
      const auto [length, source, step] = operand.axes[axis];
      if (source == kNowhere) continue;
      is_whole[source] = is_whole[source] || (length == shape[source] && step == 1);
      parent_[Root(first_axis + axis)] = Root(of_buffer_[operand.buffer] + source);
    }
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (!is_whole[axis]) uncut.push_back(of_buffer_[operand.buffer] + axis);
    }
  }

  std::vector<size_t> parent_;
  std::vector<size_t> of_step_;
  std::vector<size_t> of_buffer_;
  std::vector<bool> can_cut_;
};

struct BatchAxis {
  size_t axis_class;
  int64_t length;
};

/// Those of `batch` that a step has.
std::vector<BatchAxis> SharedWith(std::vector<BatchAxis> batch, const AxisClasses& classes, size_t index,
                                  const Step& step) {
  std::erase_if(batch, [&](const BatchAxis& wanted) {
    for (size_t axis = 0; axis < step.axes.size(); ++axis) {
      if (classes.OfStep(index, axis) == wanted.axis_class) return false;
    }
    return true;
  });
  return batch;
}

/// The axes of the largest step that can be cut, less those that would part it from a step worth keeping.
std::vector<BatchAxis> ChooseBatch(const AxisClasses& classes, const std::vector<Step>& steps) {
  constexpr int64_t kEnoughRows = 64;
  const size_t largest = std::ranges::max_element(steps, {}, WorkOf) - steps.begin();
  std::vector<BatchAxis> batch;
  for (size_t axis = 0; axis < steps[largest].axes.size(); ++axis) {
    const size_t axis_class = classes.OfStep(largest, axis);
    if (classes.CanCut(axis_class)) batch.push_back({axis_class, steps[largest].axes[axis].length});
  }
  for (size_t index = 0; index < steps.size(); ++index) {
    const std::vector<BatchAxis> shared = SharedWith(batch, classes, index, steps[index]);
    int64_t rows = 1;
    for (size_t axis = 0; axis < shared.size(); ++axis)
      rows *= shared[axis].axis_class == batch[axis].axis_class ? shared[axis].length : 0;
    const bool is_large = 4 * WorkOf(steps[index]) >= WorkOf(steps[largest]);
    if (!shared.empty() && (is_large || rows >= kEnoughRows)) batch = shared;
  }
  return batch;
}

/// A sum back is complete only when its group has ended, so whatever reads one goes into a later phase.
std::vector<std::vector<Step>> CutIntoPhases(const Program& program, std::vector<Step> steps,
                                             std::vector<Buffer>& buffers) {
  std::vector<std::vector<Step>> phases;
  std::vector<std::optional<size_t>> ready_in(buffers.size());
  for (Step& step : steps) {
    const Sweep& sweep = program.sweeps[step.sweep];
    size_t phase = 0;
    for (const Operand& operand : step.operands)
      phase = std::max(phase, ready_in[operand.buffer].value_or(0));
    for (size_t index = 0; index < step.operands.size(); ++index) {
      const size_t buffer = step.operands[index].buffer;
      if (buffers[buffer].kind == Buffer::Kind::kLocal && ready_in[buffer].value_or(phase) != phase)
        buffers[buffer].kind = Buffer::Kind::kShared;
      if (index >= sweep.reads) ready_in[buffer] = phase + (sweep.sums_back ? 1 : 0);
    }
    phases.resize(std::max(phases.size(), phase + 1));
    phases[phase].push_back(std::move(step));
  }
  return phases;
}

/// A step that lacks a batch axis cannot depend on one that has it, so such steps can all run first.
std::vector<Group> GroupPhase(const Program& program, std::vector<Step> steps, std::vector<Buffer>& buffers) {
  std::vector<Group> groups;
  while (!steps.empty()) {
    const AxisClasses classes(program, steps, buffers);
    const std::vector<BatchAxis> batch = ChooseBatch(classes, steps);
    const auto place_in_batch = [&batch](size_t axis_class) {
      const auto found = std::ranges::find(batch, axis_class, &BatchAxis::axis_class);
      return found != batch.end() ? static_cast<int32_t>(found - batch.begin()) : kNowhere;
    };
    Group group;
    for (const BatchAxis& axis : batch) group.batch.push_back(axis.length);
    std::vector<Step> earlier;
    for (size_t index = 0; index < steps.size(); ++index) {
      const bool is_member = SharedWith(batch, classes, index, steps[index]).size() == batch.size();
      Step& step = (is_member ? group.steps : earlier).emplace_back(std::move(steps[index]));
      for (size_t axis = 0; is_member && axis < step.axes.size(); ++axis)
        step.axes[axis].batch = place_in_batch(classes.OfStep(index, axis));
    }
    std::vector<bool> is_used_earlier(buffers.size());
    for (const Step& step : earlier) {
      for (const Operand& operand : step.operands) is_used_earlier[operand.buffer] = true;
    }
    for (const Step& step : group.steps) {
      for (const Operand& operand : step.operands) {
        Buffer& buffer = buffers[operand.buffer];
        if (buffer.kind != Buffer::Kind::kLocal) continue;
        if (is_used_earlier[operand.buffer]) buffer.kind = Buffer::Kind::kShared;
        buffer.batch.assign(buffer.shape.size(), kNowhere);
        if (buffer.kind == Buffer::Kind::kShared || !classes.IsWritten(operand.buffer)) continue;
        for (size_t axis = 0; axis < buffer.shape.size(); ++axis)
          buffer.batch[axis] = place_in_batch(classes.OfBuffer(operand.buffer, axis));
      }
    }
    groups.insert(groups.begin(), std::move(group));
    steps = std::move(earlier);
  }
  return groups;
}

}  // namespace

std::vector<Group> GroupSteps(const Program& program, std::vector<Step> steps, std::vector<Buffer>& buffers) {
  std::vector<Group> groups;
  for (std::vector<Step>& phase : CutIntoPhases(program, std::move(steps), buffers))
    std::ranges::move(GroupPhase(program, std::move(phase), buffers), std::back_inserter(groups));
  return groups;
}

}  // namespace opweave::rowwise
