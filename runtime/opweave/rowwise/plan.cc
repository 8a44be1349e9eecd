#include "opweave/rowwise/plan.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <utility>

#include "opweave/base/convert.h"
#include "opweave/base/error.h"
#include "opweave/op/arguments.h"
#include "opweave/rowwise/call_types.h"
#include "opweave/rowwise/grouping.h"

namespace opweave::rowwise {
namespace {

using namespace runtime;

template <class Number>
uint64_t BitsInType(Number number, int32_t type) {
  uint64_t bits = 0;
  VisitElementType(type, [&]<class T>(std::type_identity<T>) {
    if constexpr (!std::is_same_v<T, std::string>) {
      const T value = scalar::Convert<T>(number);
      std::memcpy(&bits, &value, sizeof(value));
    }
  });
  return bits;
}

class StepMaker {
 public:
  StepMaker(const ops::Inputs& inputs, const AttributeValue* attributes, const CallTypes& types,
            uint32_t wanted, std::vector<Buffer>& buffers)
      : inputs_(inputs),
        program_(types.program()),
        types_(types),
        values_(program_, inputs, attributes),
        wanted_(wanted),
        buffers_(buffers) {
    for (const int32_t output : program_.outputs) BufferOf(output);
  }

  /// Those that a wanted output needs, and that have something to do.
  std::vector<Step> Steps() {
    std::vector<Step> steps;
    std::vector<bool> is_read(program_.terms.size());
    for (size_t index = program_.sweeps.size(); index-- > 0;) {
      const Sweep& sweep = program_.sweeps[index];
      if (sweep.unless_one != kNoTerm && values_[sweep.unless_one].number == 1) continue;
      const auto is_needed = [&](int32_t term) {
        const int32_t memory = values_[term].memory;
        const bool is_wanted = is_read[memory] || buffers_[BufferOf(memory)].kind == Buffer::Kind::kOutput;
        return is_wanted && ElementCount(values_[term].shape()) != 0;
      };
      if (std::none_of(sweep.operands.begin() + sweep.reads, sweep.operands.end(), is_needed)) continue;
      for (size_t stored = sweep.reads; stored < sweep.first_fold(); ++stored) {
        const int32_t memory = values_[sweep.operands[stored]].memory;
        const size_t buffer = BufferOf(memory);
        Buffer::Kind& kind = buffers_[buffer].kind;
        if (kind == Buffer::Kind::kLocal && !is_read[memory]) kind = Buffer::Kind::kDiscarded;
        if (sweep.sums_back) kind = Buffer::Kind::kSummed;
      }
      if (sweep.sums_back && ElementCount(values_[sweep.shape].shape()) == 0) continue;
      for (size_t read = 0; read < sweep.reads; ++read) is_read[values_[sweep.operands[read]].memory] = true;
      steps.push_back(StepOf(index));
    }
    std::ranges::reverse(steps);
    return steps;
  }

 private:
  Step StepOf(size_t index) {
    const Sweep& sweep = program_.sweeps[index];
    const Shape shape = values_[sweep.shape].shape();
    const uint64_t folded = sweep.axes != kNoTerm ? values_.AxesOf(sweep.axes, sweep.shape).value_or(0) : 0;
    Step step{index, {}, {}};
    for (const int32_t term : sweep.operands)
      step.operands.push_back({term, BufferOf(values_[term].memory), values_[term].origin, {}});
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] == 1) continue;
      step.axes.push_back({shape[axis], ops::Contains(folded, axis)});
      const size_t from_end = shape.size() - axis;
      for (Operand& operand : step.operands) {
        const std::vector<WindowAxis>& own = values_[operand.term].axes;
        const bool moves = from_end <= own.size() && own[own.size() - from_end].length != 1;
        operand.axes.push_back(moves ? own[own.size() - from_end] : WindowAxis{shape[axis]});
      }
      step.axes.back().is_summed = sweep.sums_back && step.operands[1].axes.back().source == kNowhere;
    }
    return step;
  }

  size_t BufferOf(int32_t memory) {
    const auto [found, is_new] = buffer_of_.try_emplace(memory, buffers_.size());
    if (is_new) buffers_.push_back(NewBuffer(program_.terms[memory], values_[memory]));
    return found->second;
  }

  Buffer NewBuffer(const Term& term, const TermValue& value) const {
    using enum Buffer::Kind;
    const auto index = static_cast<size_t>(term.number);
    const int32_t type = types_.StoredAs(term);
    const int32_t seen = types_.SeenAs(term);
    Shape shape = value.shape();
    if (term.kind == TermKind::kOutput)
      return {(wanted_ >> index & 1U) != 0 ? kOutput : kDiscarded, type, seen, shape, index};
    if (term.kind == TermKind::kInput) {
      if (inputs_.Has(index)) return {kInput, type, seen, shape, index};
      return {kScalar, type, seen, {}, 0, BitsInType(inputs_.row().inputs[index].default_value, type)};
    }
    if (term.kind == TermKind::kScalar)
      return {kScalar, type, seen, {}, 0, BitsInType(value.number.value_or(0), type)};
    for (size_t axis = 0; axis < shape.size(); ++axis)
      shape[axis] = value.axes[axis].source != kNowhere ? shape[axis] : 1;
    return {term.kind == TermKind::kPosition ? kPositions : kLocal, type, seen, shape};
  }

  const ops::Inputs& inputs_;
  const Program& program_;
  const CallTypes& types_;
  TermValues values_;
  uint32_t wanted_;
  std::vector<Buffer>& buffers_;
  std::map<int32_t, size_t> buffer_of_;
};

}  // namespace

bool Step::SumsAcrossRows() const {
  return std::ranges::any_of(axes, [](const Axis& axis) { return axis.is_summed && axis.batch != kNowhere; });
}

bool Group::IsSummed(size_t axis) const {
  return std::ranges::any_of(steps, [axis](const Step& step) {
    return std::ranges::any_of(step.axes, [axis](const Step::Axis& own) {
      return own.is_summed && std::cmp_equal(own.batch, axis);
    });
  });
}

int64_t Group::ElementsPerTotal() const {
  int64_t largest = 1;
  int64_t totals = 0;
  for (const Step& step : steps) {
    if (!step.SumsAcrossRows()) continue;
    int64_t kept = 1;
    int64_t summed = 1;
    for (const Step::Axis& axis : step.axes) (axis.is_summed ? summed : kept) *= axis.length;
    largest = std::max(largest, kept * summed);
    totals += kept;
  }
  return std::max<int64_t>(largest / std::max<int64_t>(totals, 1), 1);
}

Plan::Plan(const ops::Inputs& inputs, const AttributeValue* attributes, uint32_t wanted) {
  const CallTypes types(inputs, attributes);
  program = &types.program();
  groups = GroupSteps(*program, StepMaker(inputs, attributes, types, wanted, buffers).Steps(), buffers);
}

Walk::Walk(const Operand& operand, Dims buffer_strides) {
  for (size_t axis = 0; axis < operand.origin.size(); ++axis)
    offset += operand.origin[axis] * buffer_strides[axis];
  for (const WindowAxis& axis : operand.axes)
    strides.push_back(axis.source != kNowhere ? axis.step * buffer_strides[axis.source] : 0);
}

uint32_t WantedOutputs(const RoutineCall& call) {
  uint32_t wanted = 0;
  for (size_t output = 0; output < call.row().outputs.size(); ++output)
    wanted |= call.Wants(output) ? 1U << output : 0;
  return wanted;
}

}  // namespace opweave::rowwise
