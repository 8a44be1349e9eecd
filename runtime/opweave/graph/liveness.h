// When each value is needed for the last time. Scheduling, memory planning and fusion all ask this.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

namespace opweave::runtime {

/// The slot of an input or output that is left out.
inline constexpr size_t kAbsentSlot = SIZE_MAX;

/// A step is anything with lists of slots called `inputs` and `outputs`.
class Liveness {
 public:
  static constexpr size_t kForever = SIZE_MAX;

  /// The slots in `kept` outlive all the steps.
  template <class Steps>
  Liveness(const Steps& steps, std::span<const size_t> kept) {
    size_t index = 0;
    for (const auto& step : steps) {
      for (const auto* slots : {&step.inputs, &step.outputs}) {
        for (const size_t slot : *slots) ends_[slot] = index;
      }
      ++index;
    }
    for (const size_t slot : kept) ends_[slot] = kForever;
    ends_[kAbsentSlot] = kForever;
  }

  /// The last step that reads or makes a slot.
  size_t EndOf(size_t slot) const { return ends_.at(slot); }

  /// The slots that nothing needs after the step at `index`, each once.
  template <class Step>
  std::vector<size_t> ReleasedBy(size_t index, const Step& step) const {
    std::vector<size_t> released;
    for (const auto* slots : {&step.inputs, &step.outputs})
      std::ranges::copy_if(*slots, std::back_inserter(released),
                           [&](size_t slot) { return EndOf(slot) == index; });
    std::ranges::sort(released);
    released.erase(std::unique(released.begin(), released.end()), released.end());
    return released;
  }

 private:
  std::unordered_map<size_t, size_t> ends_;
};

}  // namespace opweave::runtime
