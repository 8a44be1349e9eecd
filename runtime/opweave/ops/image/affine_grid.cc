#include "opweave/ops/image/affine_grid.h"

#include "opweave/routines/resampling/elements.h"

namespace opweave::ops {
namespace {

/// From -1 to 1.
double NormalisedCentre(int64_t pixel, int64_t length, bool align_corners) {
  if (align_corners && length == 1) return -1;
  return static_cast<double>(2 * pixel + 1 - length) /
         static_cast<double>(align_corners ? length - 1 : length);
}

/// A row of the grid is what its columns add, which an image's rows share, plus what its other axes do.
template <class Real, int64_t kRank>
void FillAffineGrid(const Context& context, bool align_corners, const TensorView& theta,
                    const TensorView& grid) {
  using microkernels::Matrix;
  constexpr int64_t kEntries = kRank * (kRank + 1);
  const int64_t columns = grid.dims[kRank];
  const int64_t rows = ElementCount(grid.shape().subspan(1, kRank - 1));
  context.TeamFor(grid).ForRanges(grid.dims[0] * rows, [&](int64_t begin, int64_t end) {
    const auto by_column = context.Scratch<Real>(columns * kRank);
    const auto points = context.Scratch<Real>(columns * kRank);
    Real matrix[kRank][kRank + 1] = {};
    for (int64_t row = begin; row < end; ++row) {
      if (row == begin || row % rows == 0) {
        routines::ConvertBlock(context, Matrix(theta.data, theta.element_type, kEntries).From(row / rows),
                               Matrix::Of(matrix[0], kEntries), 1, kEntries);
        for (int64_t at = 0; at < columns * kRank; ++at)
          by_column[at] =
              matrix[at % kRank][0] * static_cast<Real>(NormalisedCentre(at / kRank, columns, align_corners));
      }
      Real shift[kRank];
      for (int64_t coordinate = 0; coordinate < kRank; ++coordinate) {
        double total = matrix[coordinate][kRank];
        for (int64_t axis = 1, rest = row; axis < kRank; ++axis) {
          const int64_t length = grid.dims[kRank - axis];
          total += matrix[coordinate][axis] * NormalisedCentre(rest % length, length, align_corners);
          rest /= length;
        }
        shift[coordinate] = static_cast<Real>(total);
      }
      for (int64_t at = 0; at < columns * kRank; at += kRank) {
        for (int64_t coordinate = 0; coordinate < kRank; ++coordinate)
          points[at + coordinate] = by_column[at + coordinate] + shift[coordinate];
      }
      routines::ConvertBlock(context, Matrix::Of(points.data(), 0),
                             Matrix(grid.data, grid.element_type, columns * kRank).From(row), 1,
                             columns * kRank);
    }
  });
}

}  // namespace

void AffineGridOp::Infer(const Attributes& /*attributes*/, const Inputs& inputs, OutputFacts& outputs) {
  const TensorView& theta = inputs[kTheta];
  const int64_t listed = ListLength(inputs, kSize);
  const auto fits = [&](int64_t rank) {
    return theta.rank == 3 && MayEqual(theta.dims[1], rank) && MayEqual(theta.dims[2], rank + 1) &&
           MayEqual(listed, rank + 2);
  };
  if (!fits(2) && !fits(3))
    Fail("theta must be [N,2,3] with a size of 4 lengths, or [N,3,4] with 5, but they have shapes ",
         DimsText(theta.shape()), " and ", DimsText(inputs[kSize].shape()));
  if (fits(2) && fits(3)) return outputs.SetRank(kGrid, theta.element_type, kUnknown);
  const int64_t rank = fits(2) ? 2 : 3;
  FixedShape shape;
  shape.Append(theta.dims[0]);
  if (inputs.CanRead(kSize)) {
    const FixedShape size = IntegerList(inputs, kSize).AsShape();
    if (!IsKnown(size.view())) Fail("size ", ShapeText(size.view()), " must not be negative");
    if (!MayEqual(size.dims[0], theta.dims[0]))
      Fail("size ", ShapeText(size.view()), " must have the batch of theta ", DimsText(theta.shape()));
    shape.dims[0] = size.dims[0];
    shape.Append(size.view().subspan(2));
  } else {
    for (int64_t axis = 0; axis < rank; ++axis) shape.Append(kUnknown);
  }
  outputs.Set(kGrid, theta.element_type, shape.Append(rank).view());
}

void AffineGridOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                       Outputs& outputs) {
  const TensorView grid = outputs.Make(kGrid);
  if (grid.size() == 0) return;
  routines::VisitReal(grid.element_type, [&]<class Real>(std::type_identity<Real>) {
    const auto fill = grid.rank == 4 ? FillAffineGrid<Real, 2> : FillAffineGrid<Real, 3>;
    fill(context, attributes.align_corners, inputs[kTheta], grid);
  });
}

}  // namespace opweave::ops
