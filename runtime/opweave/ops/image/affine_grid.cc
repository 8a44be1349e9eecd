#include "opweave/ops/image/affine_grid.h"

#include <numeric>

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
  const int64_t images = grid.dims[0];
  const int64_t row_size = grid.dims[kRank] * kRank;
  const int64_t rows = ElementCount(grid.shape().subspan(1, kRank - 1));
  const auto matrices = context.Scratch<Real>(images * kEntries);
  routines::ConvertBlock(context, Matrix(theta.data, theta.element_type, kEntries),
                         Matrix::Of(matrices.data(), kEntries), images, kEntries);
  // From the innermost axis, as the columns of theta go.
  const auto all_centres =
      context.Scratch<double>(std::accumulate(grid.dims + 1, grid.dims + 1 + kRank, int64_t{0}));
  const double* centres[kRank];
  double* next = all_centres.data();
  for (int64_t axis = 0; axis < kRank; ++axis) {
    centres[axis] = next;
    for (int64_t pixel = 0; pixel < grid.dims[kRank - axis]; ++pixel)
      *next++ = NormalisedCentre(pixel, grid.dims[kRank - axis], align_corners);
  }
  const Matrix target(grid.data, grid.element_type, row_size);
  const bool is_rounded = target.type != runtime::kElementTypeOf<Real>;
  context.TeamFor(grid).ForRanges(images * rows, [&](int64_t begin, int64_t end) {
    const auto by_column = context.Scratch<Real>(row_size);
    const auto unrounded = context.Scratch<Real>(row_size);
    int64_t image = begin / rows;
    for (int64_t row = begin; row < end; ++image) {
      const Real* matrix = matrices.data() + image * kEntries;
      for (int64_t column = 0; column < grid.dims[kRank]; ++column) {
        for (int64_t coordinate = 0; coordinate < kRank; ++coordinate)
          by_column[column * kRank + coordinate] =
              matrix[coordinate * (kRank + 1)] * static_cast<Real>(centres[0][column]);
      }
      for (; row < std::min(end, (image + 1) * rows); ++row) {
        const int64_t inside = row - image * rows;
        const int64_t height = grid.dims[kRank - 1];
        Real shift[kRank];
        for (int64_t coordinate = 0; coordinate < kRank; ++coordinate) {
          const Real* factors = matrix + coordinate * (kRank + 1);
          double total = factors[kRank] + factors[1] * centres[1][kRank == 2 ? inside : inside % height];
          if constexpr (kRank == 3) total += factors[2] * centres[2][inside / height];
          shift[coordinate] = static_cast<Real>(total);
        }
        Real* points = is_rounded ? unrounded.data() : target.From(row).as<Real>();
        for (int64_t at = 0; at < row_size; at += kRank) {
          for (int64_t coordinate = 0; coordinate < kRank; ++coordinate)
            points[at + coordinate] = by_column[at + coordinate] + shift[coordinate];
        }
        if (is_rounded) routines::ConvertBlock(context, Matrix::Of(points, 0), target.From(row), 1, row_size);
      }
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
