#include "opweave/microkernels/normalization.h"

#include <algorithm>

#include "opweave/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "opweave/microkernels/normalization.cc"
#include <hwy/foreach_target.h>

#include "opweave/microkernels/narrowing-inl.h"
#include "opweave/simd/special-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {
namespace {

using microkernels::ChannelMaps;

template <class T, bool kRowsAreChannels>
void MapChannels(const std::byte* from, const ChannelMaps& maps, int64_t rows, int64_t columns,
                 std::byte* to) {
  const auto* centres = reinterpret_cast<const T*>(maps.centres);
  const auto* factors = reinterpret_cast<const T*>(maps.factors);
  const auto* shifts = reinterpret_cast<const T*>(maps.shifts);
  WithWidestStep<HWY_LANES(T)>(columns, [=]<size_t N>(WholeStep<N>) HWY_ATTR {
    using V = Vec<T, N>;
    for (int64_t row = 0; row < rows; ++row) {
      const T* x = reinterpret_cast<const T*>(from) + row * columns;
      T* y = reinterpret_cast<T*>(to) + row * columns;
      const int64_t channel = kRowsAreChannels ? row : 0;
      const V centre(centres[channel]);
      const V factor(factors[channel]);
      const V shift(shifts[channel]);
      const auto map = [&](WholeStep<N> step) HWY_ATTR {
        const auto pick = [step](V of_row, const T* of_columns)
                              HWY_ATTR { return kRowsAreChannels ? of_row : step.Load(of_columns); };
        const V centred = step.Load(x) - pick(centre, centres);
        step.Store(V(hn::MulAdd(centred.raw, pick(factor, factors).raw, pick(shift, shifts).raw)), y);
      };
      for (int64_t at = 0; at < columns - int64_t{N}; at += N) map({at});
      map({columns - int64_t{N}});
    }
  });
}

template <class T>
void SquareRun(const std::byte* x, int64_t count, std::byte* y) {
  ForEachStep<HWY_LANES(T)>(count, [=](auto step) HWY_ATTR {
    const auto value = step.Load(reinterpret_cast<const T*>(x));
    step.Store(value * value, reinterpret_cast<T*>(y));
  });
}

/// The usual powers are roots, which are much quicker.
template <class V>
HWY_INLINE V DampingPower(V base, double power) {
  if (power == 0.5) return Sqrt(base);
  if (power != 0.75) return Pow(base, V(power));
  const V root = Sqrt(base);
  return root * Sqrt(root);
}

template <class T>
void DampRun(const std::byte* x, const std::byte* sums, const microkernels::Damping& given, int64_t count,
             std::byte* y) {
  const microkernels::Damping damping = given;
  ForEachStep<HWY_LANES(T)>(count, [=](auto step) HWY_ATTR {
    const auto base = step.Load(reinterpret_cast<const T*>(sums)) * damping.factor + damping.bias;
    step.Store(step.Load(reinterpret_cast<const T*>(x)) / DampingPower(base, damping.power),
               reinterpret_cast<T*>(y));
  });
}

template <class T>
constexpr microkernels::NormalizationMicrokernels kNormalization = {
    MapChannels<T, true>, MapChannels<T, false>, SquareRun<T>, DampRun<T>};

constexpr microkernels::NormalizationMicrokernels kNormalizations[] = {kNormalization<float>,
                                                                       kNormalization<double>};

}  // namespace
}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opweave::microkernels {

const NormalizationMicrokernels& NormalizationFor(int32_t element_type,
                                                  runtime::InstructionSet instruction_set) {
  using namespace simd;
  static constexpr const NormalizationMicrokernels* kTable[] = OPWEAVE_PER_INSTRUCTION_SET(kNormalizations);
  return WidestUpTo(instruction_set, kTable)[element_type == runtime::kFloat64 ? 1 : 0];
}

}  // namespace opweave::microkernels
#endif
