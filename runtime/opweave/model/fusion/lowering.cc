#include "opweave/model/fusion/lowering.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "opweave/call/checks.h"
#include "opweave/graph/schedule.h"

namespace opweave::runtime {
namespace {

class Lowerer {
 public:
  Lowerer(Stage& stage, const DescribedValues& described) : stage_(stage), described_(described) {}

  void Add(const Instruction& member, const VariantRow& variant) {
    const SpecNode& node = *member.spec;
    const OperatorRow& row = node.row();
    uint32_t read = 0;
    for (const OperandRow& output : row.outputs) read |= output.depends_on;
    BlockStep step{node.bound().LoopOf(variant), node.LoopAttributes(0, true), {}, {}};
    size_t given = 0;
    for (size_t input = 0; input < std::max(member.inputs.size(), row.inputs.size()); ++input) {
      const size_t position = std::min(input, row.inputs.size() - 1);
      const bool is_given = input < member.inputs.size() && member.inputs[input] != Schedule::kAbsent;
      given += is_given ? 1 : 0;
      step.inputs.push_back(is_given && (read >> position & 1U) != 0
                                ? Read(member.inputs[input])
                                : Default(row.inputs[position], variant.types[position]));
    }
    for (size_t output = 0; output < member.outputs.size(); ++output)
      step.outputs.push_back(Write(member.outputs[output], variant.types[row.inputs.size() + output]));
    if (!row.is_variadic()) return steps_.push_back(std::move(step));
    Fold(node, variant, step, given);
  }

  /// Numbers the values as the pipeline wants them.
  void Finish() && {
    std::vector<size_t> order(terms_.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](size_t a, size_t b) { return terms_[a].role < terms_[b].role; });
    Stage lowered{stage_.members, stage_.released, stage_.shape};
    std::vector<size_t> number(terms_.size());
    std::vector<uint8_t> widths;
    for (const size_t index : order) {
      const Term& term = terms_[index];
      number[index] = widths.size();
      widths.push_back(ElementSize(term.element_type));
      if (term.role == Role::kInput) lowered.inputs.push_back(term.slot);
      if (term.role == Role::kOutput) lowered.outputs.push_back({term.slot, term.element_type, 0});
      if (term.role == Role::kScalar) lowered.scalars.push_back(term.slot);
      if (term.role == Role::kScalar) lowered.defaults.push_back(term.bits);
    }
    for (BlockStep& step : steps_) {
      for (auto* values : {&step.inputs, &step.outputs}) {
        for (size_t& value : *values) value = number[value];
      }
    }
    const size_t inputs = lowered.inputs.size();
    if (lowered.outputs.empty()) return;
    lowered.pipeline =
        Pipeline::Make(std::move(steps_),
                       {std::move(widths), inputs, inputs + lowered.outputs.size(), lowered.scalars.size()});
    if (lowered.pipeline) stage_ = std::move(lowered);
  }

 private:
  enum class Role { kInput, kOutput, kScalar, kIntermediate };

  struct Term {
    Role role;
    int32_t element_type;
    size_t slot = Schedule::kAbsent;
    uint64_t bits = 0;
  };

  size_t NewTerm(Term term) {
    terms_.push_back(term);
    if (term.slot != Schedule::kAbsent) term_of_[term.slot] = terms_.size() - 1;
    return terms_.size() - 1;
  }

  size_t Read(size_t slot) {
    if (const auto found = term_of_.find(slot); found != term_of_.end()) return found->second;
    const auto& [type, shape] = described_.at(slot);
    return NewTerm({ElementCount(shape) == 1 ? Role::kScalar : Role::kInput, type, slot});
  }

  size_t Write(size_t slot, int32_t type) {
    const bool is_kept =
        slot != Schedule::kAbsent && std::count(stage_.released.begin(), stage_.released.end(), slot) == 0;
    return NewTerm({is_kept ? Role::kOutput : Role::kIntermediate, type, slot});
  }

  size_t Default(const OperandRow& operand, int32_t type) {
    Term term{Role::kScalar, type};
    DefaultInput(operand, type, term.bits);
    return NewTerm(term);
  }

  /// As BoundOperator does it: three inputs or more go through a total, which for 16-bit floats is a float32.
  void Fold(const SpecNode& node, const VariantRow& variant, const BlockStep& whole, size_t given) {
    const Loop* widened = whole.inputs.size() > 2 ? whole.loop.widened : nullptr;
    size_t total = widened != nullptr ? Default(node.row().inputs[1], kFloat32) : whole.inputs[0];
    for (size_t next = widened != nullptr ? 0 : 1; next < whole.inputs.size(); ++next) {
      const bool is_last = next + 1 == whole.inputs.size();
      const size_t result =
          is_last ? whole.outputs[0]
                  : NewTerm({Role::kIntermediate, widened != nullptr ? kFloat32 : variant.main_type});
      steps_.push_back({widened != nullptr ? widened[is_last ? 1 : 0] : whole.loop,
                        node.LoopAttributes(given, is_last),
                        {total, whole.inputs[next]},
                        {result}});
      total = result;
    }
  }

  Stage& stage_;
  const DescribedValues& described_;
  std::vector<Term> terms_;
  std::unordered_map<size_t, size_t> term_of_;
  std::vector<BlockStep> steps_;
};

/// A byte costs more in a pipeline than in any one of its loops, so threads pay off sooner.
CpuTuning TuningOf(const Stage& stage, const Variants& variants) {
  CpuTuning tuning{INT64_MAX, INT64_MAX, INT64_MAX};
  for (const Instruction* member : stage.members) {
    const CpuTuning& own = member->spec->bound().TuningOf(*variants.at(member));
    tuning.parallel_min_bytes = std::min(tuning.parallel_min_bytes, own.parallel_min_bytes);
    tuning.task_bytes = std::min(tuning.task_bytes, own.task_bytes);
  }
  tuning.parallel_min_bytes /= DivideUp(std::ssize(stage.members), 3);
  return tuning;
}

}  // namespace

void Lower(Stage& stage, const DescribedValues& described, const Variants& variants) {
  Lowerer lowerer(stage, described);
  for (const Instruction* member : stage.members) lowerer.Add(*member, *variants.at(member));
  std::move(lowerer).Finish();
  if (!stage.pipeline) return;
  stage.tuning = TuningOf(stage, variants);
  const uint32_t disposable = DisposableInputs(stage.inputs, stage.released);
  for (size_t output = 0; output < stage.outputs.size(); ++output) {
    for (size_t input = 0; input < stage.inputs.size(); ++input) {
      if ((disposable >> input & 1U) != 0 && stage.pipeline->CanOverwrite(input, output))
        stage.outputs[output].overwrites |= 1U << input;
    }
  }
}

}  // namespace opweave::runtime
