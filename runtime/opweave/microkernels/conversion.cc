#include "opweave/microkernels/conversion.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "opweave/base/convert.h"
#include "opweave/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "opweave/microkernels/conversion.cc"
#include <hwy/foreach_target.h>

#include "opweave/simd/cast-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {
namespace {

template <class From, class To>
void ConvertFloats(const std::byte* source, int64_t source_stride, std::byte* target, int64_t target_stride,
                   int64_t count) {
  constexpr int64_t kLanes = sizeof(From) == 8 || sizeof(To) == 8 ? HWY_LANES(double) : HWY_LANES(float);
  int64_t at = 0;
  for (; source_stride == sizeof(From) && target_stride == sizeof(To) && at + kLanes <= count; at += kLanes) {
    const auto values = Lanes<From>::template Load<kLanes, uint8_t>(source + at * sizeof(From));
    Lanes<To>::Store(Cast<To>(values), target + at * sizeof(To), false);
  }
  for (; at < count; ++at) {
    const To value = scalar::Convert<To>(*reinterpret_cast<const From*>(source + at * source_stride));
    std::memcpy(target + at * target_stride, &value, sizeof(value));
  }
}

template <class From, class To>
constexpr microkernels::ConversionMicrokernel ConversionOrNull() {
  if constexpr (!std::is_same_v<From, To>) return ConvertFloats<From, To>;
  return nullptr;
}

template <class From>
constexpr std::array kConversionsFrom = {ConversionOrNull<From, float>(), ConversionOrNull<From, double>(),
                                         ConversionOrNull<From, Float16>(),
                                         ConversionOrNull<From, Bfloat16>()};

constexpr std::array<microkernels::ConversionMicrokernel, 4> kConversions[] = {
    kConversionsFrom<float>, kConversionsFrom<double>, kConversionsFrom<Float16>, kConversionsFrom<Bfloat16>};

}  // namespace
}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opweave::microkernels {

ConversionMicrokernel ConversionFor(int32_t from, int32_t to, runtime::InstructionSet instruction_set) {
  using namespace runtime;
  using namespace simd;
  static constexpr const std::array<ConversionMicrokernel, 4>* kTable[] =
      OPWEAVE_PER_INSTRUCTION_SET(kConversions);
  static constexpr std::array<int32_t, 4> kOrder = {kFloat32, kFloat64, kFloat16, kBfloat16};
  const auto index_of = [](int32_t type) { return std::ranges::find(kOrder, type) - kOrder.begin(); };
  return WidestUpTo(instruction_set, kTable)[index_of(from)][index_of(to)];
}

}  // namespace opweave::microkernels
#endif
