#include "opweave/ops/common/extremes.h"

#include <algorithm>

#include "opweave/ops/common/ranking.h"

namespace opweave::ops {
namespace {

/// For lines that lie side by side: walks a strip of them row by row, which the compiler vectorises.
template <class T>
void FindExtremesOfColumns(const Context& context, const TensorView& data, const AroundAxis& lines,
                           bool least, bool takes_last, int64_t* found) {
  constexpr int64_t kStrip = 256;
  using Key = decltype(SortKey(T{}));
  const int64_t strips = DivideUp(lines.inner, kStrip);
  context.TeamFor(data).ForRanges(lines.outer * strips, [&](int64_t begin, int64_t end) {
    Key keys[kStrip];
    Key best[kStrip];
    int32_t best_row[kStrip];
    for (int64_t strip = begin; strip < end; ++strip) {
      const int64_t left = strip % strips * kStrip;
      const int64_t width = std::min(kStrip, lines.inner - left);
      const T* top = data.as<T>() + strip / strips * lines.length * lines.inner + left;
      for (int32_t step = 0; step < lines.length; ++step) {
        const auto row = static_cast<int32_t>(takes_last ? lines.length - 1 - step : step);
        ReadKeys(top + row * lines.inner, width, 1, least, true, step == 0 ? best : keys);
        if (step == 0) std::fill_n(best_row, width, row);
        for (int64_t at = 0; step > 0 && at < width; ++at) {
          best_row[at] = keys[at] > best[at] ? row : best_row[at];
          best[at] = std::max(best[at], keys[at]);
        }
      }
      std::copy_n(best_row, width, found + strip / strips * lines.inner + left);
    }
  });
}

}  // namespace

void InferExtremes(const TensorView& data, int64_t axis, bool keepdims, OutputFacts& outputs) {
  const Dims dims = data.shape();
  const size_t reduced = NormalAxis(axis, dims.size());
  FixedShape shape;
  shape.Append(dims.first(reduced));
  if (keepdims) shape.Append(1);
  shape.Append(dims.subspan(reduced + 1));
  if (dims[reduced] == 0 && CountOf(shape.view()) > 0)
    Fail("axis ", reduced, " of ", DimsText(dims), " is empty");
  outputs.Set(0, kInt64, shape.view());
}

void FindExtremes(const Context& context, const TensorView& data, int64_t axis, bool least, bool takes_last,
                  const TensorView& target) {
  const AroundAxis lines(data.shape(), NormalAxis(axis, data.rank));
  auto* const found = target.as<int64_t>();
  VisitOrderedType(data.element_type, [&]<class T>(std::type_identity<T>) {
    if (lines.inner >= 8 && lines.length <= INT32_MAX)
      return FindExtremesOfColumns<T>(context, data, lines, least, takes_last, found);
    ForEachLine<T>(
        context, data, lines, least, true, [&]<class Key>(int64_t outer, int64_t inner, const Key* keys) {
          const Key* end = keys + lines.length;
          Key best = keys[0];
          for (const Key* key = keys; key != end; ++key) best = std::max(best, *key);
          found[outer * lines.inner + inner] =
              takes_last
                  ? std::find(std::reverse_iterator(end), std::reverse_iterator(keys), best).base() - 1 - keys
                  : std::find(keys, end, best) - keys;
        });
  });
}

}  // namespace opweave::ops
