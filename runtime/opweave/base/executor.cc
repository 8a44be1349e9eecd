#include "opweave/base/executor.h"

#include "opweave/base/interruption.h"
#include "opweave/memory/memory_budget.h"

namespace opweave::runtime {

void Team::RunShares(int64_t count, int64_t shares, RangeTask task) const {
  // The longer shares are spread out, so that each thread's run of them is equally long.
  const auto start_of = [share = count / shares, extra = count % shares, shares](int64_t index) {
    return index * share + index * extra / shares;
  };
  const auto run = [start_of, task, budget = MemoryBudget::Current()](size_t number) {
    const auto index = static_cast<int64_t>(number);
    const MemoryBudget::Joined joined(budget);
    Interruption::Check();
    task.call(task.context, start_of(index), start_of(index + 1));
  };
  if (threads() > 1) return executor->ParallelFor(shares, run);
  for (int64_t index = 0; index < shares; ++index) run(index);
}

}  // namespace opweave::runtime
