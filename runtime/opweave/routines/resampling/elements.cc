#include "opweave/routines/resampling/elements.h"

#include <cmath>
#include <cstring>

#include "opweave/base/convert.h"
#include "opweave/memory/byte_copy.h"
#include "opweave/memory/text.h"
#include "opweave/microkernels/conversion.h"

namespace opweave::routines {
namespace {

using namespace runtime;
using microkernels::Matrix;

template <class Integer>
using RealFor = std::conditional_t<sizeof(Integer) == 1, float, double>;

template <class Integer>
void NarrowToIntegers(const RealFor<Integer>* source, Integer* target, int64_t count, ToInteger rounding) {
  if constexpr (sizeof(Integer) == 1) {
    // Pictures are bytes, so this loop has a form that vectorises. A float of this size has no fraction.
    const float shift = rounding == ToInteger::kRoundToEven ? 0x1.8p23F : 0;
    for (int64_t at = 0; at < count; ++at) {
      const float whole = source[at] + shift - shift;
      const float above = std::max<float>(std::numeric_limits<Integer>::min(), whole);
      target[at] = static_cast<Integer>(std::min<float>(std::numeric_limits<Integer>::max(), above));
    }
  } else {
    for (int64_t at = 0; at < count; ++at)
      target[at] =
          scalar::Convert<Integer>(rounding == ToInteger::kTruncate ? source[at] : std::rint(source[at]));
  }
}

}  // namespace

ElementType InterpolatedType(int32_t element_type) {
  const bool is_narrow = ElementSize(element_type) <= (IsFloatType(element_type) ? 4 : 1);
  return is_narrow ? kFloat32 : kFloat64;
}

void ConvertBlock(const ops::Context& context, const Matrix& source, const Matrix& target, int64_t rows,
                  int64_t columns, ToInteger rounding) {
  if (source.row_stride == columns && target.row_stride == columns) columns *= std::exchange(rows, 1);
  if (source.type == target.type) {
    for (int64_t row = 0; row < rows; ++row)
      CopyBytes(source.From(row).data, columns * source.width, target.From(row).data);
  } else if (IsFloatType(source.type) && IsFloatType(target.type)) {
    const auto convert = microkernels::ConversionFor(source.type, target.type, context.instruction_set());
    for (int64_t row = 0; row < rows; ++row)
      convert(source.From(row).data, source.width, target.From(row).data, target.width, columns);
  } else {
    const bool widens = IsFloatType(target.type);
    VisitElementType(widens ? source.type : target.type, [&]<class T>(std::type_identity<T>) {
      if constexpr (std::integral<T> && !std::is_same_v<T, bool>) {
        for (int64_t row = 0; row < rows; ++row) {
          if (widens) {
            std::copy_n(source.From(row).as<T>(), columns, target.From(row).as<RealFor<T>>());
          } else {
            NarrowToIntegers(source.From(row).as<RealFor<T>>(), target.From(row).as<T>(), columns, rounding);
          }
        }
      }
    });
  }
}

void PickElements(const ops::Context& context, const microkernels::Resampling& job) {
  if (job.source.width == sizeof(float))
    return microkernels::ResamplingFor(kFloat32, context.instruction_set()).pick(job);
  const int32_t* places = job.taps.places;
  const int64_t outputs = job.taps.outputs;
  const auto line_of = [&](int64_t line) {
    return job.source_lines != nullptr ? job.source_lines[line] : line;
  };
  VisitWidth(job.source.width, [&]<class Word>(std::type_identity<Word>) {
    for (int64_t line = 0; line < job.lines; ++line) {
      const Word* source = job.source.From(line_of(line)).as<Word>();
      Word* target = job.target.From(line).as<Word>();
      if (line > 0 && line_of(line) == line_of(line - 1)) {
        CopyElements(job.target.From(line - 1).as<Word>(), outputs, target);
        continue;
      }
      const Word outside{};
      for (int64_t at = 0; at < outputs; ++at)
        CopyElement(places[at] < 0 ? outside : source[places[at]], target[at]);
    }
  });
}

}  // namespace opweave::routines
