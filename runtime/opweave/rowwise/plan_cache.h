#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "opweave/op/inputs.h"

namespace opweave::rowwise {

/// Appends all that a plan for this call depends on.
void AppendPlanKey(const ops::Inputs& inputs, const runtime::AttributeValue* attributes, uint32_t wanted,
                   std::vector<int64_t>& key);

/// A device's schedule for a call. Each thread keeps its latest ones, so a repeated call plans nothing and
/// allocates nothing.
template <class Schedule>
std::shared_ptr<const Schedule> ScheduleFor(const ops::Inputs& inputs,
                                            const runtime::AttributeValue* attributes, uint32_t wanted) {
  constexpr size_t kKept = 64;
  struct Entry {
    std::vector<int64_t> key;
    std::shared_ptr<const Schedule> schedule;
  };
  thread_local std::vector<Entry> latest_last;
  thread_local std::vector<int64_t> key;
  key.clear();
  AppendPlanKey(inputs, attributes, wanted, key);
  const auto found = std::find_if(latest_last.rbegin(), latest_last.rend(),
                                  [](const Entry& entry) { return entry.key == key; });
  if (found != latest_last.rend()) {
    std::rotate(found.base() - 1, found.base(), latest_last.end());
  } else {
    latest_last.push_back({key, std::make_shared<const Schedule>(inputs, attributes, wanted)});
    if (latest_last.size() > kKept) latest_last.erase(latest_last.begin());
  }
  return latest_last.back().schedule;
}

}  // namespace opweave::rowwise
