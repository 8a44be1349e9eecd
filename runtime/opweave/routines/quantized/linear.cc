#include "opweave/routines/quantized/linear.h"

#include <cmath>
#include <vector>

#include "opweave/base/convert.h"
#include "opweave/microkernels/quantization.h"
#include "opweave/routines/floats.h"

namespace opweave::routines {
namespace {

using namespace runtime;
using microkernels::RunScales;

constexpr int64_t kScaledPiece = 2048;

bool IsByteType(int32_t type) { return type == kUint8 || type == kInt8; }

/// The scale or the zero point of each element of a piece.
void ExpandList(const TensorView& list, const LinearScales& layout, Dims shape, int64_t first, int64_t count,
                float* to, InstructionSet instruction_set) {
  if (list.element_type == kUndefinedType) return static_cast<void>(std::fill_n(to, count, 0.0F));
  const AroundAxis around(shape, layout.axis);
  const int64_t block = std::max<int64_t>(layout.block, 1);
  for (const int64_t end = first + count; first < end;) {
    const int64_t inner = first % around.inner;
    const int64_t place = first / around.inner % around.length;
    const int64_t outer = first / around.inner / around.length;
    const int64_t index =
        layout.block > 0 ? (outer * DivideUp(around.length, block) + place / block) * around.inner + inner
                         : place;
    const bool varies = (layout.block > 0) == (around.inner > 1);
    const int64_t along_axis =
        varies ? around.length - place : std::min(block - place % block, around.length - place);
    const int64_t run = std::min(end - first, around.inner > 1 ? around.inner - inner : along_axis);
    ReadFloats(list, index, varies ? run : 1, to, instruction_set);
    if (!varies) std::fill_n(to + 1, run - 1, *to);
    to += run;
    first += run;
  }
}

/// Calls visit(first, count, scales) for pieces of a tensor, on the threads.
template <class Visit>
void ForEachScaledPiece(const ops::Context& context, const TensorView& tensor, const LinearScales& given,
                        const Visit& visit) {
  const InstructionSet instruction_set = context.instruction_set();
  const bool varies = given.scales.size() != 1;
  // Scales along a late axis repeat, so that one piece of them serves for all.
  const int64_t period = varies && given.block == 0 ? ElementCount(tensor.shape().subspan(given.axis)) : 0;
  const bool repeats = period > 0 && period <= kScaledPiece;
  const int64_t piece = repeats ? kScaledPiece / period * period : kScaledPiece;
  context.TeamFor(tensor.size(), kFloat32).ForRanges(tensor.size(), [&](int64_t begin, int64_t end) {
    float scales[kScaledPiece];
    float zeros[kScaledPiece];
    zeros[0] = 0;
    if (!varies) ReadFloats(given.scales, 0, 1, scales, instruction_set);
    if (!varies && given.zeros.element_type != kUndefinedType)
      ReadFloats(given.zeros, 0, 1, zeros, instruction_set);
    for (int64_t first = begin; first < end; first += piece) {
      context.CheckStop();
      const int64_t count = std::min(piece, end - first);
      if (varies && (!repeats || first == begin)) {
        ExpandList(given.scales, given, tensor.shape(), first, count, scales, instruction_set);
        ExpandList(given.zeros, given, tensor.shape(), first, count, zeros, instruction_set);
      }
      visit(first, count, RunScales{scales, zeros, varies});
    }
  });
}

float RoundedTo(int32_t precision, float x) {
  return precision == kFloat16 ? Float16::From(x).ToFloat()
                               : (precision == kBfloat16 ? Bfloat16::From(x).ToFloat() : x);
}

/// For any type of code.
void StoreCode(float quotient, float zero, const TensorView& codes, int64_t index, NarrowRounding rounding) {
  const ElementTypeInfo& info = InfoOf(codes.element_type);
  if (info.kind == ElementKind::kFloat) {
    codes.as<uint8_t>()[index] = EncodeNarrowFloat(codes.element_type, quotient + zero, rounding);
    return;
  }
  const int32_t mask = (1 << info.bits) - 1;
  const int32_t least = info.kind == ElementKind::kSigned ? -(1 << (info.bits - 1)) : 0;
  const auto code =
      static_cast<int32_t>(std::min(std::max(static_cast<float>(least), std::nearbyint(quotient) + zero),
                                    static_cast<float>(least + mask)));
  if (info.bits == 16) {
    codes.as<uint16_t>()[index] = code & mask;
  } else {
    codes.as<uint8_t>()[index] = code & mask;
  }
}

}  // namespace

void ReadFloats(const TensorView& tensor, int64_t first, int64_t count, float* to,
                InstructionSet instruction_set) {
  const int32_t type = tensor.element_type;
  if (IsFloatType(type))
    return RunConverter(type, kFloat32, instruction_set)(tensor.data, first, to, 0, count);
  if (IsNarrowType(type)) {
    std::transform(tensor.as<uint8_t>() + first, tensor.as<uint8_t>() + first + count, to,
                   [&values = ValuesOfBytes(type)](uint8_t code) { return values[code]; });
    return;
  }
  VisitElementType(type, [&]<class T>(std::type_identity<T>) {
    if constexpr (std::integral<T>)
      std::transform(tensor.as<T>() + first, tensor.as<T>() + first + count, to, scalar::Convert<float, T>);
  });
}

void Quantize(const ops::Context& context, const TensorView& x, const LinearScales& scales,
              const TensorView& codes, int32_t precision, NarrowRounding rounding) {
  const auto& kernels = microkernels::QuantizationFor(context.instruction_set());
  ForEachScaledPiece(context, x, scales, [&](int64_t first, int64_t count, RunScales run) {
    float widened[kScaledPiece];
    if (x.element_type != kFloat32) ReadFloats(x, first, count, widened, context.instruction_set());
    const float* values = x.element_type != kFloat32 ? widened : x.as<float>() + first;
    if (IsByteType(codes.element_type) && ComputedType(precision) == precision)
      return kernels.quantize(values, count, run, codes.element_type, codes.bytes() + first);
    for (int64_t at = 0; at < count; ++at) {
      const float quotient =
          RoundedTo(precision, values[at]) / RoundedTo(precision, run.scales[run.varies ? at : 0]);
      StoreCode(RoundedTo(precision, quotient), run.zeros[run.varies ? at : 0], codes, first + at, rounding);
    }
  });
}

void Dequantize(const ops::Context& context, const TensorView& codes, const LinearScales& scales,
                const TensorView& y) {
  const auto& kernels = microkernels::QuantizationFor(context.instruction_set());
  const RunConverter narrow(kFloat32, y.element_type, context.instruction_set());
  ForEachScaledPiece(context, codes, scales, [&](int64_t first, int64_t count, RunScales run) {
    float wide[kScaledPiece];
    float* values = y.element_type != kFloat32 ? wide : y.as<float>() + first;
    if (IsByteType(codes.element_type)) {
      kernels.dequantize(codes.bytes() + first, codes.element_type, count, run, values);
    } else {
      ReadFloats(codes, first, count, values, context.instruction_set());
      for (int64_t at = 0; at < count; ++at)
        values[at] = (values[at] - run.zeros[run.varies ? at : 0]) * run.scales[run.varies ? at : 0];
    }
    if (values == wide) narrow(wide, 0, y.data, first, count);
  });
}

DynamicScale::DynamicScale(const ops::Context& context, const TensorView& x) {
  const Team team = context.TeamFor(x);
  const Scratch<float> ranges(2 * team.tasks);
  std::fill_n(ranges.data(), 2 * team.tasks, 0.0F);
  const int64_t share = DivideUp(x.size(), team.tasks);
  team.ForRanges(team.tasks, [&](int64_t begin, int64_t end) {
    const int64_t first = std::min(begin * share, x.size());
    microkernels::QuantizationFor(context.instruction_set())
        .widen_range(x.as<float>() + first, std::min(end * share, x.size()) - first, &ranges[2 * begin]);
  });
  const auto [least, greatest] = std::ranges::minmax(std::span(ranges.data(), 2 * team.tasks));
  if (least == greatest) return;
  scale = (greatest - least) / 255;
  zero = scalar::Convert<uint8_t>(std::nearbyint(-least / scale));
}

}  // namespace opweave::routines
