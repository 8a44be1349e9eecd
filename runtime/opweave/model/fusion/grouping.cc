// Finds the groups of elementwise nodes. A group waits, and grows, until another node needs one of its
// values. So no path leaves a group and comes back to it.
#include <algorithm>
#include <unordered_map>
#include <utility>

#include "opweave/model/passes.h"
#include "opweave/model/schedule.h"

namespace opweave::runtime {
namespace {

constexpr size_t kNone = SIZE_MAX;
/// Bounds the time to plan a group for new shapes.
constexpr size_t kMaxGroupSize = 64;

class Grouper {
 public:
  explicit Grouper(InstructionList& list)
      : source_(std::move(list.instructions)),
        uses_(list.slot_count),
        open_group_(list.slot_count, kNone),
        producer_(list.slot_count, kNone) {
    for (const size_t slot : list.output_slots) ++uses_[slot];
    for (const Instruction& instruction : source_) {
      for (const size_t slot : instruction.inputs) {
        if (slot != Schedule::kAbsent) ++uses_[slot];
      }
    }
    groups_.resize(source_.size());
  }

  std::vector<Instruction> Run() && {
    for (size_t index = 0; index < source_.size(); ++index) Visit(index);
    for (size_t group = 0; group < groups_.size(); ++group) Close(group);
    std::erase_if(result_, [](const Instruction& instruction) { return instruction.node == nullptr; });
    return std::move(result_);
  }

 private:
  static bool Joins(const Instruction& instruction) {
    return instruction.spec != nullptr && instruction.inputs.size() <= kMaxGroupSize &&
           instruction.spec->is_elementwise() && !instruction.spec->holds_inputs() &&
           instruction.repeats == Instruction::Repeats::kNever;
  }

  void Visit(size_t index) {
    const bool joins = Joins(source_[index]);
    std::vector<size_t>& members = groups_[index];
    for (const size_t slot : source_[index].inputs) {
      const size_t group = slot != Schedule::kAbsent ? open_group_[slot] : kNone;
      if (group == kNone || group == index) continue;
      if (!joins || members.size() + groups_[group].size() >= kMaxGroupSize) {
        Close(group);
        continue;
      }
      for (const size_t member : std::exchange(groups_[group], {})) Admit(member, index);
    }
    joins ? Admit(index, index) : Emit(std::move(source_[index]));
  }

  void Admit(size_t member, size_t group) {
    groups_[group].push_back(member);
    SetGroupOfOutputs(member, group);
  }

  void SetGroupOfOutputs(size_t member, size_t group) {
    for (const size_t slot : source_[member].outputs) {
      if (slot != Schedule::kAbsent) open_group_[slot] = group;
    }
  }

  void Emit(Instruction instruction) {
    const RoutineRow* routine = instruction.routine();
    if (routine != nullptr && routine->gives_tiles && instruction.repeats == Instruction::Repeats::kNever)
      producer_[instruction.outputs[0]] = result_.size();
    result_.push_back(std::move(instruction));
  }

  void Close(size_t group) {
    std::vector<size_t> members = std::exchange(groups_[group], {});
    if (members.empty()) return;
    std::sort(members.begin(), members.end());
    std::unordered_map<size_t, size_t> reads;
    for (const size_t member : members) {
      SetGroupOfOutputs(member, kNone);
      for (const size_t slot : source_[member].inputs) ++reads[slot];
    }
    std::vector<Instruction> nodes;
    if (const size_t head = LatestProducerOfOnly(reads); head != kNone)
      nodes.push_back(std::exchange(result_[head], {}));
    for (const size_t member : members) nodes.push_back(std::move(source_[member]));
    result_.push_back(nodes.size() == 1 ? std::move(nodes[0]) : AsGroup(std::move(nodes)));
  }

  /// The latest routine that gives tiles, and whose result nothing but these reads needs.
  size_t LatestProducerOfOnly(const std::unordered_map<size_t, size_t>& reads) const {
    size_t latest = kNone;
    for (const auto& [slot, count] : reads) {
      if (slot == Schedule::kAbsent || producer_[slot] == kNone || count != uses_[slot]) continue;
      latest = latest == kNone ? producer_[slot] : std::max(latest, producer_[slot]);
    }
    return latest;
  }

  /// Its outputs are all the values that its members make; those that only members read are released with it.
  static Instruction AsGroup(std::vector<Instruction> members) {
    Instruction group{.node = members[0].node};
    for (const Instruction& member : members) {
      for (const size_t slot : member.inputs) {
        if (slot != Schedule::kAbsent && std::count(group.outputs.begin(), group.outputs.end(), slot) == 0)
          group.inputs.push_back(slot);
      }
      group.outputs.insert(group.outputs.end(), member.outputs.begin(), member.outputs.end());
    }
    group.members = std::move(members);
    return group;
  }

  std::vector<Instruction> source_;
  std::vector<size_t> uses_;  ///< By slot, as are the next two.
  std::vector<size_t> open_group_;
  std::vector<size_t> producer_;             ///< The place in the result of a routine that gives tiles.
  std::vector<std::vector<size_t>> groups_;  ///< The members of each open group, by its latest.
  std::vector<Instruction> result_;
};

}  // namespace

void GroupElementwiseNodes(InstructionList& list) { list.instructions = Grouper(list).Run(); }

}  // namespace opweave::runtime
