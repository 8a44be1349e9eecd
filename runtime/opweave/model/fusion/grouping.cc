// Finds the groups of elementwise nodes. A group grows until another node needs one of its values, so no path
// leaves a group and comes back to it. It runs in the place of its last member.
#include <algorithm>
#include <set>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "opweave/graph/schedule.h"
#include "opweave/model/passes.h"

namespace opweave::runtime {
namespace {

constexpr size_t kNoPlace = SIZE_MAX;
/// Bounds the time to plan a group for new shapes.
constexpr size_t kMaxGroupSize = 64;

class Grouper {
 public:
  explicit Grouper(InstructionList& list)
      : instructions_(list.instructions),
        liveness_(instructions_, list.output_slots),
        uses_(list.slot_count),
        open_group_(list.slot_count, kNoPlace),
        producer_(list.slot_count, kNoPlace),
        groups_(instructions_.size()),
        allocations_before_(instructions_.size() + 1) {
    for (const size_t slot : list.output_slots) ++uses_[slot];
    for (size_t index = 0; index < instructions_.size(); ++index) {
      const Instruction& instruction = instructions_[index];
      for (const size_t slot : instruction.inputs) {
        if (slot != Schedule::kAbsent) ++uses_[slot];
      }
      for (const size_t slot : instruction.outputs) {
        if (slot != Schedule::kAbsent) producer_[slot] = index;
      }
      allocations_before_[index + 1] = allocations_before_[index] + (MayAllocate(instruction) ? 1 : 0);
    }
  }

  void Run() {
    for (size_t index = 0; index < instructions_.size(); ++index) Visit(index);
    for (size_t group = 0; group < groups_.size(); ++group) Close(group);
    std::erase_if(instructions_, [](const Instruction& instruction) { return instruction.node == nullptr; });
  }

 private:
  static bool Joins(const Instruction& instruction) {
    return instruction.spec != nullptr && instruction.inputs.size() <= kMaxGroupSize &&
           instruction.spec->is_elementwise() && !instruction.spec->stores_inputs() &&
           instruction.repeats == Instruction::Repeats::kNever;
  }

  static bool MayAllocate(const Instruction& instruction) {
    return instruction.repeats == Instruction::Repeats::kNever &&
           (instruction.routine() == nullptr || !instruction.routine()->reshapes);
  }

  void Visit(size_t index) {
    const bool joins = Joins(instructions_[index]);
    std::vector<size_t>& members = groups_[index];
    std::set<size_t> feeding;
    for (const size_t slot : instructions_[index].inputs) {
      if (joins && slot != Schedule::kAbsent && open_group_[slot] != kNoPlace)
        feeding.insert(groups_[open_group_[slot]].begin(), groups_[open_group_[slot]].end());
    }
    for (const size_t slot : instructions_[index].inputs) {
      const size_t group = slot != Schedule::kAbsent ? open_group_[slot] : kNoPlace;
      if (group == kNoPlace || group == index) continue;
      if (!joins || members.size() + groups_[group].size() >= kMaxGroupSize ||
          !CanWait(group, index, feeding)) {
        Close(group);
        continue;
      }
      for (const size_t member : std::exchange(groups_[group], {})) Admit(member, index);
    }
    if (joins) Admit(index, index);
  }

  /// Whether some instruction between the two, other than those of `own`, may allocate.
  template <class Places>
  bool HasWorkBetween(size_t first, size_t last, const Places& own) const {
    const size_t own_between =
        std::ranges::count_if(own, [=](size_t place) { return first < place && place < last; });
    return allocations_before_[last] > allocations_before_[first + 1] + own_between;
  }

  /// Whether a run would have freed the value before it came to `index`.
  bool IsFreedBefore(size_t slot, size_t index) const {
    return slot != Schedule::kAbsent && producer_[slot] != kNoPlace && liveness_.EndOf(slot) < index;
  }

  /// Whether a group can be put off past other allocations. Until then it keeps its inputs alive instead of
  /// its results, so those inputs must be no more and no wider.
  bool CanWait(size_t group, size_t until, const std::set<size_t>& feeding) const {
    if (!HasWorkBetween(group, until, feeding)) return true;
    std::unordered_set<size_t> outliving;
    size_t results = 0;
    bool changes_type = false;
    for (const size_t member : groups_[group]) {
      const Instruction& instruction = instructions_[member];
      for (const size_t slot : instruction.inputs) {
        if (IsFreedBefore(slot, until) && open_group_[slot] != group) outliving.insert(slot);
      }
      results += std::ranges::count_if(instruction.outputs, [&](size_t slot) {
        return slot != Schedule::kAbsent && !IsFreedBefore(slot, until);
      });
      const OperatorRow& row = instruction.spec->row();
      changes_type = changes_type || std::string_view(row.inputs[0].type) != row.outputs[0].type;
    }
    return outliving.size() <= (changes_type ? 0 : results);
  }

  void Admit(size_t member, size_t group) {
    groups_[group].push_back(member);
    SetGroupOfOutputs(member, group);
  }

  void SetGroupOfOutputs(size_t member, size_t group) {
    for (const size_t slot : instructions_[member].outputs) {
      if (slot != Schedule::kAbsent) open_group_[slot] = group;
    }
  }

  void Close(size_t group) {
    std::vector<size_t> members = std::exchange(groups_[group], {});
    if (members.empty()) return;
    std::sort(members.begin(), members.end());
    std::unordered_map<size_t, size_t> reads;
    for (const size_t member : members) {
      SetGroupOfOutputs(member, kNoPlace);
      for (const size_t slot : instructions_[member].inputs) ++reads[slot];
    }
    if (const size_t head = LatestProducerOfOnly(reads, members); head != kNoPlace)
      members.insert(members.begin(), head);
    if (members.size() == 1) return;
    std::vector<Instruction> nodes;
    nodes.reserve(members.size());
    for (const size_t member : members) nodes.push_back(std::exchange(instructions_[member], {}));
    instructions_[group] = AsGroup(std::move(nodes));
  }

  /// The latest routine that gives tiles, whose result nothing but these reads needs, and that can wait.
  size_t LatestProducerOfOnly(const std::unordered_map<size_t, size_t>& reads,
                              const std::vector<size_t>& members) const {
    const size_t group = members.back();
    size_t latest = kNoPlace;
    for (const auto& [slot, count] : reads) {
      if (slot == Schedule::kAbsent || producer_[slot] == kNoPlace || count != uses_[slot]) continue;
      const Instruction& producer = instructions_[producer_[slot]];
      if (producer.routine() == nullptr || !producer.routine()->gives_tiles ||
          producer.repeats != Instruction::Repeats::kNever)
        continue;
      if (HasWorkBetween(producer_[slot], group, members) &&
          std::ranges::any_of(producer.inputs, [&](size_t input) { return IsFreedBefore(input, group); }))
        continue;
      latest = latest == kNoPlace ? producer_[slot] : std::max(latest, producer_[slot]);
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

  std::vector<Instruction>& instructions_;
  Liveness liveness_;
  std::vector<size_t> uses_;  ///< By slot, as are the next two.
  std::vector<size_t> open_group_;
  std::vector<size_t> producer_;
  std::vector<std::vector<size_t>> groups_;  ///< The members of each open group, by its latest.
  std::vector<size_t> allocations_before_;   ///< By instruction: how many before it may allocate.
};

}  // namespace

void GroupElementwiseNodes(InstructionList& list) { Grouper(list).Run(); }

}  // namespace opweave::runtime
