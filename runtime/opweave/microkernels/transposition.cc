#include "opweave/microkernels/transposition.h"

#include "opweave/base/strided_copy.h"
#include "opweave/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "opweave/microkernels/transposition.cc"
#include <hwy/foreach_target.h>

#include "opweave/microkernels/windows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {
namespace {

using microkernels::Matrix;

#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
/// Four columns of as many rows as a vector has lanes.
HWY_INLINE void TransposeQuads(const float* from, int64_t from_stride, float* to, int64_t to_stride) {
  const WindowTaps<float, HWY_LANES(float), kAnyStep> columns(from, from_stride);
  Unrolled<4>([&](int64_t column) OPWEAVE_INLINE_LAMBDA {
    hn::StoreU(columns.taps[column], hn::ScalableTag<float>(), to + column * to_stride);
  });
}

/// A last square that would not fit overlaps the one before.
void TransposeBlock(const Matrix& source, const Matrix& target, int64_t rows, int64_t columns) {
  constexpr int64_t kSide = microkernels::kLeastTransposed;
  constexpr int64_t kBandRows = 256;
  const float* from = source.as<float>();
  auto* to = target.as<float>();
  const int64_t from_stride = source.row_stride;
  const int64_t to_stride = target.row_stride;
  // Rows of the target that share a set of the cache are written four at a time, if the source's do not.
  constexpr int64_t kWayElements = 1024;
  const int64_t side = to_stride % kWayElements == 0 && from_stride % (kWayElements / 8) != 0 ? 4 : kSide;
  const int64_t band_rows = side == kSide ? kBandRows : kBandRows / 2;
  for (int64_t top = 0; top < rows; top += band_rows) {
    for (int64_t x = 0; x < columns; x += side) {
      const int64_t right = std::min(x + side, columns);
      for (int64_t y = top; y < std::min(top + band_rows, rows); y += HWY_LANES(float)) {
        const int64_t row = std::min<int64_t>(y, rows - HWY_LANES(float));
        for (int64_t next = x; next < right; next += 4) {
          const int64_t column = std::min(next, columns - 4);
          TransposeQuads(from + row * from_stride + column, from_stride, to + column * to_stride + row,
                         to_stride);
        }
      }
    }
  }
}
#else
void TransposeBlock(const Matrix& source, const Matrix& target, int64_t rows, int64_t columns) {
  runtime::CopyAxis axes[] = {{columns, 4, 4 * target.row_stride}, {rows, 4 * source.row_stride, 4}};
  runtime::StridedCopy(source.data, target.data, 4, axes);
}
#endif

constexpr auto kTransposeEntry = TransposeBlock;
[[maybe_unused]] constexpr const auto* kTransposition = &kTransposeEntry;

}  // namespace
}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opweave::microkernels {

using runtime::InstructionSet;

void TransposeWords(const Matrix& source, const Matrix& target, int64_t rows, int64_t columns,
                    InstructionSet instruction_set) {
  using namespace simd;
  using Entry = void (*)(const Matrix&, const Matrix&, int64_t, int64_t);
  static constexpr const Entry* kTable[] = OPWEAVE_PER_INSTRUCTION_SET(kTransposition);
  (*WidestUpTo(instruction_set, kTable))(source, target, rows, columns);
}

}  // namespace opweave::microkernels
#endif
