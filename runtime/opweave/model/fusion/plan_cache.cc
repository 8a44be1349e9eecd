#include "opweave/model/fusion/plan_cache.h"

#include <algorithm>

namespace opweave::runtime {

PlanCache::PlanCache(const Instruction& group) : group_(group), slots_(group.inputs) {
  if (const Instruction& head = group.members[0]; head.routine() != nullptr)
    slots_.push_back(head.outputs[0]);
  std::ranges::sort(slots_);
  slots_.erase(std::unique(slots_.begin(), slots_.end()), slots_.end());
}

void PlanCache::ReadPattern(std::span<const Value* const> values) {
  pattern_.clear();
  lengths_.clear();
  for (const size_t slot : slots_) {
    pattern_.push_back(Signature::KindOf(*values[slot]));
    if (!values[slot]->is_tensor()) continue;
    for (const int64_t length : values[slot]->tensor().shape()) {
      const auto place = std::ranges::find(lengths_, length) - lengths_.begin();
      if (length > 1 && place == std::ssize(lengths_)) lengths_.push_back(length);
      pattern_.push_back(length > 1 ? 2 + place : length);
    }
  }
}

std::span<Stage> PlanCache::StagesFor(std::span<const Value* const> values) {
  constexpr size_t kMostPlans = 16;
  Signature::Reader reader(last_shapes_);
  for (const size_t slot : slots_) reader.Read(*values[slot]);
  if (reader.Finish() && !plans_.empty()) return plans_.front().stages;

  ReadPattern(values);
  const auto found = std::ranges::find(plans_, pattern_, &Plan::pattern);
  if (found == plans_.end()) {
    if (plans_.size() == kMostPlans) plans_.pop_back();
    plans_.push_front({pattern_, lengths_, PlanStages(group_, values)});
    return plans_.front().stages;
  }
  plans_.splice(plans_.begin(), plans_, found);
  for (Stage& stage : found->stages) {
    for (int64_t& length : stage.shape) {
      if (length > 1) length = lengths_[std::ranges::find(found->lengths, length) - found->lengths.begin()];
    }
  }
  found->lengths = lengths_;
  return found->stages;
}

}  // namespace opweave::runtime
