#include "opweave/routines/matrix_shapes.h"

#include <algorithm>

namespace opweave::routines {

using namespace runtime;

MatrixProduct::MatrixProduct(const TensorView& left, const TensorView& right, const TensorView& result)
    : a(left), b(right), c(TensorView{}), y(result) {
  if (left.rank == 1) a.Repeat(0, 1);
  if (right.rank == 1) b.Repeat(1, 1);
  rows = a.shape().last(2)[0];
  depth = a.shape().back();
  columns = b.shape().back();
  batch_rank = std::max(a.shape().size(), b.shape().size()) - 2;
  const Dims batches = y.shape().first(batch_rank);
  a.BroadcastTo(FixedShape().Append(batches).Append(rows).Append(depth).view());
  b.BroadcastTo(FixedShape().Append(batches).Append(depth).Append(columns).view());

  // Matrices that follow each other and meet the same right factor are one tall matrix.
  for (; batch_rank > 0; --batch_rank) {
    const size_t axis = batch_rank - 1;
    const int64_t length = a.shape()[axis];
    if (length != 1 && (b.stride(axis) != 0 || (rows > 1 && a.stride(axis) != a.stride(batch_rank) * rows)))
      break;
    b.Select(axis, 0);
    a.Select(rows == 1 ? batch_rank : axis, 0).Narrow(axis, 0, rows * length);
    rows *= length;
  }
  batch = ElementCount(a.shape().first(batch_rank));
}

void MatrixProduct::SetAddend(const TensorView& addend, float factor) {
  c = Window(addend).BroadcastTo(y.shape());
  beta = factor;
  has_addend = factor != 0;
}

int64_t MatrixProduct::AddendOffsetOf(int64_t row) const {
  int64_t offset = 0;
  for (size_t axis = c.shape().size() - 1; axis-- > 0; row /= c.shape()[axis])
    offset += row % c.shape()[axis] * c.stride(axis);
  return offset;
}

int64_t MatrixProduct::OffsetOf(const Window& operand, int64_t index) const {
  int64_t offset = 0;
  for (size_t axis = batch_rank; axis-- > 0; index /= a.shape()[axis])
    offset += index % a.shape()[axis] * operand.stride(axis);
  return offset;
}

}  // namespace opweave::routines
