#include <algorithm>
#include <concepts>

#include "opweave/routines/reduction.h"

namespace opweave::routines {
namespace {

using WideSum = __int128;

/// Reduce hands over at most 2^14 elements of a group at a time, whose sum fits in 64 bits if they have 32.
template <class T>
using PieceSum = std::conditional_t<sizeof(T) <= 4, int64_t, WideSum>;

template <class T>
void SumRows(const void* x, int64_t rows, int64_t length, const void* /*peaks*/, void* totals) {
  for (int64_t row = 0; row < rows; ++row) {
    PieceSum<T> total = 0;
    for (const T element : std::span(static_cast<const T*>(x) + row * length, length)) total += element;
    static_cast<WideSum*>(totals)[row] = total;
  }
}

template <class T>
void SumColumns(const void* x, int64_t rows, int64_t row_stride, int64_t width, const void* /*peaks*/,
                void* totals) {
  constexpr int64_t kStrip = 256;
  for (int64_t left = 0; left < width; left += kStrip) {
    const int64_t columns = std::min(kStrip, width - left);
    PieceSum<T> sums[kStrip];
    std::fill_n(sums, columns, 0);
    for (int64_t row = 0; row < rows; ++row) {
      const T* elements = static_cast<const T*>(x) + row * row_stride + left;
      for (int64_t column = 0; column < columns; ++column) sums[column] += elements[column];
    }
    std::copy_n(sums, columns, static_cast<WideSum*>(totals) + left);
  }
}

template <class T>
void DivideSums(const void* totals, const void* /*peaks*/, int64_t group_size, int64_t count, void* results) {
  for (int64_t index = 0; index < count; ++index) {
    static_cast<T*>(results)[index] =
        static_cast<T>(static_cast<const WideSum*>(totals)[index] / std::max<int64_t>(group_size, 1));
  }
}

}  // namespace

void ReduceToIntegerMean(runtime::RoutineCall& call) {
  runtime::VisitElementType(call.input(0).element_type, [&]<class T>(std::type_identity<T>) {
    if constexpr (std::integral<T> && !std::same_as<T, bool>) {
      Reduce(call, {.total_width = sizeof(WideSum),
                    .terms = {SumRows<T>, SumColumns<T>},
                    .totals = {SumRows<WideSum>, SumColumns<WideSum>},
                    .finish = DivideSums<T>});
    }
  });
}

}  // namespace opweave::routines
