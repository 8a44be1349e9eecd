#include "opweave/routines/quantized/step_runs.h"

#include <algorithm>

namespace opweave::routines {
namespace {

using microkernels::StepRun;

/// Longer runs would save little, and their ends are harder to predict.
constexpr int32_t kLongestRun = 16;

/// For each 16-bit sum of a run: its positive weights so far, and the magnitudes of its negative ones.
class RunWeights {
 public:
  explicit RunWeights(int64_t width) : rises_(2 * width), falls_(2 * width) {}

  void Clear() {
    std::ranges::fill(rises_, 0);
    std::ranges::fill(falls_, 0);
  }

  /// Returns whether every sum is still safe.
  bool Add(const int8_t* step) {
    int16_t* __restrict rises = rises_.data();
    int16_t* __restrict falls = falls_.data();
    int16_t greatest = 0;
    for (size_t sum = 0, count = rises_.size(); sum < count; ++sum) {
      const int16_t first = step[2 * sum];       // NOLINT(bugprone-signed-char-misuse)
      const int16_t second = step[2 * sum + 1];  // NOLINT(bugprone-signed-char-misuse)
      const auto rise = static_cast<int16_t>(std::max<int16_t>(first, 0) + std::max<int16_t>(second, 0));
      rises[sum] = static_cast<int16_t>(rises[sum] + rise);
      falls[sum] = static_cast<int16_t>(falls[sum] + rise - first - second);
      greatest = std::max(greatest, std::max(rises[sum], falls[sum]));
    }
    return greatest <= microkernels::kMostRunWeight;
  }

 private:
  std::vector<int16_t> rises_;
  std::vector<int16_t> falls_;
};

}  // namespace

StripInRuns CutIntoRuns(const int8_t* weights, int64_t segments, int64_t steps, int64_t width) {
  const int64_t step_bytes = 4 * width;
  const auto step_at = [=](int64_t segment, int64_t step) {
    return weights + (segment * steps + step) * step_bytes;
  };
  // Here a run of no steps stands for a step that is halved.
  std::vector<StepRun> found;
  RunWeights sums(width);
  for (int32_t segment = 0; segment < segments; ++segment) {
    for (int32_t first = 0; first < steps; first += std::max(found.back().steps, 1)) {
      sums.Clear();
      int32_t length = 0;
      while (length < kLongestRun && first + length < steps && sums.Add(step_at(segment, first + length)))
        ++length;
      found.push_back({segment, first, length});
    }
  }
  std::ranges::stable_sort(found, {}, &StepRun::steps);

  StripInRuns strip;
  strip.weights.reserve((segments * steps + std::ranges::count(found, 0, &StepRun::steps)) * step_bytes);
  for (const StepRun& run : found) {
    const std::span source(step_at(run.segment, run.first_step), std::max(run.steps, 1) * step_bytes);
    if (run.steps > 0) {
      strip.weights.insert(strip.weights.end(), source.begin(), source.end());
      strip.runs.push_back(run);
      continue;
    }
    for (const int8_t weight : source) strip.weights.push_back(static_cast<int8_t>(weight / 2));
    for (const int8_t weight : source) strip.weights.push_back(static_cast<int8_t>(weight - weight / 2));
    strip.runs.insert(strip.runs.end(), 2, {run.segment, run.first_step, 1});
  }
  return strip;
}

}  // namespace opweave::routines
