#include "opweave/routines/matrix_shapes.h"

#include <numeric>

#include "opweave/base/error.h"

namespace opweave::routines {
namespace {

using namespace runtime;

constexpr size_t kSwapped[] = {1, 0};

// Gemm's attributes, in the order of hot_path_templates.yaml.
enum AffineAttribute { kTransposeA, kTransposeB, kAlpha, kBeta };

[[noreturn]] void FailProduct(const RoutineCall& call, const std::string& reason) {
  Fail("cannot multiply ", call.NameOf(0), " ", ShapeText(call.input(0).shape()), " by ", call.NameOf(1), " ",
       ShapeText(call.input(1).shape()), ": ", reason);
}

}  // namespace

Window RightFactor(const TensorView& matrix, const AttributeValue* attributes) {
  Window factor(matrix);
  if (attributes[kTransposeB].integer != 0) factor.Permute(kSwapped);
  return factor;
}

MatrixProduct::MatrixProduct(RoutineCall& call, bool is_affine)
    : a(call.input(0)), b(call.input(1)), c(is_affine ? call.input(2) : TensorView{}) {
  if (is_affine) ReadAffine(call);
  const FixedShape shape = LineUpBatches(call);
  if (has_addend) {
    if (!BroadcastsTo(c.shape(), shape.view()))
      Fail("cannot broadcast ", call.NameOf(2), " ", ShapeText(c.shape()), " to ", ShapeText(shape.view()));
    c.BroadcastTo(shape.view());
    has_addend = beta != 0;
  }
  y = call.Output(0, call.input(0).element_type, shape.view());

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

void MatrixProduct::ReadAffine(const RoutineCall& call) {
  if (b.shape().size() != 2) FailProduct(call, "the second must be a matrix");
  if (const size_t rank = a.shape().size(); rank > 1 && call.attributes()[kTransposeA].integer != 0) {
    size_t order[kMaxRank];
    std::iota(order, order + rank, 0);
    std::swap(order[rank - 2], order[rank - 1]);
    a.Permute({order, rank});
  }
  b = RightFactor(call.input(1), call.attributes());
  has_addend = call.Has(2);
  alpha = call.attributes()[kAlpha].real;
  beta = call.attributes()[kBeta].real;
}

/// Returns the shape of the result.
FixedShape MatrixProduct::LineUpBatches(const RoutineCall& call) {
  if (a.shape().empty() || b.shape().empty()) FailProduct(call, "neither may be a scalar");
  const bool a_is_vector = a.shape().size() == 1;
  const bool b_is_vector = b.shape().size() == 1;
  if (a_is_vector) a.Repeat(0, 1);
  if (b_is_vector) b.Repeat(1, 1);
  rows = a.shape().last(2)[0];
  depth = a.shape().back();
  columns = b.shape().back();
  if (b.shape().last(2)[0] != depth)
    FailProduct(call, Concat("the inner lengths are ", depth, " and ", b.shape().last(2)[0]));
  FixedShape shape;
  shape.Append(a.shape().first(a.shape().size() - 2));
  if (!BroadcastInto(shape, b.shape().first(b.shape().size() - 2)))
    FailProduct(call, "the batches do not broadcast");
  batch_rank = shape.rank;
  a.BroadcastTo(FixedShape().Append(shape.view()).Append(rows).Append(depth).view());
  b.BroadcastTo(FixedShape().Append(shape.view()).Append(depth).Append(columns).view());
  if (!a_is_vector) shape.Append(rows);
  if (!b_is_vector) shape.Append(columns);
  return shape;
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
