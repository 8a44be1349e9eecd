#include "opweave/microkernels/quantization.h"

#include "opweave/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "opweave/microkernels/quantization.cc"
#include <hwy/foreach_target.h>

#include "opweave/microkernels/narrowing-inl.h"
#include "opweave/microkernels/store-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {
namespace {

using microkernels::kRoundedPiece;
using microkernels::Matrix;
using microkernels::Rescaling;
using microkernels::RoundedPiece;
using microkernels::RunScales;

constexpr size_t kWordLanes = HWY_LANES(float);
using Reals = Vec<float, kWordLanes>;
using Wholes = Vec<int32_t, kWordLanes>;

template <class Visit>
HWY_INLINE void VisitByteType(int32_t type, const Visit& visit) {
  type == runtime::kInt8 ? visit(int8_t{}) : visit(uint8_t{});
}

/// round(x) + zero, saturated. The sum with the rounder has the result in its low byte.
template <class Byte>
HWY_INLINE auto ToBytes(Reals x, Reals zero) {
  using Limits = std::numeric_limits<Byte>;
  const Reals low = Limits::min() - zero;
  const Reals bounded = detail::AtMost(Where(x > low, x, low), Limits::max() - zero);
  return Cast<Byte>(BitCast<int32_t>(bounded + detail::kRounder<float> + zero));
}

/// The entries of a Rescaling for one vector of totals. It reads only the lists that To needs.
template <class To>
class LaneRescaling {
 public:
  /// load(list) gives a vector of a list's entries.
  template <class Load>
  HWY_INLINE LaneRescaling(const Rescaling& rescaling, const Load& load)
      : offset_(load(rescaling.offsets)),
        scale_(std::is_same_v<To, int32_t> ? Reals(1) : load(rescaling.scales)),
        added_(std::is_same_v<To, float> ? load(rescaling.bias) : Reals(rescaling.zero)) {}

  HWY_INLINE auto Apply(Reals sum) const {
    const Wholes total = offset_ + ExactInteger(sum);
    if constexpr (std::is_same_v<To, int32_t>) {
      return total;
    } else if constexpr (std::is_same_v<To, float>) {
      return Cast<float>(total) * scale_ + added_;
    } else {
      return ToBytes<To>(Cast<float>(total) * scale_, added_);
    }
  }

 private:
  Wholes offset_;
  Reals scale_;
  Reals added_;
};

template <class Visit>
HWY_INLINE void VisitResultType(int32_t type, const Visit& visit) {
  if (type == runtime::kInt32) return visit(int32_t{});
  if (type == runtime::kFloat32) return visit(float{});
  VisitByteType(type, visit);
}

template <class To>
HWY_NOINLINE HWY_FLATTEN void RescaleAs(const Matrix& totals, int64_t rows, int64_t columns,
                                        const Rescaling& rescaling) {
  const int64_t from_stride = totals.row_stride;
  const int64_t to_stride = rescaling.y.row_stride;
  ForEachStep<kWordLanes>(columns, [&](auto step) OPWEAVE_INLINE_LAMBDA {
    const WholeStep<kWordLanes> whole{step.at};
    const LaneRescaling<To> lanes(
        rescaling, [whole](const auto* list) OPWEAVE_INLINE_LAMBDA { return whole.Load(list); });
    const float* from = totals.as<float>();
    To* to = rescaling.y.as<To>();
    for (int64_t row = 0; row < rows; ++row, from += from_stride, to += to_stride)
      step.Store(lanes.Apply(whole.Load(from)), to);
  });
}

void Rescale(const Matrix& totals, int64_t rows, int64_t columns, const Rescaling& rescaling) {
  VisitResultType(rescaling.y.type,
                  [&](auto kind) { RescaleAs<decltype(kind)>(totals, rows, columns, rescaling); });
}

template <class To>
HWY_NOINLINE HWY_FLATTEN void RescaleChannelAs(const Matrix& totals, int64_t rows, int64_t columns,
                                               const Rescaling& rescaling) {
  constexpr int64_t kLanes = kWordLanes;
  const LaneRescaling<To> lanes(
      rescaling, []<class T>(const T* list) OPWEAVE_INLINE_LAMBDA { return Vec<T, kWordLanes>(*list); });
  const int64_t from_stride = totals.row_stride;
  const int64_t to_stride = rescaling.y.row_stride;
  const float* from = totals.as<float>();
  To* to = rescaling.y.as<To>();
  for (int64_t left = rows; left > 0; --left, from += from_stride, to += to_stride) {
    const auto rescale = [&](auto step) OPWEAVE_INLINE_LAMBDA {
      step.Store(lanes.Apply(WholeStep<kLanes>{step.at}.Load(from)), to);
    };
    if (columns >= kLanes) {
      CoverWithVectors<kLanes>(columns,
                               [&](int64_t at) OPWEAVE_INLINE_LAMBDA { rescale(WholeStep<kLanes>{at}); });
    } else if (to_stride == columns && left * columns >= kLanes) {
      // The next rows replace what is too much.
      rescale(WholeStep<kLanes>{0});
    } else {
      rescale(PartialStep<kLanes>{0, static_cast<size_t>(columns)});
    }
  }
}

void RescaleChannel(const Matrix& totals, int64_t rows, int64_t columns, const Rescaling& rescaling) {
  VisitResultType(rescaling.y.type,
                  [&](auto kind) { RescaleChannelAs<decltype(kind)>(totals, rows, columns, rescaling); });
}

/// Calls visit(step, scale, zero).
template <class Visit>
HWY_INLINE void ForEachScaledStep(int64_t count, RunScales run, const Visit& visit) {
  if (run.varies)
    return ForEachStep<kWordLanes>(count, [&](auto step) OPWEAVE_INLINE_LAMBDA {
      visit(step, step.Load(run.scales), step.Load(run.zeros));
    });
  const Reals scale(*run.scales);
  const Reals zero(*run.zeros);
  ForEachStep<kWordLanes>(count, [&](auto step) OPWEAVE_INLINE_LAMBDA { visit(step, scale, zero); });
}

HWY_FLATTEN void Quantize(const float* x, int64_t count, RunScales run, int32_t type, void* y) {
  VisitByteType(type, [=]<class Byte>(Byte /*kind*/) OPWEAVE_INLINE_LAMBDA {
    ForEachScaledStep(count, run, [=](auto step, Reals scale, Reals zero) OPWEAVE_INLINE_LAMBDA {
      step.Store(ToBytes<Byte>(step.Load(x) / scale, zero), static_cast<Byte*>(y));
    });
  });
}

HWY_FLATTEN void Dequantize(const void* x, int32_t type, int64_t count, RunScales run, float* y) {
  VisitByteType(type, [=]<class Byte>(Byte /*kind*/) OPWEAVE_INLINE_LAMBDA {
    ForEachScaledStep(count, run, [=](auto step, Reals scale, Reals zero) OPWEAVE_INLINE_LAMBDA {
      step.Store((Cast<float>(Cast<int32_t>(step.Load(static_cast<const Byte*>(x)))) - zero) * scale, y);
    });
  });
}

template <size_t N, class From, class To, class Convert>
HWY_INLINE void ConvertRows(const Matrix& source, const Matrix& target, int64_t rows, int64_t columns,
                            const Convert& convert) {
  WithWidestStep<N>(columns, [&]<size_t M>(WholeStep<M> /*step*/) OPWEAVE_INLINE_LAMBDA {
    const int64_t from_stride = source.row_stride;
    const int64_t to_stride = target.row_stride;
    const From* from = source.as<From>();
    To* to = target.as<To>();
    for (int64_t row = 0; row < rows; ++row, from += from_stride, to += to_stride) {
      CoverWithVectors<M>(columns, [&](int64_t at) OPWEAVE_INLINE_LAMBDA {
        const WholeStep<M> step{at};
        step.Store(convert(step.Load(from)), to);
      });
    }
  });
}

HWY_FLATTEN void ConvertLeft(const Matrix& from, const Matrix& to, int64_t rows, int64_t columns) {
  if (to.type == runtime::kInt16) {
    return VisitByteType(from.type, [&]<class Byte>(Byte /*kind*/) OPWEAVE_INLINE_LAMBDA {
      ConvertRows<HWY_LANES(int16_t), Byte, int16_t>(
          from, to, rows, columns, [](auto bytes) OPWEAVE_INLINE_LAMBDA { return Cast<int16_t>(bytes); });
    });
  }
  const uint8_t flip = from.type == to.type ? 0 : 0x80;
  ConvertRows<HWY_LANES(uint8_t), uint8_t, uint8_t>(
      from, to, rows, columns,
      [flip](auto bytes) OPWEAVE_INLINE_LAMBDA { return bytes ^ decltype(bytes)(flip); });
}

HWY_FLATTEN void WidenRange(const float* x, int64_t count, float* range) {
  Reals least(range[0]);
  Reals greatest(range[1]);
  ForEachStep<kWordLanes>(count, [&](auto step) OPWEAVE_INLINE_LAMBDA {
    const auto value = hn::IfThenZeroElse(hn::IsNaN(step.Load(x).raw), step.Load(x).raw);
    least = hn::Min(least.raw, value);
    greatest = hn::Max(greatest.raw, value);
  });
  range[0] = FoldLanes<FoldMin>(least);
  range[1] = FoldLanes<FoldMax>(greatest);
}

/// An infinity or a NaN makes the scale one too, and so reaches the results.
HWY_FLATTEN void RoundPieces(const float* x, int64_t pieces, RoundedPiece* rounded) {
  for (RoundedPiece* piece = rounded; piece != rounded + pieces; ++piece, x += kRoundedPiece) {
    Reals peaks(0);
    ForEachStep<kWordLanes>(kRoundedPiece,
                            [&](auto step) OPWEAVE_INLINE_LAMBDA { peaks = Max(peaks, Abs(step.Load(x))); });
    const float peak = FoldLanes<FoldMax>(peaks);
    const float inverse = peak > 0x1p-120F ? 127 / peak : 0;
    Reals sums(0);
    ForEachStep<kWordLanes>(kRoundedPiece, [&](auto step) OPWEAVE_INLINE_LAMBDA {
      const Reals shifted = step.Load(x) * inverse + detail::kRounder<float>;
      sums = sums + (shifted - detail::kRounder<float>);
      step.Store(Cast<int8_t>(BitCast<int32_t>(shifted)), piece->elements);
    });
    piece->scale = peak / 127;
    piece->sum = FoldLanes<FoldSum>(sums);
  }
}

constexpr microkernels::QuantizationMicrokernels kQuantizationDescriptor = {
    Rescale, RescaleChannel, Quantize, Dequantize, ConvertLeft, WidenRange, RoundPieces};
[[maybe_unused]] constexpr const microkernels::QuantizationMicrokernels* kQuantization =
    &kQuantizationDescriptor;

}  // namespace
}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opweave::microkernels {

using runtime::InstructionSet;

const QuantizationMicrokernels& QuantizationFor(InstructionSet instruction_set) {
  using namespace simd;
  static constexpr const QuantizationMicrokernels* kTable[] = OPWEAVE_PER_INSTRUCTION_SET(kQuantization);
  return *WidestUpTo(instruction_set, kTable);
}

}  // namespace opweave::microkernels
#endif
