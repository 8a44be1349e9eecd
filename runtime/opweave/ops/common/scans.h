// Cumulative operations along an axis.
#pragma once

#include <algorithm>

#include "opweave/base/convert.h"
#include "opweave/op/contract.h"
#include "opweave/routines/slabs.h"

namespace opweave::ops {

/// Scans each line of an axis with its own copy of `start`: at each element, y = total.Take(x). Adjacent
/// lines are scanned together, so memory is read in order.
template <class T, class Total>
void ScanLines(const Context& context, const TensorView& x, const TensorView& y, size_t axis, bool reverse,
               const Total& start) {
  constexpr int64_t kStrip = 256;
  constexpr int64_t kStepsBetweenChecks = 4096;
  if (y.size() == 0) return;
  const AroundAxis lines(x.shape(), axis);
  const int64_t strips = DivideUp(lines.inner, kStrip);
  const int64_t step = reverse ? -lines.inner : lines.inner;
  const auto take = [from = x.as<T>(), to = y.as<T>()](Total& total, int64_t at) {
    to[at] = scalar::Convert<T>(total.Take(scalar::Widened(from[at])));
  };
  const auto scan = [&](int64_t begin, int64_t end) {
    Total totals[kStrip];
    for (int64_t strip = begin; strip < end; ++strip) {
      const int64_t left = strip % strips * kStrip;
      const int64_t width = std::min(kStrip, lines.inner - left);
      int64_t at = (strip / strips * lines.length + (reverse ? lines.length - 1 : 0)) * lines.inner + left;
      std::fill_n(totals, width, start);
      for (int64_t done = 0; done < lines.length;) {
        if (done > 0) context.CheckStop();
        const int64_t stop = std::min(done + kStepsBetweenChecks, lines.length);
        if (width == 1) {
          Total total = totals[0];
          for (; done < stop; ++done, at += step) take(total, at);
          totals[0] = total;
        }
        for (; done < stop; ++done, at += step) {
          for (int64_t line = 0; line < width; ++line) take(totals[line], at + line);
        }
      }
    }
  };
  routines::ForPieces(context, context.TeamFor(x), lines.outer * strips,
                      lines.length * std::min(kStrip, lines.inner), scan);
}

}  // namespace opweave::ops
