// Swaps the halves of each row and negates one of them.
#if defined(OPWEAVE_SIMD_TEMPLATES_SWAP_HALVES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OPWEAVE_SIMD_TEMPLATES_SWAP_HALVES_INL_H
#undef OPWEAVE_SIMD_TEMPLATES_SWAP_HALVES_INL_H
#else
#define OPWEAVE_SIMD_TEMPLATES_SWAP_HALVES_INL_H
#endif

#include "opweave/op/context.h"
#include "opweave/op/template_inference.h"
#include "opweave/simd/templates/runs-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {

template <class U>
void SwapHalvesOfRows(const ops::Context& context, const runtime::TensorView& x, const runtime::TensorView& y,
                      bool negate_first) {
  constexpr auto kSign = static_cast<U>(U{1} << (8 * sizeof(U) - 1));
  constexpr int64_t kShortRowBytes = 1024;
  const int64_t elements = runtime::ElementCount(y.shape());
  if (elements == 0) return;
  const int64_t half = y.shape().back() / 2;
  const int64_t row_bytes = 2 * half * int64_t{sizeof(U)};
  const int64_t bytes = 2 * elements * int64_t{sizeof(U)};
  // A half that ends inside a cache line would mix the two kinds of store there.
  const bool stream =
      context.Streams(bytes) &&
      (row_bytes > kShortRowBytes || (row_bytes / 2 | reinterpret_cast<intptr_t>(y.data)) % 64 == 0);
  context.TeamForBytes(bytes).ForRanges(elements / (2 * half), [&](int64_t begin, int64_t end) HWY_ATTR {
    const U* from = static_cast<const U*>(x.data) + begin * 2 * half;
    U* to = static_cast<U*>(y.data) + begin * 2 * half;
    for (int64_t row = begin; row < end; ++row, from += 2 * half, to += 2 * half) {
      // Reading each row's second half first defeats the hardware's prefetcher.
      if (row_bytes <= kShortRowBytes) {
        PrefetchRun(from, 2 * kShortRowBytes, row_bytes);
        if (!stream) PrefetchRun(to, 2 * kShortRowBytes, row_bytes);
      }
      CopyRun<U>(from + half, to, half, stream, negate_first ? kSign : 0);
      CopyRun<U>(from, to + half, half, stream, negate_first ? 0 : kSign);
    }
    if (stream) hwy::FlushStream();
  });
}

template <class Attributes, class In, class Out>
void SwapHalves(runtime::RoutineCall& call) {
  SwapHalvesOfRows<Word<Out>>(ops::Context(call), call.input(0),
                              ops::MakeInferredOutput(call, runtime::kElementTypeOf<Out>),
                              Attributes::From(call.attributes()).side == Attributes::SideChoice::kRight);
}

}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
