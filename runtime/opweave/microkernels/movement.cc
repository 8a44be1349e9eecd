#include "opweave/microkernels/movement.h"

#include <algorithm>

#include "opweave/base/shape.h"
#include "opweave/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "opweave/microkernels/movement.cc"
#include <hwy/foreach_target.h>

#include "opweave/simd/runs-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {
namespace {

using microkernels::kScatterBlock;

enum class Reduction { kNone, kAdd, kMul, kMin, kMax };

template <Reduction kReduction, class V>
HWY_INLINE V Reduce(V total, V update) {
  if constexpr (kReduction == Reduction::kAdd) return total + update;
  if constexpr (kReduction == Reduction::kMul) return total * update;
  return kReduction == Reduction::kMin ? Min(total, update) : Max(total, update);
}

template <Reduction kReduction, class T>
void ScatterIntoBlock(const microkernels::ScatterBlock& block,
                      std::span<const microkernels::ScatterUpdate> updates) {
  const int64_t slice_length = block.slice_length;
  const int64_t first_slice = block.first_slice;
  const int64_t slices = block.slices;
  const int64_t width = block.width;
  const T* source = static_cast<const T*>(block.updates) + block.left;
  T* output = static_cast<T*>(block.output) + first_slice * slice_length + block.left;
  if constexpr (kReduction == Reduction::kNone) {
    auto* words = reinterpret_cast<Word<T>*>(output);
    FillRun<Word<T>>(words, slices * width, 0, false);
    for (const auto& update : updates) {
      CopyRun(reinterpret_cast<const Word<T>*>(source + update.source * slice_length),
              words + (update.target - first_slice) * width, width, false);
    }
    return;
  }
  alignas(64) float totals[kScatterBlock];
  FillRun(totals, slices * width, 0.F, false);
  for (const auto& update : updates) {
    const T* from = source + update.source * slice_length;
    float* to = totals + (update.target - first_slice) * width;
    ForEachVector<HWY_LANES(float)>(width, [=](auto lanes, int64_t index) HWY_ATTR {
      PrefetchAhead(from + index, 1024, 1);
      StoreLanes(Reduce<kReduction>(LoadLanes(lanes, to + index), LoadLanes(lanes, from + index)),
                 to + index);
    });
  }
  ConvertRun(totals, output, slices * width, block.stream);
}

template <class U>
void Clear(void* y, int64_t begin, int64_t end, bool stream) {
  FillRun<U>(static_cast<U*>(y) + begin, end - begin, 0, stream);
}

template <class U>
void FillTriangles(const void* three_values, void* y, int64_t rows, int64_t columns, int64_t begin,
                   int64_t end, bool stream) {
  const auto* values = static_cast<const U*>(three_values);
  auto* matrix = static_cast<U*>(y);
  const auto fill = [&](int64_t first, int64_t last, U value) HWY_ATTR {
    first = std::max(first, begin);
    FillRun(matrix + std::min(first, end), std::min(last, end) - first, value, stream);
  };
  if (begin == end) return;
  for (int64_t row = begin / columns; row < columns && row * columns < end; ++row) {
    const int64_t diagonal = row * columns + row;
    fill(row * columns, diagonal, values[0]);
    fill(diagonal, diagonal + 1, values[1]);
    fill(diagonal + 1, (row + 1) * columns, values[2]);
  }
  if (rows > columns) fill(columns * columns, end, values[0]);
}

void Flush() { hwy::FlushStream(); }

template <class T>
constexpr microkernels::MovementMicrokernels kMovementDescriptor = {
    {ScatterIntoBlock<Reduction::kNone, T>, ScatterIntoBlock<Reduction::kAdd, T>,
     ScatterIntoBlock<Reduction::kMul, T>, ScatterIntoBlock<Reduction::kMin, T>,
     ScatterIntoBlock<Reduction::kMax, T>},
    Clear<Word<T>>,
    FillTriangles<Word<T>>,
    Flush};

template <class T>
constexpr const microkernels::MovementMicrokernels* kMovement = &kMovementDescriptor<T>;

/// A tile is transposed in its 16-bit form. Its rows are long enough to keep memory streaming, and are padded
/// so that a column does not fall into a few cache sets.
constexpr int64_t kTileSide = microkernels::kTransposeTileSide;
constexpr int64_t kTileStride = kTileSide + 32;
constexpr int64_t kSquare = 8;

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

template <class In, class Out>
void TransposeTiles(const void* x, void* y, int64_t rows, int64_t columns, int64_t begin, int64_t end) {
  using Half = std::conditional_t<runtime::kIsHalf<In>, In, Out>;
  const int64_t tiles_across = runtime::DivideUp(columns, kTileSide);
  alignas(64) uint16_t tile[kTileSide * kTileStride];
  alignas(64) uint16_t strip[kSquare * kTileStride];
  for (int64_t index = begin; index < end; ++index) {
    const int64_t top = index / tiles_across * kTileSide;
    const int64_t left = index % tiles_across * kTileSide;
    const int64_t height = std::min(kTileSide, rows - top);
    const int64_t width = std::min(kTileSide, columns - left);
    const In* from = static_cast<const In*>(x) + top * columns + left;
    Out* to = static_cast<Out*>(y) + left * rows + top;
    // Each row of a tile is on another page, where the hardware's prefetcher does not look.
    for (int64_t row = 0; row < height; ++row) {
      PrefetchAhead(from + row * columns, 4 * columns * int64_t{sizeof(In)}, width * int64_t{sizeof(In)} + 1);
      MoveRun(from + row * columns, reinterpret_cast<Half*>(tile + row * kTileStride), width, false);
    }
    for (int64_t column = 0; column < width; column += kSquare) {
      for (int64_t row = 0; row < height; row += kSquare)
        TransposeSquare(tile + row * kTileStride + column, strip + row);
      for (int64_t line = 0; line < std::min(kSquare, width - column); ++line) {
        Out* run = to + (column + line) * rows;
        PrefetchAhead(run, kSquare * rows * int64_t{sizeof(Out)}, height * int64_t{sizeof(Out)} + 1);
        MoveRun(reinterpret_cast<const Half*>(strip + line * kTileStride), run, height, false);
      }
    }
  }
}

/// By the types of x and y: float32, float16, bfloat16. Equal types of 16 bits only move.
[[maybe_unused]] constexpr microkernels::TransposeCastMicrokernel kTransposeCasts[] = {
    nullptr,
    TransposeTiles<float, Float16>,
    TransposeTiles<float, Bfloat16>,
    TransposeTiles<Float16, float>,
    TransposeTiles<Float16, Float16>,
    TransposeTiles<Float16, Bfloat16>,
    TransposeTiles<Bfloat16, float>,
    TransposeTiles<Bfloat16, Float16>,
    TransposeTiles<Float16, Float16>};

}  // namespace
}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opweave::microkernels {
namespace {

template <class T>
const MovementMicrokernels& MovementOf(runtime::InstructionSet instruction_set) {
  using namespace simd;
  static constexpr const MovementMicrokernels* kTable[] = OPWEAVE_PER_INSTRUCTION_SET(kMovement<T>);
  return *WidestUpTo(instruction_set, kTable);
}

}  // namespace

const MovementMicrokernels& MovementFor(int32_t element_type, runtime::InstructionSet instruction_set) {
  if (element_type == runtime::kFloat32) return MovementOf<float>(instruction_set);
  return element_type == runtime::kFloat16 ? MovementOf<runtime::Float16>(instruction_set)
                                           : MovementOf<runtime::Bfloat16>(instruction_set);
}

TransposeCastMicrokernel TransposeCastFor(int32_t from, int32_t to, runtime::InstructionSet instruction_set) {
  using namespace simd;
  static constexpr const TransposeCastMicrokernel* kTable[] = OPWEAVE_PER_INSTRUCTION_SET(kTransposeCasts);
  const auto place = [](int32_t type) {
    return type == runtime::kFloat32 ? 0 : (type == runtime::kFloat16 ? 1 : 2);
  };
  return WidestUpTo(instruction_set, kTable)[3 * place(from) + place(to)];
}

}  // namespace opweave::microkernels
#endif
