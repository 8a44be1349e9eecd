#include "opweave/microkernels/running_sum.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "opweave/base/error.h"
#include "opweave/base/interruption.h"
#include "opweave/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "opweave/microkernels/running_sum.cc"
#include <hwy/foreach_target.h>

#include "opweave/microkernels/store-inl.h"
#include "opweave/simd/rows-inl.h"
#include "opweave/simd/runs-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {
namespace {

using microkernels::kRunningSumPiece;
using microkernels::RunningSumOrder;

/// A long line checks for an interruption each time it has added this many elements.
constexpr int64_t kElementsBetweenChecks = 4096;

/// Adding to -0 changes no number, but a sum of nothing is +0.
template <class C>
C StartOf(RunningSumOrder order) {
  return static_cast<C>(order.exclusive ? 0.0 : -0.0);
}

/// 16-bit floats are converted a piece at a time, outside the serial sum.
template <class T>
void AddUpRows(const void* input, void* output, int64_t rows, int64_t length, RunningSumOrder order) {
  using C = scalar::Computed<T>;
  const T* x = static_cast<const T*>(input);
  T* y = static_cast<T*>(output);
  C total{};
  int64_t left_in_row = 0;
  const auto add_up = [&](const C* from, C* to, int64_t count) HWY_ATTR {
    const int64_t step = order.reverse ? -1 : 1;
    for (int64_t at = order.reverse ? count - 1 : 0; count > 0;) {
      if (left_in_row == 0) std::tie(left_in_row, total) = std::pair(length, StartOf<C>(order));
      const int64_t stretch = std::min({left_in_row, count, kElementsBetweenChecks});
      if (stretch == kElementsBetweenChecks) runtime::Interruption::Check();
      C sum = total;
      for (const int64_t end = at + stretch * step; at != end; at += step) {
        const C before = std::exchange(sum, sum + from[at]);
        to[at] = order.exclusive ? before : sum;
      }
      total = sum;
      left_in_row -= stretch;
      count -= stretch;
    }
  };
  const int64_t size = rows * length;
  if constexpr (runtime::kIsHalf<T>) {
    HWY_ALIGN C piece[kRunningSumPiece];
    for (int64_t done = 0; done < size; done += kRunningSumPiece) {
      if (done % kElementsBetweenChecks == 0) runtime::Interruption::Check();
      const int64_t count = std::min(kRunningSumPiece, size - done);
      const int64_t first = order.reverse ? size - done - count : done;
      ConvertRun(x + first, piece, count, false);
      add_up(piece, piece, count);
      ConvertRun(piece, y + first, count, false);
    }
  } else {
    add_up(x, y, size);
  }
}

constexpr int64_t kAheadBytes = 2048;

/// Up to this many lines side by side are too few to fill a vector.
constexpr int64_t kFewLines = 7;

/// Keeps each line's total in a register.
template <class T>
void AddUpFewColumns(const T* x, T* y, int64_t length, int64_t width, RunningSumOrder order) {
  using C = scalar::Computed<T>;
  constexpr int64_t kRows = 32;
  const C start = StartOf<C>(order);
  C totals[kFewLines] = {start, start, start, start, start, start, start};
  const auto add_up = [&](const C* from, C* to, int64_t rows) OPWEAVE_INLINE_LAMBDA {
    const int64_t step = order.reverse ? -width : width;
    for (int64_t at = order.reverse ? (rows - 1) * width : 0; rows > 0; --rows, at += step) {
#pragma GCC unroll 7
      for (int64_t line = 0; line < kFewLines; ++line) {
        if (line >= width) break;
        const C before = std::exchange(totals[line], totals[line] + from[at + line]);
        to[at + line] = order.exclusive ? before : totals[line];
      }
    }
  };
  for (int64_t done = 0; done < length; done += kRows) {
    if (done > 0 && done % kElementsBetweenChecks == 0) runtime::Interruption::Check();
    const int64_t rows = std::min(kRows, length - done);
    const int64_t first = (order.reverse ? length - done - rows : done) * width;
    PrefetchAhead(x + first, order.reverse ? -kAheadBytes : kAheadBytes, rows * width * sizeof(T));
    PrefetchAhead(y + first, order.reverse ? -kAheadBytes : kAheadBytes, rows * width * sizeof(T));
    if constexpr (runtime::kIsHalf<T>) {
      HWY_ALIGN C piece[kRows * kFewLines];
      ConvertRun(x + first, piece, rows * width, false);
      add_up(piece, piece, rows);
      ConvertRun(piece, y + first, rows * width, false);
    } else {
      add_up(x + first, y + first, rows);
    }
  }
}

template <class T>
void AddUpColumns(const void* input, void* output, const runtime::AroundAxis& lines, int64_t width,
                  RunningSumOrder order) {
  using C = scalar::Computed<T>;
  constexpr int64_t kLanes = HWY_LANES(C);
  const T* x = static_cast<const T*>(input);
  T* y = static_cast<T*>(output);
  if (lines.inner <= kFewLines) return AddUpFewColumns(x, y, lines.length, width, order);
  C totals[kRunningSumPiece];
  for (int64_t at = 0; at < width; at += kLanes)
    WholeStep<kLanes>{at}.Store(Vec<C, kLanes>(StartOf<C>(order)), totals);
  const int64_t rows_ahead = runtime::DivideUp(kAheadBytes, width * int64_t{sizeof(T)});
  const int64_t ahead = (order.reverse ? -rows_ahead : rows_ahead) * lines.inner * int64_t{sizeof(T)};
  for (int64_t done = 0; done < lines.length; ++done) {
    if (done > 0 && done % kElementsBetweenChecks == 0) runtime::Interruption::Check();
    const int64_t row = (order.reverse ? lines.length - 1 - done : done) * lines.inner;
    ForEachStep<kLanes>(width, [&](auto step) HWY_ATTR {
      const WholeStep<kLanes> whole{step.at};
      PrefetchAhead(x + row + step.at, ahead, 1);
      PrefetchAhead(y + row + step.at, ahead, 1);
      const auto before = whole.Load(totals);
      const auto sum = before + step.Load(x + row);
      whole.Store(sum, totals);
      step.Store(order.exclusive ? before : sum, y + row);
    });
  }
}

template <class T>
constexpr microkernels::RunningSumMicrokernels kRunningSumDescriptor = {AddUpRows<T>, AddUpColumns<T>};

template <class T>
constexpr const microkernels::RunningSumMicrokernels* kRunningSum = &kRunningSumDescriptor<T>;

}  // namespace
}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opweave::microkernels {
namespace {

template <class T>
const RunningSumMicrokernels& RunningSumOf(runtime::InstructionSet instruction_set) {
  using namespace simd;
  static constexpr const RunningSumMicrokernels* kTable[] = OPWEAVE_PER_INSTRUCTION_SET(kRunningSum<T>);
  return *WidestUpTo(instruction_set, kTable);
}

}  // namespace

const RunningSumMicrokernels& RunningSumFor(int32_t element_type, runtime::InstructionSet instruction_set) {
  return runtime::VisitElementType(
      element_type, [&]<class T>(std::type_identity<T>) -> const RunningSumMicrokernels& {
        if constexpr (std::is_same_v<T, bool> || std::is_same_v<T, std::string>) {
          Fail("there is no sum of ", runtime::ElementTypeName(element_type));
        } else if constexpr (std::integral<T>) {
          return RunningSumOf<std::make_unsigned_t<T>>(instruction_set);
        } else {
          return RunningSumOf<T>(instruction_set);
        }
      });
}

}  // namespace opweave::microkernels
#endif
