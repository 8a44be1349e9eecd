#include "opweave/base/strided_copy.h"

#include <algorithm>
#include <cstring>
#include <string>
#include <utility>

#include "opweave/memory/byte_copy.h"
#include "opweave/memory/text.h"

namespace opweave::runtime {
namespace {

/// A fill longer than this copies its start again, since memcpy has wider stores than this file may use.
constexpr int64_t kRepeatedBytes = 4096;

/// Repeats the first `written` bytes until there are `total`.
void RepeatStart(std::byte* target, int64_t written, int64_t total) {
  int64_t piece = written;
  while (written < total) {
    const int64_t bytes = std::min(piece, total - written);
    CopyBytes(target, bytes, target + written);
    written += bytes;
    if (piece < kRepeatedBytes) piece = written;
  }
}

template <class Word>
void CopyRun(const std::byte* source, std::byte* target, CopyAxis axis) {
  constexpr int64_t kWidth = sizeof(Word);
  if constexpr (std::is_same_v<Word, std::string>) {
    for (int64_t index = 0; index < axis.length; ++index) {
      CopyElement(*reinterpret_cast<const Word*>(source + index * axis.source_stride),
                  *reinterpret_cast<Word*>(target + index * axis.target_stride));
    }
  } else if (axis.target_stride == kWidth && axis.source_stride == kWidth) {
    CopyBytes(source, axis.length * kWidth, target);
  } else if (axis.target_stride == kWidth && axis.source_stride == 0) {
    Word value;
    std::memcpy(&value, source, kWidth);
    const int64_t first = std::min(axis.length, kRepeatedBytes / kWidth);
    for (int64_t index = 0; index < first; ++index) std::memcpy(target + index * kWidth, &value, kWidth);
    RepeatStart(target, first * kWidth, axis.length * kWidth);
  } else {
#pragma GCC unroll 4
    for (int64_t index = 0; index < axis.length; ++index) {
      std::memcpy(target + index * axis.target_stride, source + index * axis.source_stride, kWidth);
    }
  }
}

/// Transposes a square whose rows are one 128-bit vector each, by interleaving row i with row i + half.
template <class Word, size_t... kLane>
[[gnu::always_inline]] inline void TransposeSquare(const std::byte* source, int64_t source_stride,
                                                   std::byte* target, int64_t target_stride,
                                                   std::index_sequence<kLane...> /*lanes*/) {
  constexpr size_t kSide = sizeof...(kLane);
  constexpr size_t kHalf = kSide / 2;
  using Row [[gnu::vector_size(16)]] = Word;
  Row rows[kSide];
  (std::memcpy(&rows[kLane], source + int64_t{kLane} * source_stride, sizeof(Row)), ...);
#pragma GCC unroll 4
  for (size_t round = 1; round < kSide; round *= 2) {
    Row next[kSide];
#pragma GCC unroll 8
    for (size_t row = 0; row < kHalf; ++row) {
      next[2 * row] = Row{rows[row + kLane % 2 * kHalf][kLane / 2]...};
      next[2 * row + 1] = Row{rows[row + kLane % 2 * kHalf][kHalf + kLane / 2]...};
    }
    ((rows[kLane] = next[kLane]), ...);
  }
  (std::memcpy(target + int64_t{kLane} * target_stride, &rows[kLane], sizeof(Row)), ...);
}

/// The source is contiguous along `rows` and the target along `columns`. Tiles use whole cache lines of both.
template <class Word>
void CopyTransposed(const std::byte* source, std::byte* target, CopyAxis rows, CopyAxis columns) {
  constexpr int64_t kWidth = sizeof(Word);
  constexpr int64_t kSide = 16 / kWidth;
  constexpr int64_t kTile = 64;
  constexpr int64_t kRowBytes = kTile * kWidth;
  // The many rows of a square of narrow elements could all fall into one set of the cache, and evict each
  // other with every store. They then go through a buffer, and are stored a row at a time.
  const bool needs_buffer = kSide >= 8 && rows.target_stride % 1024 == 0;
  alignas(64) std::byte buffer[kSide * kRowBytes];
  for (int64_t top = 0; top < rows.length; top += kTile) {
    for (int64_t left = 0; left < columns.length; left += kTile) {
      const int64_t right = std::min(left + kTile, columns.length);
      const bool is_buffered = needs_buffer && right - left == kTile;
      // A last square that would not fit overlaps the one before.
      for (int64_t y = top; y < std::min(top + kTile, rows.length); y += kSide) {
        const int64_t row = std::min(y, rows.length - kSide);
        std::byte* const corner = target + row * rows.target_stride + left * kWidth;
        for (int64_t x = left; x < right; x += kSide) {
          const int64_t column = std::min(x, columns.length - kSide);
          TransposeSquare<Word>(source + column * columns.source_stride + row * kWidth, columns.source_stride,
                                (is_buffered ? buffer : corner) + (column - left) * kWidth,
                                is_buffered ? kRowBytes : rows.target_stride,
                                std::make_index_sequence<kSide>());
        }
        for (int64_t line = 0; is_buffered && line < kSide; ++line)
          std::memcpy(corner + line * rows.target_stride, buffer + line * kRowBytes, kRowBytes);
      }
    }
  }
}

/// The same where the source's lines would compete for one set of the cache. It reads only a square's worth
/// of them at a time.
template <class Word>
void CopyTransposedByLines(const std::byte* source, std::byte* target, CopyAxis rows, CopyAxis columns) {
  constexpr int64_t kWidth = sizeof(Word);
  constexpr int64_t kSide = 16 / kWidth;
  constexpr int64_t kBandRows = 128;
  for (int64_t top = 0; top < rows.length; top += kBandRows) {
    for (int64_t x = 0; x < columns.length; x += kSide) {
      const int64_t column = std::min(x, columns.length - kSide);
      for (int64_t y = top; y < std::min(top + kBandRows, rows.length); y += kSide) {
        const int64_t row = std::min(y, rows.length - kSide);
        TransposeSquare<Word>(source + column * columns.source_stride + row * kWidth, columns.source_stride,
                              target + row * rows.target_stride + column * kWidth, rows.target_stride,
                              std::make_index_sequence<kSide>());
      }
    }
  }
}

/// The same for a batch of small matrices. A block of them stays in the cache while each square has its turn.
template <class Word>
void CopyManyTransposed(const std::byte* source, std::byte* target, CopyAxis batch, CopyAxis rows,
                        CopyAxis columns) {
  constexpr int64_t kWidth = sizeof(Word);
  constexpr int64_t kSide = 16 / kWidth;
  constexpr int64_t kBlock = 8;
  for (int64_t first = 0; first < batch.length; first += kBlock) {
    const int64_t count = std::min(kBlock, batch.length - first);
    for (int64_t y = 0; y < rows.length; y += kSide) {
      for (int64_t x = 0; x < columns.length; x += kSide) {
        const int64_t row = std::min(y, rows.length - kSide);
        const int64_t column = std::min(x, columns.length - kSide);
        const std::byte* from =
            source + first * batch.source_stride + column * columns.source_stride + row * kWidth;
        std::byte* to = target + first * batch.target_stride + row * rows.target_stride + column * kWidth;
        for (int64_t done = 0; done < count; ++done, from += batch.source_stride, to += batch.target_stride)
          TransposeSquare<Word>(from, columns.source_stride, to, rows.target_stride,
                                std::make_index_sequence<kSide>());
      }
    }
  }
}

bool Transposes(const CopyAxis& rows, const CopyAxis& columns, int64_t width) {
  return width <= 8 && rows.source_stride == width && columns.target_stride == width &&
         columns.source_stride != width && columns.source_stride != 0 &&
         std::min(rows.length, columns.length) * width >= 16;
}

/// For runs of kPiece to twice as many bytes, on which a call of memcpy would cost more than the copy.
template <int64_t kPiece>
void CopyShortRuns(const std::byte* source, std::byte* target, CopyAxis runs, int64_t bytes) {
  if constexpr (kPiece > 2) {
    if (bytes < kPiece) return CopyShortRuns<kPiece / 2>(source, target, runs, bytes);
  }
  for (int64_t run = 0; run < runs.length; ++run) {
    const std::byte* from = source + run * runs.source_stride;
    std::byte* to = target + run * runs.target_stride;
    std::memcpy(to, from, kPiece);
    if (bytes != kPiece) std::memcpy(to + bytes - kPiece, from + bytes - kPiece, kPiece);
  }
}

bool IsRun(const CopyAxis& axis, int64_t width) {
  return axis.source_stride == width && axis.target_stride == width;
}

bool IsShortRun(const CopyAxis& axis, int64_t width) {
  return width <= 8 && IsRun(axis, width) && axis.length >= 2 && axis.length * width <= 64;
}

/// Short runs in small groups. A block of groups stays in the cache while each of their members has its turn.
void CopyGroupedRuns(const std::byte* source, std::byte* target, CopyAxis groups, CopyAxis members,
                     int64_t bytes) {
  constexpr int64_t kBlock = 16;
  for (int64_t first = 0; first < groups.length; first += kBlock) {
    for (int64_t member = 0; member < members.length; ++member) {
      CopyShortRuns<32>(source + first * groups.source_stride + member * members.source_stride,
                        target + first * groups.target_stride + member * members.target_stride,
                        {std::min(kBlock, groups.length - first), groups.source_stride, groups.target_stride},
                        bytes);
    }
  }
}

/// The same for longer runs, which are best copied in order.
void CopyGroupsInOrder(const std::byte* source, std::byte* target, CopyAxis groups, CopyAxis members,
                       int64_t bytes) {
  for (int64_t group = 0; group < groups.length; ++group) {
    for (int64_t member = 0; member < members.length; ++member) {
      CopyBytes(source + group * groups.source_stride + member * members.source_stride, bytes,
                target + group * groups.target_stride + member * members.target_stride);
    }
  }
}

/// Whether the target is one short run, many times over and without gaps.
bool RepeatsRun(const CopyAxis& runs, const CopyAxis& run, int64_t width) {
  return runs.source_stride == 0 && runs.length >= 32 && run.target_stride == width &&
         runs.target_stride == run.length * width && run.length > 0 && runs.target_stride < kRepeatedBytes;
}

template <class Word>
void Copy(const std::byte* source, std::byte* target, std::span<const CopyAxis> axes) {
  if (axes.size() == 1) return CopyRun<Word>(source, target, axes[0]);
  const CopyAxis outer = axes[0];
  if constexpr (std::is_integral_v<Word>) {
    if (axes.size() == 2 && RepeatsRun(outer, axes[1], sizeof(Word))) {
      CopyRun<Word>(source, target, axes[1]);
      return RepeatStart(target, outer.target_stride, outer.length * outer.target_stride);
    }
    if (axes.size() == 3 && axes[1].length <= 4 && IsShortRun(axes[2], sizeof(Word)))
      return CopyGroupedRuns(source, target, outer, axes[1], axes[2].length * int64_t{sizeof(Word)});
    if (axes.size() == 3 && IsShortRun(axes[2], sizeof(Word)) && outer.source_stride == axes[1].target_stride)
      return CopyGroupedRuns(source, target, axes[1], outer, axes[2].length * int64_t{sizeof(Word)});
    if (axes.size() == 3 && axes[1].length <= 4 && IsRun(axes[2], sizeof(Word)))
      return CopyGroupsInOrder(source, target, outer, axes[1], axes[2].length * int64_t{sizeof(Word)});
    if (axes.size() == 3 && Transposes(axes[1], axes[2], sizeof(Word)) &&
        std::max(axes[1].length, axes[2].length) * int64_t{sizeof(Word)} <= 64)
      return CopyManyTransposed<Word>(source, target, outer, axes[1], axes[2]);
    if (axes.size() == 2 && Transposes(outer, axes[1], sizeof(Word))) {
      const bool only_source_competes = axes[1].source_stride % 1024 == 0 && outer.target_stride % 512 != 0;
      return (only_source_competes ? CopyTransposedByLines<Word> : CopyTransposed<Word>)(source, target,
                                                                                         outer, axes[1]);
    }
    if (axes.size() == 2 && IsShortRun(axes[1], sizeof(Word)))
      return CopyShortRuns<32>(source, target, outer, axes[1].length * int64_t{sizeof(Word)});
  }
  for (int64_t index = 0; index < outer.length; ++index) {
    if (axes.size() == 2) {
      CopyRun<Word>(source, target, axes[1]);
    } else {
      Copy<Word>(source, target, axes.subspan(1));
    }
    source += outer.source_stride;
    target += outer.target_stride;
  }
}

void Copy(const std::byte* source, std::byte* target, int64_t width, std::span<const CopyAxis> axes) {
  VisitWidth(width, [&]<class Word>(std::type_identity<Word>) { Copy<Word>(source, target, axes); });
}

/// Walks along a longer axis than the last. Each piece of it stays in the cache for all positions of the
/// others.
void CopyAlongLongerAxis(const std::byte* source, std::byte* target, int64_t width,
                         std::span<CopyAxis> axes) {
  constexpr int64_t kLongEnough = 24;
  constexpr int64_t kPieceBytes = 8192;
  // The innermost axis that is long enough strays least from the cache.
  const auto inner = std::find_if(axes.rbegin(), axes.rend(),
                                  [](const CopyAxis& axis) { return axis.length >= kLongEnough; });
  std::swap(inner != axes.rend() ? *inner : *std::ranges::max_element(axes, {}, &CopyAxis::length),
            axes.back());
  const CopyAxis whole = axes.back();
  const int64_t step = std::max({std::abs(whole.source_stride), std::abs(whole.target_stride), width});
  const int64_t piece = std::max(kPieceBytes / step, 2 * kLongEnough);
  for (int64_t first = 0; first < whole.length; first += piece) {
    axes.back().length = std::min(piece, whole.length - first);
    Copy(source + first * whole.source_stride, target + first * whole.target_stride, width, axes);
  }
  axes.back() = whole;
}

}  // namespace

size_t MergedAxes(const TensorView& source, const TensorView& target, CopyAxis* axes) {
  int64_t from[kMaxRank];
  int64_t to[kMaxRank];
  ByteStrides(source, from);
  ByteStrides(target, to);
  size_t count = 0;
  for (size_t axis = 0; axis < source.rank; ++axis) {
    CopyAxis next{source.dims[axis], from[axis], to[axis]};
    if (next.length == 1) continue;
    if (count > 0 && axes[count - 1].source_stride == next.source_stride * next.length &&
        axes[count - 1].target_stride == next.target_stride * next.length) {
      next.length *= axes[--count].length;
    }
    axes[count++] = next;
  }
  return count;
}

void StridedCopy(const std::byte* source, std::byte* target, int64_t width, std::span<CopyAxis> axes) {
  constexpr int64_t kShortRun = 12;
  CopyAxis single{1, 0, 0};
  if (axes.empty()) axes = {&single, 1};
  // A run that fits in a word moves as one element.
  if (const int64_t bytes = axes.back().length * width;
      axes.size() > 1 && IsShortRun(axes.back(), width) && (bytes == 2 || bytes == 4 || bytes == 8)) {
    width = bytes;
    axes = axes.first(axes.size() - 1);
  }
  // A transposition is recognised by the axis along which the target is consecutive, so that goes last.
  const auto along = std::find_if(axes.begin(), axes.end() - 1,
                                  [&](const CopyAxis& axis) { return Transposes(axes.back(), axis, width); });
  if (along != axes.end() - 1) std::swap(*along, axes.back());
  const auto across = std::find_if(axes.begin(), axes.end() - 1, [&](const CopyAxis& axis) {
    return Transposes(axis, axes.back(), width);
  });
  if (across != axes.end() - 1) {
    std::rotate(across, across + 1, axes.end() - 1);
  } else if (axes.size() > 1 && axes.back().length < kShortRun && !IsShortRun(axes.back(), width)) {
    return CopyAlongLongerAxis(source, target, width, axes);
  }
  Copy(source, target, width, axes);
}

void CopyView(const TensorView& source, const TensorView& target, Team team) {
  if (ElementCount(source.shape()) == 0) return;
  const auto width = static_cast<int64_t>(ElementSize(source.element_type));
  CopyAxis axes[kMaxRank];
  const size_t rank = MergedAxes(source, target, axes);
  const int64_t shares = team.shares();
  if (shares <= 1 || rank == 0) return StridedCopy(source.bytes(), target.bytes(), width, {axes, rank});

  // Threads share the outermost axis that divides evenly enough, or else the longest.
  size_t shared = 0;
  for (size_t axis = 1; axis < rank && axes[shared].length < 4 * shares; ++axis) {
    if (axes[shared].length % shares != 0 && axes[axis].length > axes[shared].length) shared = axis;
  }
  team.ForRanges(axes[shared].length, [&](int64_t begin, int64_t end) {
    CopyAxis part[kMaxRank];
    std::copy_n(axes, rank, part);
    part[shared].length = end - begin;
    StridedCopy(source.bytes() + begin * axes[shared].source_stride,
                target.bytes() + begin * axes[shared].target_stride, width, {part, rank});
  });
}

}  // namespace opweave::runtime
