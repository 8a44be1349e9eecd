#include "opweave/microkernels/winograd.h"

#include "opweave/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "opweave/microkernels/winograd.cc"
#include <hwy/foreach_target.h>

#include "opweave/microkernels/store-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {
namespace {

using detail::MulAdd;
using microkernels::kWinogradInputs;
using microkernels::kWinogradOutputs;
using microkernels::WinogradOutput;
using microkernels::WinogradPoints;

constexpr int64_t kFloatLanes = HWY_LANES(float);
using Floats = Vec<float, kFloatLanes>;
using RawFloats = hn::Vec<Floats::D>;

// The polynomials are evaluated at 0, +-a, +-b and infinity. These a and b give a quarter of the rounding
// error of 1 and 2, and make every factor of the first two transforms exact.
constexpr double kA = 0.625;
constexpr double kB = 1.5;
constexpr double kAa = kA * kA;
constexpr double kBb = kB * kB;

/// Each transform takes its operands from `get(index)`, and gives its results to `put(index, value)`.
template <class Get, class Put>
HWY_INLINE void TransformInputLine(const Get& get, const Put& put) {
  const Floats d1 = get(1);
  const Floats d2 = get(2);
  const Floats d3 = get(3);
  const Floats d4 = get(4);
  put(0, MulAdd(get(0), kAa * kBb, MulAdd(d2, -(kAa + kBb), d4)));
  const Floats even_a = MulAdd(d2, -kBb, d4);
  const Floats odd_a = MulAdd(d1, -kBb, d3);
  put(1, MulAdd(odd_a, kA, even_a));
  put(2, MulAdd(odd_a, -kA, even_a));
  const Floats even_b = MulAdd(d2, -kAa, d4);
  const Floats odd_b = MulAdd(d1, -kAa, d3);
  put(3, MulAdd(odd_b, kB, even_b));
  put(4, MulAdd(odd_b, -kB, even_b));
  put(5, MulAdd(d1, kAa * kBb, MulAdd(d3, -(kAa + kBb), get(5))));
}

template <class Get, class Put>
HWY_INLINE void TransformWeightLine(const Get& get, const Put& put) {
  const Floats g0 = get(0);
  const Floats g1 = get(1);
  const Floats g2 = get(2);
  const Floats even_a = MulAdd(g2, kAa, g0);
  const Floats even_b = MulAdd(g2, kBb, g0);
  put(0, g0);
  put(1, MulAdd(g1, kA, even_a));
  put(2, MulAdd(g1, -kA, even_a));
  put(3, MulAdd(g1, kB, even_b));
  put(4, MulAdd(g1, -kB, even_b));
  put(5, g2);
}

/// It also divides by the denominators of Lagrange's interpolation.
template <class Get, class Put>
HWY_INLINE void TransformOutputLine(const Get& get, const Put& put) {
  constexpr double kAtZero = 1 / (kAa * kBb);
  constexpr double kAtA = 1 / (2 * kAa * (kAa - kBb));
  constexpr double kAtB = 1 / (2 * kBb * (kBb - kAa));
  const Floats sum_a = get(1) + get(2);
  const Floats difference_a = get(1) - get(2);
  const Floats sum_b = get(3) + get(4);
  const Floats difference_b = get(3) - get(4);
  put(0, MulAdd(get(0), kAtZero, MulAdd(sum_a, kAtA, sum_b * kAtB)));
  put(1, MulAdd(difference_a, kA * kAtA, difference_b * (kB * kAtB)));
  put(2, MulAdd(sum_a, kAa * kAtA, sum_b * (kBb * kAtB)));
  put(3, MulAdd(difference_a, kAa * kA * kAtA, MulAdd(difference_b, kBb * kB * kAtB, get(5))));
}

HWY_FLATTEN void TransformInput(const float* const* pixels, int64_t channels, WinogradPoints to) {
  ForEachStep<kFloatLanes>(channels, [&](auto step) OPWEAVE_INLINE_LAMBDA {
    RawFloats half[kWinogradInputs][kWinogradInputs];
    for (int64_t row = 0; row < kWinogradInputs; ++row) {
      TransformInputLine([&](int64_t at)
                             OPWEAVE_INLINE_LAMBDA { return step.Load(pixels[row * kWinogradInputs + at]); },
                         [&](int64_t at, Floats value) OPWEAVE_INLINE_LAMBDA { half[at][row] = value.raw; });
    }
    for (int64_t column = 0; column < kWinogradInputs; ++column) {
      TransformInputLine([&](int64_t at) OPWEAVE_INLINE_LAMBDA { return Floats(half[column][at]); },
                         [&](int64_t at, Floats value) OPWEAVE_INLINE_LAMBDA {
                           WholeStep<kFloatLanes>{step.at}.Store(
                               value, to.data + (column * kWinogradInputs + at) * to.stride);
                         });
    }
  });
}

HWY_FLATTEN void TransformWeights(const float* weights, int64_t tap_stride, int64_t count,
                                  WinogradPoints to) {
  for (WholeStep<kFloatLanes> step{0}; step.at < count; step.at += kFloatLanes) {
    RawFloats half[kWinogradInputs][3];
    Unrolled<3>([&](int64_t row) OPWEAVE_INLINE_LAMBDA {
      TransformWeightLine(
          [&](int64_t at) OPWEAVE_INLINE_LAMBDA { return step.Load(weights + (row * 3 + at) * tap_stride); },
          [&](int64_t at, Floats value) OPWEAVE_INLINE_LAMBDA { half[at][row] = value.raw; });
    });
    float* point = to.data;
    Unrolled<kWinogradInputs>([&](int64_t column) OPWEAVE_INLINE_LAMBDA {
      TransformWeightLine([&](int64_t at) OPWEAVE_INLINE_LAMBDA { return Floats(half[column][at]); },
                          [&](int64_t /*at*/, Floats value) OPWEAVE_INLINE_LAMBDA {
                            step.Store(value, std::exchange(point, point + to.stride));
                          });
    });
  }
}

HWY_FLATTEN bool TransformOutput(WinogradPoints from, const WinogradOutput& given) {
  const WinogradOutput output = given;
  const Storer<float> storer(output.store, output.y);
  Floats sum(0);
  ForEachStep<kFloatLanes>(output.channels, [&](auto step) OPWEAVE_INLINE_LAMBDA {
    const WholeStep<kFloatLanes> whole{step.at};
    RawFloats half[kWinogradOutputs][kWinogradInputs];
    for (int64_t column = 0; column < kWinogradInputs; ++column) {
      TransformOutputLine(
          [&](int64_t at) OPWEAVE_INLINE_LAMBDA {
            return whole.Load(from.data + (column * kWinogradInputs + at) * from.stride);
          },
          [&](int64_t at, Floats value) OPWEAVE_INLINE_LAMBDA { half[at][column] = value.raw; });
    }
    const Floats bias = whole.Load(output.bias);
    for (int64_t row = 0; row < output.rows; ++row) {
      Floats row_sum(0);
      TransformOutputLine([&](int64_t at) OPWEAVE_INLINE_LAMBDA { return Floats(half[row][at]); },
                          [&](int64_t at, Floats value) OPWEAVE_INLINE_LAMBDA {
                            if (at >= output.pixels) return;
                            row_sum = at == 0 ? value : row_sum + value;
                            storer.Store(step, row * output.row_stride + at * output.pixel_stride,
                                         value + bias);
                          });
      sum = sum + row_sum;
    }
  });
  return hn::AllTrue(Floats::D(), hn::IsFinite(sum.raw));
}

constexpr microkernels::WinogradMicrokernels kWinogradDescriptor = {TransformInput, TransformWeights,
                                                                    TransformOutput};
constexpr const microkernels::WinogradMicrokernels* kWinograd = &kWinogradDescriptor;

}  // namespace
}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opweave::microkernels {

using runtime::InstructionSet;

const WinogradMicrokernels& WinogradFor(InstructionSet instruction_set) {
  using namespace simd;
  static constexpr const WinogradMicrokernels* kTable[] = OPWEAVE_PER_INSTRUCTION_SET(kWinograd);
  return *WidestUpTo(instruction_set, kTable);
}

}  // namespace opweave::microkernels
#endif
