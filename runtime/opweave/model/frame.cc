#include "opweave/model/frame.h"

#include <algorithm>

#include "opweave/base/error.h"
#include "opweave/base/interruption.h"
#include "opweave/memory/memory_budget.h"
#include "opweave/model/fusion/group_runner.h"
#include "opweave/model/fusion/row_runner.h"

namespace opweave::runtime {
namespace {

/// Shape arithmetic can also make masks and positions, which are better made again than kept.
constexpr size_t kLargestKeptBytes = size_t{16} << 10;

bool MakesText(const std::vector<Value>& results) {
  return std::ranges::any_of(results, [](const Value& value) { return value.element_type() == kString; });
}

}  // namespace

Frame::Frame(const Program& program)
    : program_(program),
      values_(program.constants().size()),
      computed_(values_.size()),
      states_(values_.size()),
      results_(program.graph().nodes.size()),
      shapes_(program.instructions().size()) {
  for (size_t slot = 0; slot < values_.size(); ++slot) values_[slot] = &program.constants()[slot];
  for (const Instruction& instruction : program.instructions()) {
    groups_.push_back(instruction.is_group() ? std::make_unique<GroupRunner>(instruction, *this) : nullptr);
    const std::span<const Instruction> row_pass(&instruction, instruction.row_pass);
    row_passes_.push_back(row_pass.empty() ? nullptr : std::make_unique<RowRunner>(row_pass, *this));
    for (const Instruction& node : instruction.nodes()) {
      results_[node.number].resize(node.outputs.size());
      for (size_t output = 0; output < node.outputs.size(); ++output) {
        const size_t slot = node.outputs[output];
        if (slot != Schedule::kAbsent) values_[slot] = computed_[slot] = &results_[node.number][output];
      }
    }
  }
}

Frame::~Frame() = default;

void Frame::Reset(Program::Values captured) {
  for (const size_t slot : program_.input_slots()) {
    values_[slot] = program_.constants()[slot].is_nothing() ? nullptr : &program_.constants()[slot];
    states_[slot] = State::kUnowned;
  }
  for (size_t index = 0; index < captured.size(); ++index)
    values_[program_.capture_slot(index)] = captured[index];
}

void Frame::Lend(size_t input, Value& value) {
  const size_t slot = program_.input_slot(input);
  values_[slot] = computed_[slot] = &value;
  states_[slot] = State::kOwned;
}

void Frame::Direct(size_t output, const Destination& destination) {
  destinations_.resize(values_.size());
  size_t slot = program_.output_slot(output);
  while (slot != Schedule::kAbsent && destinations_[slot] == nullptr) {
    destinations_[slot] = &destination;
    // Memory that is given on demand must be asked for under the output's own shape.
    slot = destination.provide ? Schedule::kAbsent : program_.ReshapedFrom(slot);
  }
}

const Destination* const* Frame::DestinationsOf(const Instruction& instruction) {
  // What is kept for the next run must not lie in this caller's memory.
  if (instruction.repeats != Instruction::Repeats::kNever) return nullptr;
  node_destinations_.resize(results_.size());
  std::vector<const Destination*>& own = node_destinations_[instruction.number];
  own.clear();
  for (const size_t slot : instruction.outputs)
    own.push_back(slot != Schedule::kAbsent ? destinations_[slot] : nullptr);
  return own.data();
}

const SpecNode& Frame::SpecOf(const Instruction& instruction) const {
  const auto is_default = [this](size_t slot) { return values_[slot] == &program_.constants()[slot]; };
  return instruction.with_defaults && std::ranges::all_of(instruction.defaulted, is_default)
             ? *instruction.with_defaults
             : *instruction.spec;
}

void Frame::Run(std::vector<NodeTime>* profile) {
  Profiler profiler(profile);
  const std::vector<Instruction>& instructions = program_.instructions();
  for (size_t index = 0; index < instructions.size(); ++index) {
    Interruption::Check();
    const Instruction& instruction = instructions[index];
    if (instruction.row_pass > 0 && row_passes_[index]->TryRun(profiler)) {
      index += instruction.row_pass - 1;
      continue;
    }
    if (instruction.is_group()) {
      groups_[index]->Run(profiler);
    } else if (instruction.repeats != Instruction::Repeats::kNever) {
      RunOrRepeat(instruction, shapes_[index]);
    } else {
      RunNode(instruction, {.disposable = instruction.disposable});
    }
    if (!instruction.is_group()) profiler.Record(*this, instruction);
    Release(instruction.released);
  }
}

void Frame::RunNode(const Instruction& instruction, NodeOptions options,
                    std::vector<const Value*>& arguments) {
  const size_t count = instruction.inputs.size();
  if (arguments.size() < count) arguments.resize(count);
  for (size_t input = 0; input < count; ++input) {
    const size_t slot = instruction.inputs[input];
    arguments[input] = slot == Schedule::kAbsent ? nullptr : values_[slot];
    if (input < kMaxOperands && slot != Schedule::kAbsent && !Owns(slot))
      options.disposable &= ~(1U << input);
  }
  options.strides = instruction.strides;
  options.read_once = instruction.read_once;
  if (!destinations_.empty()) options.destinations = DestinationsOf(instruction);
  bool has_unnamed_output = false;
  for (const size_t slot : instruction.outputs) {
    if (slot != Schedule::kAbsent) states_[slot] = State::kOwned;
    has_unnamed_output = has_unnamed_output || slot == Schedule::kAbsent;
  }
  std::vector<Value>& results = results_[instruction.number];
  try {
    if (instruction.spec != nullptr) {
      const SpecNode& spec = SpecOf(instruction);
      spec.Run({arguments.data(), count}, spec.attributes().values(), results, options);
    } else {
      instruction.run({arguments.data(), count}, results);
    }
    if (MakesText(results)) MemoryBudget::SettleText();
  } catch (const Error& error) {
    Fail(NodeText(*instruction.node), ": ", error.what());
  } catch (const std::bad_alloc&) {
    Fail(NodeText(*instruction.node), ": out of memory");
  }
  for (size_t output = 0; has_unnamed_output && output < results.size(); ++output) {
    if (instruction.outputs[output] == Schedule::kAbsent) results[output].Release();
  }
}

void Frame::RunOrRepeat(const Instruction& instruction, Signature& shapes) {
  const auto all = [](const std::vector<size_t>& slots, const auto& holds) {
    return std::all_of(slots.begin(), slots.end(),
                       [&](size_t slot) { return slot == Schedule::kAbsent || holds(slot); });
  };
  const auto mark_outputs = [&](State state) {
    for (const size_t slot : instruction.outputs) {
      if (slot != Schedule::kAbsent) states_[slot] = state;
    }
  };
  bool is_same = true;
  if (instruction.repeats == Instruction::Repeats::kWithSameShapes) {
    Signature::Reader reader(shapes);
    reader.Read(value(instruction.inputs[0]));
    is_same = reader.Finish();
  } else {
    is_same = all(instruction.inputs, [&](size_t slot) {
      return states_[slot] != State::kOwned && states_[slot] != State::kKept;
    });
  }
  if (is_same && all(instruction.outputs, [&](size_t slot) { return states_[slot] >= State::kKept; }))
    return mark_outputs(State::kUnchanged);

  RunNode(instruction, {.disposable = instruction.disposable});
  if (all(instruction.outputs, [&](size_t slot) {
        return value(slot).is_tensor() && value(slot).tensor().size_bytes() <= kLargestKeptBytes;
      }))
    mark_outputs(State::kKept);
}

Tensor& Frame::NewTensor(size_t slot) {
  states_[slot] = State::kOwned;
  return computed_[slot]->AsNewTensor();
}

void Frame::Release(const std::vector<size_t>& slots) {
  for (const size_t slot : slots) {
    if (!Owns(slot)) continue;
    computed_[slot]->Release();
    states_[slot] = State::kUnowned;
  }
}

}  // namespace opweave::runtime
