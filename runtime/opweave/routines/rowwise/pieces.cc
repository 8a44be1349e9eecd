#include "opweave/routines/rowwise/pieces.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "opweave/base/convert.h"

namespace opweave::routines {
namespace {

using rowwise::Fold;

template <class T, class Total, class Combine>
void FoldRuns(T* totals, int64_t pieces, int64_t count, Total identity, const Combine& combine) {
  constexpr int64_t kStrip = 256;
  for (int64_t left = 0; left < count; left += kStrip) {
    const int64_t width = std::min(kStrip, count - left);
    Total running[kStrip];
    std::fill_n(running, width, identity);
    for (int64_t piece = 0; piece < pieces; ++piece) {
      for (int64_t at = 0; at < width; ++at)
        running[at] = combine(running[at], static_cast<Total>(totals[piece * count + left + at]));
    }
    for (int64_t at = 0; at < width; ++at) totals[left + at] = static_cast<T>(running[at]);
  }
}

template <class T>
void FoldPiecesOf(Fold fold, T* totals, int64_t pieces, int64_t count) {
  // Unsigned integers wrap.
  using Wide = std::conditional_t<std::integral<T>, uint64_t, double>;
  if (fold == Fold::kSum) return FoldRuns(totals, pieces, count, Wide{0}, std::plus());
  if (fold == Fold::kProd) return FoldRuns(totals, pieces, count, Wide{1}, std::multiplies());
  constexpr double kEndless = std::numeric_limits<double>::infinity();
  const bool is_max = fold != Fold::kMin;
  FoldRuns(totals, pieces, count, scalar::Cast<T>(is_max ? -kEndless : kEndless),
           [is_max](T a, T b) { return (is_max ? b > a : b < a) || std::isnan(b) ? b : a; });
}

}  // namespace

void FoldPieces(Fold fold, int32_t element_type, std::byte* totals, int64_t pieces, int64_t count) {
  runtime::VisitElementType(element_type, [&]<class T>(std::type_identity<T>) {
    if constexpr (std::is_arithmetic_v<T> && !std::is_same_v<T, bool>)
      FoldPiecesOf(fold, reinterpret_cast<T*>(totals), pieces, count);
  });
}

}  // namespace opweave::routines
