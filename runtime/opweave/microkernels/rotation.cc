#include "opweave/microkernels/rotation.h"

#include <algorithm>

#include "opweave/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "opweave/microkernels/rotation.cc"
#include <hwy/foreach_target.h>

#include "opweave/simd/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {
namespace {

template <class T>
void RotateHalves(const void* from, const void* cosines, const void* sines, int64_t pairs, void* to) {
  const T* x = static_cast<const T*>(from);
  T* y = static_cast<T*>(to);
  ForEachStep<HWY_LANES(scalar::Computed<T>)>(pairs, [=](auto step) HWY_ATTR {
    const auto real = step.Load(x);
    const auto imaginary = step.Load(x + pairs);
    const auto cos = step.Load(static_cast<const T*>(cosines));
    const auto sin = step.Load(static_cast<const T*>(sines));
    step.Store(cos * real - sin * imaginary, y);
    step.Store(sin * real + cos * imaginary, y + pairs);
  });
}

/// Sorts a piece of the head into halves, and back.
template <class T>
void RotateNeighbours(const void* from, const void* cosines, const void* sines, int64_t pairs, void* to) {
  constexpr int64_t kPiece = 128;
  using Word = hwy::UnsignedFromSize<sizeof(T)>;
  const hn::CappedTag<Word, 16> d;
  constexpr int64_t kLanes = std::min<int64_t>(HWY_LANES(Word), 16);
  Word sorted[2 * kPiece];
  Word turned[2 * kPiece];
  for (int64_t first = 0; first < pairs; first += kPiece) {
    const int64_t count = std::min(kPiece, pairs - first);
    const Word* x = static_cast<const Word*>(from) + 2 * first;
    Word* y = static_cast<Word*>(to) + 2 * first;
    int64_t at = 0;
    for (; at + kLanes <= count; at += kLanes) {
      hn::Vec<decltype(d)> real;
      hn::Vec<decltype(d)> imaginary;
      hn::LoadInterleaved2(d, x + 2 * at, real, imaginary);
      hn::StoreU(real, d, sorted + at);
      hn::StoreU(imaginary, d, sorted + count + at);
    }
    for (at *= 2; at < 2 * count; ++at) std::memcpy(sorted + at % 2 * count + at / 2, x + at, sizeof(T));
    RotateHalves<T>(sorted, static_cast<const T*>(cosines) + first, static_cast<const T*>(sines) + first,
                    count, turned);
    for (at = 0; at + kLanes <= count; at += kLanes)
      hn::StoreInterleaved2(hn::LoadU(d, turned + at), hn::LoadU(d, turned + count + at), d, y + 2 * at);
    for (at *= 2; at < 2 * count; ++at) std::memcpy(y + at, turned + at % 2 * count + at / 2, sizeof(T));
  }
}

template <class T>
constexpr microkernels::RotationMicrokernels kRotation = {RotateHalves<T>, RotateNeighbours<T>};

constexpr microkernels::RotationMicrokernels kRotations[] = {kRotation<float>, kRotation<double>,
                                                             kRotation<Float16>, kRotation<Bfloat16>};

}  // namespace
}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opweave::microkernels {

const RotationMicrokernels& RotationFor(int32_t element_type, runtime::InstructionSet instruction_set) {
  using namespace runtime;
  using namespace simd;
  static constexpr const RotationMicrokernels* kTable[] = OPWEAVE_PER_INSTRUCTION_SET(kRotations);
  static constexpr int32_t kOrder[] = {kFloat32, kFloat64, kFloat16, kBfloat16};
  return WidestUpTo(instruction_set, kTable)[std::ranges::find(kOrder, element_type) - kOrder];
}

}  // namespace opweave::microkernels
#endif
