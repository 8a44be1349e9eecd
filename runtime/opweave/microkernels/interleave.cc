#include "opweave/microkernels/interleave.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "opweave/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "opweave/microkernels/interleave.cc"
#include <hwy/foreach_target.h>

#include "opweave/microkernels/narrowing-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {
namespace {

/// The interleaved side is an operand in memory, which the caller walks through in order.
HWY_INLINE void PrefetchLater(const void* first, size_t bytes) { PrefetchAhead(first, 4096, bytes); }

template <class U, int64_t kRuns>
HWY_FLATTEN void SplitRuns(const std::byte* interleaved, std::byte* runs, int64_t stride, int64_t /*ways*/,
                           int64_t count) {
  constexpr int64_t kLanes = HWY_LANES(U);
  const hn::ScalableTag<U> d;
  const auto* from = reinterpret_cast<const U*>(interleaved);
  const auto run = [=](int64_t index) { return reinterpret_cast<U*>(runs + index * stride); };
  CoverWithVectors<kLanes>(count, [&](int64_t at) HWY_ATTR {
    PrefetchLater(from + at * kRuns, kRuns * kLanes * sizeof(U));
    hn::Vec<decltype(d)> parts[kRuns];
    if constexpr (kRuns == 2) hn::LoadInterleaved2(d, from + at * kRuns, parts[0], parts[1]);
    if constexpr (kRuns == 3) hn::LoadInterleaved3(d, from + at * kRuns, parts[0], parts[1], parts[2]);
    if constexpr (kRuns == 4)
      hn::LoadInterleaved4(d, from + at * kRuns, parts[0], parts[1], parts[2], parts[3]);
#pragma GCC unroll 4
    for (int64_t index = 0; index < kRuns; ++index) hn::StoreU(parts[index], d, run(index) + at);
  });
  for (int64_t at = 0; count < kLanes && at < count * kRuns; ++at)
    std::memcpy(run(at % kRuns) + at / kRuns, from + at, sizeof(U));
}

template <class U, int64_t kRuns>
HWY_FLATTEN void JoinRuns(const std::byte* runs, int64_t stride, std::byte* interleaved, int64_t /*ways*/,
                          int64_t count) {
  constexpr int64_t kLanes = HWY_LANES(U);
  const hn::ScalableTag<U> d;
  auto* to = reinterpret_cast<U*>(interleaved);
  const auto run = [=](int64_t index) { return reinterpret_cast<const U*>(runs + index * stride); };
  CoverWithVectors<kLanes>(count, [&](int64_t at) HWY_ATTR {
    PrefetchLater(to + at * kRuns, kRuns * kLanes * sizeof(U));
    const auto part = [&](int64_t index) HWY_ATTR { return hn::LoadU(d, run(index) + at); };
    if constexpr (kRuns == 2) hn::StoreInterleaved2(part(0), part(1), d, to + at * kRuns);
    if constexpr (kRuns == 3) hn::StoreInterleaved3(part(0), part(1), part(2), d, to + at * kRuns);
    if constexpr (kRuns == 4) hn::StoreInterleaved4(part(0), part(1), part(2), part(3), d, to + at * kRuns);
  });
  for (int64_t at = 0; count < kLanes && at < count * kRuns; ++at)
    std::memcpy(to + at, run(at % kRuns) + at / kRuns, sizeof(U));
}

#if HWY_TARGET != HWY_SCALAR
/// A vector whose 128-bit blocks come from addresses `stride` bytes apart.
template <class D>
HWY_INLINE hn::Vec<D> LoadBlocks(D d, const std::byte* from, int64_t stride) {
  constexpr int64_t kBlocks = hn::MaxLanes(D()) * sizeof(hn::TFromD<D>) / 16;
  if constexpr (kBlocks == 1) {
    return hn::LoadU(d, reinterpret_cast<const hn::TFromD<D>*>(from));
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, LoadBlocks(half, from + kBlocks / 2 * stride, stride),
                       LoadBlocks(half, from, stride));
  }
}

template <size_t kBlock, class D>
HWY_INLINE void StoreBlock(hn::Vec<D> blocks, D d, std::byte* to) {
  constexpr size_t kBlocks = hn::MaxLanes(D()) * sizeof(hn::TFromD<D>) / 16;
  const hn::Half<D> half;
  if constexpr (kBlocks == 1) {
    hn::StoreU(blocks, d, reinterpret_cast<hn::TFromD<D>*>(to));
  } else if constexpr (kBlock < kBlocks / 2) {
    StoreBlock<kBlock>(hn::LowerHalf(half, blocks), half, to);
  } else {
    StoreBlock<kBlock - kBlocks / 2>(hn::UpperHalf(half, blocks), half, to);
  }
}

/// As many squares as a vector has blocks, each with a block for a row.
template <class U>
struct Squares {
  using D = hn::ScalableTag<U>;
  static constexpr int64_t kSide = 16 / sizeof(U);
  static constexpr int64_t kLanes = HWY_LANES(U);

  // NOLINTNEXTLINE(modernize-use-equals-default): GCC gives a defaulted one no instruction set.
  HWY_INLINE Squares() {}

  HWY_INLINE void Transpose() {
#pragma GCC unroll 4
    for (int64_t round = 1; round < kSide; round *= 2) {
      const Squares before = *this;
#pragma GCC unroll 8
      for (int64_t row = 0; row < kSide / 2; ++row) {
        rows[2 * row] = hn::InterleaveLower(D(), before.rows[row], before.rows[row + kSide / 2]);
        rows[2 * row + 1] = hn::InterleaveUpper(D(), before.rows[row], before.rows[row + kSide / 2]);
      }
    }
  }

  /// In the order of memory, so that the next row overwrites the excess of one that is too long.
  template <size_t kBlock = 0>
  HWY_INLINE void StoreRows(std::byte* to, int64_t stride) const {
#pragma GCC unroll 16
    for (int64_t row = 0; row < kSide; ++row) StoreBlock<kBlock>(rows[row], D(), to + row * stride);
    if constexpr ((kBlock + 1) * kSide < kLanes) StoreRows<kBlock + 1>(to + kSide * stride, stride);
  }

  /// Calls visit(at, way) for the squares that cover the runs, and returns how many elements of each that
  /// was. Squares overlap rather than stick out. With fewer ways than their side, they reach into the next
  /// elements.
  template <class Visit>
  static HWY_INLINE int64_t Cover(const std::byte* interleaved, int64_t ways, int64_t count,
                                  const Visit& visit) {
    const int64_t end = ways < kSide ? count - (kSide - 1) / ways : count;
    if (end < kLanes) return 0;
    for (int64_t next = 0; next < end; next += kLanes) {
      const int64_t at = std::min(next, end - kLanes);
      PrefetchLater(interleaved + at * ways * sizeof(U), ways * kLanes * sizeof(U));
      for (int64_t way = 0; way < ways; way += kSide)
        visit(at, std::max<int64_t>(std::min(way, ways - kSide), 0));
    }
    return end;
  }

  hn::Vec<D> rows[kSide];
};
#endif

template <class U>
void SplitManyRuns(const std::byte* interleaved, std::byte* runs, int64_t stride, int64_t ways,
                   int64_t count) {
  constexpr int64_t kWidth = sizeof(U);
  int64_t done = 0;
#if HWY_TARGET != HWY_SCALAR
  using S = Squares<U>;
  done = S::Cover(interleaved, ways, count, [=](int64_t at, int64_t way) HWY_ATTR {
    const typename S::D d;
    S squares;
#pragma GCC unroll 16
    for (int64_t row = 0; row < S::kSide; ++row)
      squares.rows[row] =
          LoadBlocks(d, interleaved + ((at + row) * ways + way) * kWidth, S::kSide * ways * kWidth);
    squares.Transpose();
#pragma GCC unroll 16
    for (int64_t row = 0; row < S::kSide; ++row) {
      if (row < ways)
        hn::StoreU(squares.rows[row], d, reinterpret_cast<U*>(runs + (way + row) * stride) + at);
    }
  });
#endif
  for (int64_t way = 0; way < ways; ++way) {
    for (int64_t at = done; at < count; ++at)
      std::memcpy(runs + way * stride + at * kWidth, interleaved + (at * ways + way) * kWidth, kWidth);
  }
}

template <class U>
void JoinManyRuns(const std::byte* runs, int64_t stride, std::byte* interleaved, int64_t ways,
                  int64_t count) {
  constexpr int64_t kWidth = sizeof(U);
  int64_t done = 0;
#if HWY_TARGET != HWY_SCALAR
  using S = Squares<U>;
  done = S::Cover(interleaved, ways, count, [=](int64_t at, int64_t way) HWY_ATTR {
    S squares;
#pragma GCC unroll 16
    for (int64_t row = 0; row < S::kSide; ++row) {
      const std::byte* run = runs + std::min(way + row, ways - 1) * stride;
      squares.rows[row] = hn::LoadU(typename S::D(), reinterpret_cast<const U*>(run) + at);
    }
    squares.Transpose();
    squares.StoreRows(interleaved + (at * ways + way) * kWidth, ways * kWidth);
  });
#endif
  for (int64_t way = 0; way < ways; ++way) {
    for (int64_t at = done; at < count; ++at)
      std::memcpy(interleaved + (at * ways + way) * kWidth, runs + way * stride + at * kWidth, kWidth);
  }
}

template <class U, int64_t kRuns>
constexpr microkernels::InterleaveMicrokernels kFew = {SplitRuns<U, kRuns>, JoinRuns<U, kRuns>};

template <class U>
constexpr microkernels::InterleaveMicrokernels kMany = {SplitManyRuns<U>, JoinManyRuns<U>};

/// By width, and then for 2, 3, 4 and more runs.
constexpr microkernels::InterleaveMicrokernels kInterleaves[] = {
    kFew<uint8_t, 2>,  kFew<uint8_t, 3>,  kFew<uint8_t, 4>,  kMany<uint8_t>,
    kFew<uint16_t, 2>, kFew<uint16_t, 3>, kFew<uint16_t, 4>, kMany<uint16_t>,
    kFew<uint32_t, 2>, kFew<uint32_t, 3>, kFew<uint32_t, 4>, kMany<uint32_t>,
    kFew<uint64_t, 2>, kFew<uint64_t, 3>, kFew<uint64_t, 4>, kMany<uint64_t>};

}  // namespace
}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opweave::microkernels {

const InterleaveMicrokernels& InterleaveFor(int64_t width, int64_t runs,
                                            runtime::InstructionSet instruction_set) {
  using namespace simd;
  static constexpr const InterleaveMicrokernels* kTable[] = OPWEAVE_PER_INSTRUCTION_SET(kInterleaves);
  const int64_t first = std::countr_zero(static_cast<uint64_t>(width)) * int64_t{4};
  return WidestUpTo(instruction_set, kTable)[first + std::min<int64_t>(runs - 2, 3)];
}

}  // namespace opweave::microkernels
#endif
