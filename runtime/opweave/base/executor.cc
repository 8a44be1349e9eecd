#include "opweave/base/executor.h"

#include "opweave/base/interruption.h"
#include "opweave/memory/memory_budget.h"

namespace opweave::runtime {

void Team::RunShares(int64_t count, int64_t shares, RangeTask task) const {
  const auto run = [share = count / shares, extra = count % shares, task,
                    budget = MemoryBudget::Current()](size_t number) {
    const auto index = static_cast<int64_t>(number);
    const int64_t begin = index * share + std::min(index, extra);
    const MemoryBudget::Joined joined(budget);
    Interruption::Check();
    task.call(task.context, begin, begin + share + (index < extra ? 1 : 0));
  };
  if (threads() > 1) return executor->ParallelFor(shares, run);
  for (int64_t index = 0; index < shares; ++index) run(index);
}

}  // namespace opweave::runtime
