// Loops that only move bytes or only multiply and add, which benchmarks draw as the machine's limits.
#include "opweave/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "native/limits.cc"
#include <hwy/foreach_target.h>

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include <numeric>
#include <span>
#include <vector>

#include "native/arrays.h"
#include "opweave/base/error.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {
namespace {

/// Each array is cut into `groups` parts. For parts `first` up to `last`, reads the inputs and writes the
/// output, which is the last array.
void MoveGroups(std::span<const std::span<uint64_t>> arrays, size_t groups, size_t first, size_t last,
                bool stream) {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::ScalableTag<uint64_t> d;
  size_t words[runtime::kMaxOperands];
  for (size_t array = 0; array < arrays.size(); ++array) words[array] = arrays[array].size() / groups;
  const size_t output = arrays.size() - 1;
  auto mixed = hn::Zero(d);
  for (size_t group = first; group < last; ++group) {
    for (size_t array = 0; array < output; ++array) {
      const uint64_t* from = arrays[array].data() + group * words[array];
      for (size_t word = 0; word < words[array]; word += hn::Lanes(d))
        mixed = hn::Xor(mixed, hn::Load(d, from + word));
    }
    uint64_t* to = arrays[output].data() + group * words[output];
    for (size_t word = 0; word < words[output]; word += hn::Lanes(d)) {
      stream ? hn::Stream(mixed, d, to + word) : hn::Store(mixed, d, to + word);
    }
  }
  hwy::FlushStream();
}

/// Runs enough independent chains of multiply-adds to keep every unit busy, and counts the operations.
double MultiplyAndAdd(size_t rounds, float factor) {
  namespace hn = hwy::HWY_NAMESPACE;
  constexpr size_t kChains = 12;
  const hn::ScalableTag<float> d;
  const auto by = hn::Set(d, factor);
  hn::Vec<decltype(d)> chains[kChains];
  for (size_t chain = 0; chain < kChains; ++chain) chains[chain] = hn::Set(d, static_cast<float>(chain));
  for (size_t round = 0; round < rounds; ++round) {
    HWY_UNROLL(12)
    for (auto& chain : chains) chain = hn::MulAdd(chain, by, by);
  }
  auto sum = hn::Zero(d);
  for (const auto& chain : chains) sum = hn::Add(sum, chain);
  [[maybe_unused]] const volatile float kept = hn::GetLane(sum);
  return static_cast<double>(2 * kChains * hn::Lanes(d) * rounds);
}

}  // namespace
}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opweave::simd {
namespace {

constexpr decltype(&HWY_STATIC_DISPATCH(MoveGroups)) kMoveGroups[] = OPWEAVE_PER_INSTRUCTION_SET(MoveGroups);
constexpr decltype(&HWY_STATIC_DISPATCH(MultiplyAndAdd)) kMultiplyAndAdd[] =
    OPWEAVE_PER_INSTRUCTION_SET(MultiplyAndAdd);

}  // namespace
}  // namespace opweave::simd

namespace opweave::python {
namespace {

/// Scratch arrays of an operator's sizes, cut into the same number of groups so that they advance together.
class StreamingLimit {
 public:
  /// The last size is the output's.
  explicit StreamingLimit(const nb::list& sizes_in_bytes) {
    constexpr size_t kLineWords = 8;
    constexpr size_t kOutputBytesPerGroup = 256;
    const size_t count = sizes_in_bytes.size();
    if (count < 2 || count > runtime::kMaxOperands) Fail("expected 2 to ", runtime::kMaxOperands, " sizes");
    groups_ = std::max<size_t>(nb::cast<size_t>(sizes_in_bytes[count - 1]) / kOutputBytesPerGroup, 1);
    for (const nb::handle size : sizes_in_bytes) {
      const size_t lines = (nb::cast<size_t>(size) / groups_ + 32) / 64;
      storage_.emplace_back(runtime::kUint64,
                            runtime::Shape{static_cast<int64_t>(lines * kLineWords * groups_)});
      arrays_.push_back(storage_.back().mutable_values<uint64_t>());
      std::fill(arrays_.back().begin(), arrays_.back().end(), arrays_.size());
    }
  }

  void Run(bool parallel, bool stream) const {
    const runtime::KernelContext& context = OperatorContext();
    const auto move = simd::kMoveGroups[static_cast<size_t>(context.instruction_set())];
    const size_t shares = parallel ? context.executor().concurrency() : 1;
    context.executor().ParallelFor(shares, [&](size_t share) {
      move(arrays_, groups_, groups_ * share / shares, groups_ * (share + 1) / shares, stream);
    });
  }

 private:
  size_t groups_;
  std::vector<runtime::Tensor> storage_;
  std::vector<std::span<uint64_t>> arrays_;
};

/// Multiplies and adds on every thread for a few milliseconds, and returns how many operations that was.
double RunFmaLoop() {
  constexpr size_t kRounds = 1 << 20;
  const runtime::KernelContext& context = OperatorContext();
  const auto loop = simd::kMultiplyAndAdd[static_cast<size_t>(context.instruction_set())];
  std::vector<double> operations(context.executor().concurrency());
  context.executor().ParallelFor(operations.size(),
                                 [&](size_t share) { operations[share] = loop(kRounds, 0.5F); });
  return std::reduce(operations.begin(), operations.end());
}

}  // namespace

void BindLimits(nb::module_& module) {
  nb::class_<StreamingLimit>(module, "StreamingLimit")
      .def(nb::init<const nb::list&>())
      .def("run", &StreamingLimit::Run);
  module.def("run_fma_loop", &RunFmaLoop);
}

}  // namespace opweave::python
#endif
