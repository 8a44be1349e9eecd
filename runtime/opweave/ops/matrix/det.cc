#include "opweave/ops/matrix/det.h"

#include <algorithm>
#include <cmath>

#include "opweave/ops/common/numbers.h"
#include "opweave/routines/slabs.h"

namespace opweave::ops {
namespace {

/// By Gaussian elimination with partial pivoting, in place. The product of the pivots keeps its exponent
/// apart, so only the result can overflow.
double DeterminantOf(const Context& context, double* matrix, int64_t size) {
  constexpr int64_t kLongWork = 128;
  double fraction = 1;
  int exponent = 0;
  for (int64_t column = 0; column < size; ++column) {
    if (size - column > kLongWork) context.CheckStop();
    double* top = matrix + column * size;
    double* best = top;
    for (double* row = top + size; row != matrix + size * size; row += size) {
      if (std::abs(row[column]) > std::abs(best[column]) || std::isnan(row[column])) best = row;
    }
    if (best != top) std::swap_ranges(top + column, top + size, best + column);
    const double pivot = top[column];
    int gained = 0;
    fraction = std::frexp(fraction * (best != top ? -pivot : pivot), &gained);
    exponent += gained;
    for (double* row = top + size; pivot != 0 && row != matrix + size * size; row += size) {
      const double factor = row[column] / pivot;
      for (int64_t at = column + 1; at < size; ++at) row[at] -= factor * top[at];
    }
  }
  return std::ldexp(fraction, exponent) + 0.0;
}

}  // namespace

void DetOp::Infer(const Attributes& /*attributes*/, const Inputs& inputs, OutputFacts& outputs) {
  const TensorView& x = inputs[kX];
  if (x.rank < 2 || !MayEqual(x.dims[x.rank - 2], x.dims[x.rank - 1]))
    Fail("x must hold square matrices, but has shape ", DimsText(x.shape()));
  outputs.Set(kY, x.element_type, x.shape().first(x.rank - 2));
}

void DetOp::Run(const Context& context, const Attributes& /*attributes*/, const Inputs& inputs,
                Outputs& outputs) {
  const TensorView& x = inputs[kX];
  const TensorView y = outputs.Make(kY);
  if (y.size() == 0) return;
  const int64_t size = x.shape().back();
  const Team team = context.TeamFor(x.size() * (1 + size / 8), kFloat64);
  routines::ForPieces(context, team, y.size(), size * size, [&](int64_t begin, int64_t end) {
    const auto matrix = context.Scratch<double>(size * size);
    for (int64_t index = begin; index < end; ++index) {
      ReadNumbers(x, index * size * size, size * size, matrix.data());
      const double determinant = DeterminantOf(context, matrix.data(), size);
      WriteFloats(&determinant, 1, y, index);
    }
  });
}

}  // namespace opweave::ops
