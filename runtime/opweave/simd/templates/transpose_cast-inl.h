// Transposes a matrix while converting it between float32 and a 16-bit float.
#if defined(OPWEAVE_SIMD_TEMPLATES_TRANSPOSE_CAST_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OPWEAVE_SIMD_TEMPLATES_TRANSPOSE_CAST_INL_H
#undef OPWEAVE_SIMD_TEMPLATES_TRANSPOSE_CAST_INL_H
#else
#define OPWEAVE_SIMD_TEMPLATES_TRANSPOSE_CAST_INL_H
#endif

#include <algorithm>

#include "opweave/simd/templates/runs-inl.h"
#include "opweave/templates/rules.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {

namespace detail {

/// A tile is transposed in its 16-bit form. Its rows are long enough to keep memory streaming, and are padded
/// so that a column does not fall into a few cache sets.
inline constexpr int64_t kTileSide = 128;
inline constexpr int64_t kTileStride = kTileSide + 32;
inline constexpr int64_t kSquare = 8;

#if HWY_TARGET != HWY_SCALAR
/// Interleaves row i with row i + 4. Three such rounds transpose the square.
template <class V>
HWY_INLINE void InterleaveRows(V (&rows)[kSquare]) {
  const hn::Full128<uint16_t> d;
  V next[kSquare];
#pragma GCC unroll 4
  for (size_t row = 0; row < kSquare / 2; ++row) {
    next[2 * row] = hn::InterleaveLower(d, rows[row], rows[row + kSquare / 2]);
    next[2 * row + 1] = hn::InterleaveUpper(d, rows[row], rows[row + kSquare / 2]);
  }
#pragma GCC unroll 8
  for (size_t row = 0; row < kSquare; ++row) rows[row] = next[row];
}
#endif

HWY_INLINE void TransposeSquare(const uint16_t* from, uint16_t* to) {
#if HWY_TARGET == HWY_SCALAR
  for (int64_t row = 0; row < kSquare; ++row) {
    for (int64_t column = 0; column < kSquare; ++column)
      to[column * kTileStride + row] = from[row * kTileStride + column];
  }
#else
  const hn::Full128<uint16_t> d;
  hn::Vec<decltype(d)> rows[kSquare];
#pragma GCC unroll 8
  for (int64_t row = 0; row < kSquare; ++row) rows[row] = hn::Load(d, from + row * kTileStride);
  InterleaveRows(rows);
  InterleaveRows(rows);
  InterleaveRows(rows);
#pragma GCC unroll 8
  for (int64_t row = 0; row < kSquare; ++row) hn::Store(rows[row], d, to + row * kTileStride);
#endif
}

template <class From, class To>
HWY_INLINE void MoveRun(const From* from, To* to, int64_t count, bool stream) {
  if constexpr (std::is_same_v<From, To>) {
    CopyRun(reinterpret_cast<const uint16_t*>(from), reinterpret_cast<uint16_t*>(to), count, stream);
  } else {
    ConvertRun(from, to, count, stream);
  }
}

}  // namespace detail

template <class Attributes, class In, class Out>
void TransposeCast(const runtime::TemplateCall& call) {
  using namespace detail;
  using Half = std::conditional_t<runtime::kIsHalf<In>, In, Out>;
  static_assert(runtime::kIsHalf<Half>, "one side must be a 16-bit float");
  const int64_t rows = call.inputs[0].dims[0];
  const int64_t columns = call.inputs[0].dims[1];
  const int64_t tiles_across = (columns + kTileSide - 1) / kTileSide;
  call.team.ForRanges((rows + kTileSide - 1) / kTileSide * tiles_across, [&](int64_t begin,
                                                                             int64_t end) HWY_ATTR {
    alignas(64) uint16_t tile[kTileSide * kTileStride];
    alignas(64) uint16_t strip[kSquare * kTileStride];
    for (int64_t index = begin; index < end; ++index) {
      const int64_t top = index / tiles_across * kTileSide;
      const int64_t left = index % tiles_across * kTileSide;
      const int64_t height = std::min(kTileSide, rows - top);
      const int64_t width = std::min(kTileSide, columns - left);
      const In* from = static_cast<const In*>(call.inputs[0].data) + top * columns + left;
      Out* to = static_cast<Out*>(call.output.data) + left * rows + top;
      // Each row of a tile is on another page, where the hardware's prefetcher does not look.
      for (int64_t row = 0; row < height; ++row) {
        PrefetchRun(from + row * columns, 4 * columns * int64_t{sizeof(In)}, width * int64_t{sizeof(In)} + 1);
        MoveRun(from + row * columns, reinterpret_cast<Half*>(tile + row * kTileStride), width, false);
      }
      for (int64_t column = 0; column < width; column += kSquare) {
        for (int64_t row = 0; row < height; row += kSquare)
          TransposeSquare(tile + row * kTileStride + column, strip + row);
        for (int64_t line = 0; line < std::min(kSquare, width - column); ++line) {
          Out* run = to + (column + line) * rows;
          PrefetchRun(run, kSquare * rows * int64_t{sizeof(Out)}, height * int64_t{sizeof(Out)} + 1);
          MoveRun(reinterpret_cast<const Half*>(strip + line * kTileStride), run, height, false);
        }
      }
    }
  });
}

}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
