#include "opweave/memory/text.h"

#include "opweave/base/error.h"
#include "opweave/memory/memory_budget.h"

namespace opweave::runtime {

std::shared_ptr<MemoryBudget::Strings> MemoryBudget::NewStrings(size_t count) {
  auto strings = std::make_shared<Strings>();
  strings->charge.Add(count * sizeof(std::string));
  strings->items.resize(count);
  if (MemoryBudget* budget = Current()) {
    const std::lock_guard lock(budget->mutex_);
    budget->unsettled_.push_back(strings);
  }
  return strings;
}

void ReserveText(uint64_t bytes) {
  MemoryBudget* budget = MemoryBudget::Current();
  if (budget == nullptr) return;
  WithPlace("a string", [&] { budget->RequireRoom(bytes); });
  budget->reserved_text_.fetch_add(bytes);
}

void MemoryBudget::SettleText() {
  MemoryBudget* budget = Current();
  if (budget == nullptr || (budget->unsettled_.empty() && budget->reserved_text_.load() == 0)) return;
  budget->reserved_text_.store(0);
  for (const std::weak_ptr<Strings>& made : std::exchange(budget->unsettled_, {})) {
    const std::shared_ptr<Strings> strings = made.lock();
    if (!strings) continue;
    uint64_t bytes = 0;
    for (const std::string& text : strings->items) bytes += BytesOutside(text.size());
    WithPlace("its text", [&] { strings->charge.Add(bytes); });
  }
}

}  // namespace opweave::runtime
