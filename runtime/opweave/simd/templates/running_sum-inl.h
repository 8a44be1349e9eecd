// The running sum along an axis. Each line is added up in order, so every instruction set gives the same
// bits.
#if defined(OPWEAVE_SIMD_TEMPLATES_RUNNING_SUM_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OPWEAVE_SIMD_TEMPLATES_RUNNING_SUM_INL_H
#undef OPWEAVE_SIMD_TEMPLATES_RUNNING_SUM_INL_H
#else
#define OPWEAVE_SIMD_TEMPLATES_RUNNING_SUM_INL_H
#endif

#include <algorithm>
#include <tuple>
#include <utility>

#include "opweave/routines/arguments.h"
#include "opweave/simd/rows-inl.h"
#include "opweave/simd/templates/runs-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {

namespace detail {

/// How many elements, or totals, wait on the stack.
inline constexpr int64_t kRunningSumPiece = 1024;

struct RunningSumOrder {
  /// Adding to -0 changes no number, but a sum of nothing is +0.
  template <class C>
  C Start() const {
    return static_cast<C>(exclusive ? 0.0 : -0.0);
  }

  bool exclusive;
  bool reverse;
};

/// For lines that lie end to end. 16-bit floats are converted a piece at a time, outside the serial sum.
template <class T>
void AddUpRows(const T* x, T* y, int64_t rows, int64_t length, RunningSumOrder order) {
  using C = scalar::Computed<T>;
  C total{};
  int64_t left_in_row = 0;
  const auto add_up = [&](const C* from, C* to, int64_t count) HWY_ATTR {
    const int64_t step = order.reverse ? -1 : 1;
    for (int64_t at = order.reverse ? count - 1 : 0; count > 0;) {
      if (left_in_row == 0) std::tie(left_in_row, total) = std::pair(length, order.Start<C>());
      const int64_t stretch = std::min(left_in_row, count);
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

/// For at most a piece of lines that lie side by side.
template <class T>
void AddUpColumns(const T* x, T* y, const runtime::AroundAxis& lines, int64_t width, RunningSumOrder order) {
  using C = scalar::Computed<T>;
  C totals[kRunningSumPiece];
  std::fill_n(totals, width, order.Start<C>());
  for (int64_t done = 0; done < lines.length; ++done) {
    const int64_t row = (order.reverse ? lines.length - 1 - done : done) * lines.inner;
    ForEachStep<HWY_LANES(C)>(width, [&](auto step) HWY_ATTR {
      const auto before = step.Load(totals);
      const auto sum = before + step.Load(x + row);
      step.Store(sum, totals);
      step.Store(order.exclusive ? before : sum, y + row);
    });
  }
}

template <class T>
void AddUpLines(runtime::RoutineCall& call) {
  const auto flags = call.Integers<2>();
  const RunningSumOrder order{flags[0] != 0, flags[1] != 0};
  const runtime::TensorView& data = call.input(0);
  const runtime::AroundAxis lines(data.shape(),
                                  runtime::NormalAxis(routines::ReadInteger(call, 1), data.rank));
  const runtime::TensorView target = call.Output(0, data.element_type, data.shape());
  if (target.size() == 0) return;
  const int64_t strips = runtime::DivideUp(lines.inner, kRunningSumPiece);
  call.TeamFor(data).ForRanges(lines.outer * strips, [&](int64_t begin, int64_t end) HWY_ATTR {
    const T* x = data.as<T>();
    T* y = target.as<T>();
    if (lines.inner == 1)
      return AddUpRows(x + begin * lines.length, y + begin * lines.length, end - begin, lines.length, order);
    for (int64_t strip = begin; strip < end; ++strip) {
      const int64_t left = strip % strips * kRunningSumPiece;
      const int64_t start = strip / strips * lines.length * lines.inner + left;
      AddUpColumns(x + start, y + start, lines, std::min(kRunningSumPiece, lines.inner - left), order);
    }
  });
}

}  // namespace detail

/// Integers are added as unsigned ones, which wrap.
template <class T>
void RunningSum(runtime::RoutineCall& call) {
  detail::AddUpLines<std::conditional_t<std::integral<T>, Word<T>, T>>(call);
}

}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
