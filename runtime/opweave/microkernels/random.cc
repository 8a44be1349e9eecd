#include "opweave/microkernels/random.h"

#include <numbers>

#include "opweave/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "opweave/microkernels/random.cc"
#include <hwy/foreach_target.h>

#include "opweave/simd/rows-inl.h"
#include "opweave/simd/special-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {
namespace {

using microkernels::kRandomBlock;

constexpr int64_t kCounterLanes = HWY_LANES(uint32_t);
using Words = Vec<uint32_t, kCounterLanes>;

/// A round for each rotation, and then the key's injection number `injection`.
template <int... kRotations>
HWY_INLINE void Mix(Words& first, Words& second, const uint32_t (&keys)[3], uint32_t injection) {
  ((first = first + second, second = Words(hn::RotateRight<32 - kRotations>(second.raw)) ^ first), ...);
  first = first + keys[injection % 3];
  second = second + (keys[(injection + 1) % 3] + injection);
}

/// Encrypts `count` counters from `start`, a multiple of it. The first words of all come before the second.
void Encrypt(uint64_t key, uint64_t start, int64_t count, uint32_t* words) {
  const auto low = static_cast<uint32_t>(key);
  const auto high = static_cast<uint32_t>(key >> 32);
  const uint32_t keys[] = {low, high, low ^ high ^ 0x1BD11BDAU};
  const Words lane = hn::Iota(Words::D(), 0);
  for (int64_t at = 0; at < count; at += kCounterLanes) {
    Words first = lane + (static_cast<uint32_t>(start + at) + low);
    Words second(static_cast<uint32_t>(start >> 32) + high);
    Mix<13, 15, 26, 6>(first, second, keys, 1);
    Mix<17, 29, 16, 24>(first, second, keys, 2);
    Mix<13, 15, 26, 6>(first, second, keys, 3);
    Mix<17, 29, 16, 24>(first, second, keys, 4);
    Mix<13, 15, 26, 6>(first, second, keys, 5);
    WholeStep<kCounterLanes>{at}.Store(first, words);
    WholeStep<kCounterLanes>{at}.Store(second, words + count);
  }
}

template <class T>
void DrawUniform(uint64_t key, uint64_t block, T* numbers) {
  constexpr int64_t kCounters = kRandomBlock * sizeof(T) / 8;
  constexpr int64_t kLanes = HWY_LANES(T);
  HWY_ALIGN uint32_t words[2 * kCounters];
  Encrypt(key, block * kCounters, kCounters, words);
  for (WholeStep<kLanes> step{0}; step.at < kRandomBlock; step.at += kLanes) {
    const auto top = [&]<int kBits>(const uint32_t* from) HWY_ATTR {
      return Cast<T>(
          BitCast<int32_t>(Vec<uint32_t, kLanes>(hn::ShiftRight<32 - kBits>(step.Load(from).raw))));
    };
    const auto coarse = top.template operator()<24>(words) * 0x1p-24;
    if constexpr (std::is_same_v<T, float>) {
      step.Store(coarse, numbers);
    } else {
      step.Store(coarse + top.template operator()<29>(words + kCounters) * 0x1p-53, numbers);
    }
  }
}

template <class T>
void DrawNormal(uint64_t key, uint64_t block, T* numbers) {
  constexpr int64_t kLanes = HWY_LANES(T);
  DrawUniform(key, block, numbers);
  T* const others = numbers + kRandomBlock / 2;
  for (WholeStep<kLanes> step{0}; step.at < kRandomBlock / 2; step.at += kLanes) {
    const auto radius = Sqrt(-2 * Log(1 - step.Load(numbers)));
    const auto angle = step.Load(others) * (2 * std::numbers::pi);
    step.Store(radius * Cos(angle), numbers);
    step.Store(radius * Sin(angle), others);
  }
}

template <class T>
void WeighLogits(T* logits, int64_t count) {
  constexpr int64_t kLanes = HWY_LANES(T);
  const T peak =
      FoldRow<FoldMaxIgnoringNan, T, kLanes>(count, [=](auto step) HWY_ATTR { return step.Load(logits); });
  ForEachStep<kLanes>(count,
                      [=](auto step) HWY_ATTR { step.Store(ExpOfScores(step.Load(logits) - peak), logits); });
}

template <class T>
constexpr microkernels::RandomMicrokernels<T> kRandomDescriptor = {DrawUniform<T>, DrawNormal<T>,
                                                                   WeighLogits<T>};

template <class T>
constexpr const microkernels::RandomMicrokernels<T>* kRandom = &kRandomDescriptor<T>;

}  // namespace
}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opweave::microkernels {

template <class T>
const RandomMicrokernels<T>& RandomFor(runtime::InstructionSet instruction_set) {
  using namespace simd;
  static constexpr const RandomMicrokernels<T>* kTable[] = OPWEAVE_PER_INSTRUCTION_SET(kRandom<T>);
  return *WidestUpTo(instruction_set, kTable);
}

template const RandomMicrokernels<float>& RandomFor(runtime::InstructionSet);
template const RandomMicrokernels<double>& RandomFor(runtime::InstructionSet);

}  // namespace opweave::microkernels
#endif
