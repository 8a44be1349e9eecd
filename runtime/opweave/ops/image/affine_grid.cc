#include "opweave/ops/image/affine_grid.h"

#include <array>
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

/// Computes rows of a grid on one thread. A row is what its columns add, which an image's rows share, plus
/// what its other axes do.
template <class Real, int64_t kRank>
class AffineRows {
 public:
  static constexpr int64_t kEntries = kRank * (kRank + 1);

  /// `centres` starts at the innermost axis, as the columns of theta do.
  AffineRows(const Real* matrices, const std::array<const double*, kRank>& centres, Dims shape,
             std::span<Real> scratch)
      : matrices_(matrices),
        centres_(centres),
        height_(shape[kRank - 1]),
        rows_(ElementCount(shape.subspan(1, kRank - 1))),
        by_column_(scratch) {}

  void Fill(int64_t row, int64_t end, Real* points) {
    for (int64_t image = row / rows_; row < end; ++image) {
      Enter(image);
      for (const int64_t last = std::min(end, (image + 1) * rows_); row < last;
           ++row, points += by_column_.size())
        FillRow(row - image * rows_, points);
    }
  }

 private:
  void Enter(int64_t image) {
    if (matrix_ == matrices_ + image * kEntries) return;
    matrix_ = matrices_ + image * kEntries;
    for (size_t column = 0; column < by_column_.size() / kRank; ++column) {
      for (int64_t coordinate = 0; coordinate < kRank; ++coordinate)
        by_column_[column * kRank + coordinate] =
            matrix_[coordinate * (kRank + 1)] * static_cast<Real>(centres_[0][column]);
    }
  }

  void FillRow(int64_t row, Real* points) const {
    Real shift[kRank];
    for (int64_t coordinate = 0; coordinate < kRank; ++coordinate) {
      const Real* factors = matrix_ + coordinate * (kRank + 1);
      double total = factors[kRank] + factors[1] * centres_[1][kRank == 2 ? row : row % height_];
      if constexpr (kRank == 3) total += factors[2] * centres_[2][row / height_];
      shift[coordinate] = static_cast<Real>(total);
    }
    for (size_t at = 0; at < by_column_.size(); at += kRank) {
      for (int64_t coordinate = 0; coordinate < kRank; ++coordinate)
        points[at + coordinate] = by_column_[at + coordinate] + shift[coordinate];
    }
  }

  const Real* matrices_;
  std::array<const double*, kRank> centres_;
  int64_t height_;
  int64_t rows_;  ///< Of an image.
  std::span<Real> by_column_;
  const Real* matrix_ = nullptr;
};

template <class Real, int64_t kRank>
void FillAffineGrid(const Context& context, bool align_corners, const TensorView& theta,
                    const TensorView& grid) {
  using microkernels::Matrix;
  constexpr int64_t kRoundedAtOnce = 2048;
  const int64_t row_size = grid.dims[kRank] * kRank;
  const auto matrices = context.Scratch<Real>(theta.size());
  routines::ConvertBlock(context, Matrix(theta.data, theta.element_type, 0), Matrix::Of(matrices.data(), 0),
                         1, theta.size());
  const auto all_centres =
      context.Scratch<double>(std::accumulate(grid.dims + 1, grid.dims + 1 + kRank, int64_t{0}));
  std::array<const double*, kRank> centres{};
  double* next = all_centres.data();
  for (int64_t axis = 0; axis < kRank; ++axis) {
    centres[axis] = next;
    for (int64_t pixel = 0; pixel < grid.dims[kRank - axis]; ++pixel)
      *next++ = NormalisedCentre(pixel, grid.dims[kRank - axis], align_corners);
  }
  const Matrix target(grid.data, grid.element_type, row_size);
  context.TeamFor(grid).ForRanges(grid.size() / row_size, [&](int64_t begin, int64_t end) {
    const auto by_column = context.Scratch<Real>(row_size);
    AffineRows<Real, kRank> rows(matrices.data(), centres, grid.shape(),
                                 {by_column.data(), static_cast<size_t>(row_size)});
    if (target.type == runtime::kElementTypeOf<Real>)
      return rows.Fill(begin, end, target.From(begin).as<Real>());
    const int64_t most_rows = DivideUp(kRoundedAtOnce, row_size);
    const auto unrounded = context.Scratch<Real>(most_rows * row_size);
    for (int64_t row = begin; row < end; row += most_rows) {
      const int64_t count = std::min(most_rows, end - row);
      rows.Fill(row, row + count, unrounded.data());
      routines::ConvertBlock(context, Matrix::Of(unrounded.data(), 0), target.From(row), 1, count * row_size);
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
