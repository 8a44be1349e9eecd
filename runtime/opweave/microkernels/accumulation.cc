#include "opweave/microkernels/accumulation.h"

#include <numeric>

#include "opweave/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "opweave/microkernels/accumulation.cc"
#include <hwy/foreach_target.h>

#include "opweave/simd/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {
namespace {

template <class T>
void AddLongColumns(const T* block, int64_t pitch, T* totals, int64_t rows, int64_t columns) {
  constexpr int64_t kLanes = HWY_LANES(T);
  int64_t at = 0;
  for (; at + kLanes <= columns; at += kLanes) {
    const WholeStep<kLanes> step{at};
    auto sum = step.Load(block);
    for (int64_t row = 1; row < rows; ++row) sum = sum + step.Load(block + row * pitch);
    step.Store(step.Load(totals) + sum, totals);
  }
  for (; at < columns; ++at) {
    T sum = 0;
    for (int64_t row = 0; row < rows; ++row) sum += block[row * pitch + at];
    totals[at] += sum;
  }
}

/// Short rows that lie end to end are taken several at a time, so that they fill whole vectors.
template <class T>
void AddColumns(const std::byte* block, int64_t row_stride, std::byte* totals, int64_t rows,
                int64_t columns) {
  constexpr int64_t kLanes = HWY_LANES(T);
  constexpr int64_t kShortRow = 64;
  const auto* terms = reinterpret_cast<const T*>(block);
  auto* sums = reinterpret_cast<T*>(totals);
  const int64_t pitch = row_stride / int64_t{sizeof(T)};
  if (pitch == columns && columns < kShortRow && rows >= 2 * kLanes) {
    T wide[kShortRow * kLanes];
    std::fill_n(wide, columns * kLanes, 0);
    AddLongColumns(terms, columns * kLanes, wide, rows / kLanes, columns * kLanes);
    AddLongColumns(wide, columns, sums, kLanes, columns);
    terms += rows / kLanes * kLanes * columns;
    rows %= kLanes;
  }
  if (rows > 0) AddLongColumns(terms, pitch, sums, rows, columns);
}

template <class T>
void AddRows(const std::byte* block, int64_t row_stride, std::byte* totals, int64_t total_stride,
             int64_t rows, int64_t columns) {
  constexpr int64_t kLanes = HWY_LANES(T);
  for (int64_t row = 0; row < rows; ++row) {
    const auto* terms = reinterpret_cast<const T*>(block + row * row_stride);
    const auto load = [terms](auto step) HWY_ATTR { return step.Load(terms); };
    *reinterpret_cast<T*>(totals + row * total_stride) += columns < kLanes
                                                              ? std::accumulate(terms, terms + columns, T{0})
                                                              : FoldRow<FoldSum, T, kLanes>(columns, load);
  }
}

constexpr microkernels::Accumulation kAccumulations[] = {{AddColumns<float>, AddRows<float>},
                                                         {AddColumns<double>, AddRows<double>}};

}  // namespace
}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opweave::microkernels {

const Accumulation& AccumulationFor(int64_t width, runtime::InstructionSet instruction_set) {
  using namespace simd;
  static constexpr const Accumulation* kTable[] = OPWEAVE_PER_INSTRUCTION_SET(kAccumulations);
  return WidestUpTo(instruction_set, kTable)[width == sizeof(double) ? 1 : 0];
}

}  // namespace opweave::microkernels
#endif
