// Calibrates some kernels, and then times their tuned values beside the defaults, always-serial and
// always-parallel, from 1 Ki to 16 Mi elements.
#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <limits>

#include "opweave/call/sample_call.h"
#include "opweave/dispatch/operator_tuning.h"
#include "opweave/opweave.h"

namespace opweave::bench {
namespace {

using namespace runtime;
using Clock = std::chrono::steady_clock;

/// The defaults run twice, and the gap between those two shows the noise.
enum Way { kSerial, kParallel, kDefault, kDefaultAgain, kTuned, kWayCount };
using Times = std::array<double, kWayCount>;

double Microseconds(const SampleCall& call, const BoundOperator& bound, int calls) {
  const auto start = Clock::now();
  for (int index = 0; index < calls; ++index) call.Run(bound);
  return std::chrono::duration<double, std::micro>(Clock::now() - start).count() / calls;
}

/// Each way's time, taken as its median share of a round, so that the machine's slow spells cancel.
Times Measure(const SampleCall& call, const std::vector<BoundOperator>& ways) {
  const double estimate =
      std::min(Microseconds(call, ways[kDefault], 1), Microseconds(call, ways[kDefault], 1));
  const int calls = std::max(1, static_cast<int>(300 / estimate));
  const size_t rounds = estimate > 1000 ? 21 : 101;
  std::array<std::vector<double>, kWayCount> shares;
  double best_round = std::numeric_limits<double>::max();
  for (size_t round = 0; round < rounds; ++round) {
    Times times;
    double total = 0;
    for (size_t turn = 0; turn < kWayCount; ++turn) {
      const size_t way = (turn * (1 + round % 4) + round) % kWayCount;
      Microseconds(call, ways[way], calls);
      total += times[way] = Microseconds(call, ways[way], calls);
    }
    for (size_t way = 0; way < kWayCount; ++way) shares[way].push_back(times[way] / total);
    best_round = std::min(best_round, total);
  }
  Times medians;
  for (size_t way = 0; way < kWayCount; ++way) {
    std::sort(shares[way].begin(), shares[way].end());
    medians[way] = shares[way][rounds / 2] * best_round;
  }
  return medians;
}

struct Worst {
  double over_best = 0;
  double over_default = 0;
  double noise = 0;
};

void Compare(const OperatorRow& row, ElementType type, Worst& worst) {
  const KernelContext context;
  const KernelTuningKey key = TuningKeyOf(row, context.instruction_set(), type);
  const CalibrationBatchReport report = CalibrateRegisteredKernels(
      {.kernels = {key.kernel}, .implementations = {key.implementation}, .element_types = {type}});
  std::array<CpuTuning, kWayCount> values;
  values.fill(row.tuning->cpu.defaults);
  values[kSerial].parallel_min_bytes = std::numeric_limits<int64_t>::max();
  values[kParallel].parallel_min_bytes = 0;
  values[kTuned] = TypedTuning<CpuTuning>(report.calibrated.at(0));
  std::vector<BoundOperator> ways;
  ways.reserve(kWayCount);
  for (const CpuTuning& tuning : values) {
    ways.emplace_back(row, context.instruction_set(), &context.executor(),
                      std::vector(row.variants.size(), tuning));
  }
  const auto* variant = std::find_if(row.variants.begin(), row.variants.end(),
                                     [&](const VariantRow& item) { return item.main_type == type; });
  for (int64_t elements = 1 << 10; elements <= 1 << 24; elements *= 2) {
    const Times times = Measure(SampleCall(ways[kSerial], *variant, elements), ways);
    const double over_best = times[kTuned] / std::min(times[kSerial], times[kParallel]);
    const double over_default = times[kTuned] / times[kDefault];
    worst = {std::max(worst.over_best, over_best), std::max(worst.over_default, over_default),
             std::max({worst.noise, times[kDefault] / times[kDefaultAgain],
                       times[kDefaultAgain] / times[kDefault]})};
    std::printf("%-14s %-8s %9ld %10.2f %10.2f %10.2f %10.2f %11.3f %14.3f\n", row.name,
                ElementTypeName(type).c_str(), elements, times[kSerial], times[kParallel], times[kDefault],
                times[kTuned], over_best, over_default);
  }
}

}  // namespace
}  // namespace opweave::bench

int main() try {
  using namespace opweave;
  kernel::RegisterKernelFunctions();
  std::puts(
      "operator       type      elements  serial us   parallel    default      tuned  tuned/best  "
      "tuned/default");
  bench::Worst worst;
  bench::Compare(kernel::And::Row(), runtime::kBool, worst);
  bench::Compare(kernel::Greater::Row(), runtime::kFloat32, worst);
  bench::Compare(kernel::AddMul::Row(), runtime::kFloat32, worst);
  bench::Compare(kernel::MulMulSigmoid::Row(), runtime::kFloat16, worst);
  std::printf("\nworst tuned/best %.3f, worst tuned/default %.3f, worst default/default %.3f\n",
              worst.over_best, worst.over_default, worst.noise);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
