#include "opweave/ops/common/grid_sampling.h"

#include <optional>

#include "opweave/ops/common/images.h"
#include "opweave/routines/resampling/elements.h"
#include "opweave/routines/resampling/image_sampler.h"
#include "opweave/routines/resampling/point_taps.h"

namespace opweave::ops {
namespace {

/// `points` has the coordinates of each point together, from the innermost axis, and from -1 to 1.
template <class Real>
void LocateGridPoints(const GridOptions& options, Dims lengths, const Real* points, int64_t count,
                      routines::PointTaps<Real>& taps) {
  const size_t rank = lengths.size();
  taps.Start(count);
  for (size_t axis = 0; axis < rank; ++axis) {
    const Real half = static_cast<Real>(lengths[axis] - (options.align_corners ? 1 : 0)) / 2;
    const Real shift = options.align_corners ? 0 : Real{0.5};
    const Real* from = points + (rank - 1 - axis);
    Real* to = taps.coordinates();
    for (int64_t point = 0; point < count; ++point) to[point] = (from[point * rank] + 1) * half - shift;
    taps.AddAxis(lengths[axis]);
  }
}

template <class Real>
void SampleGridIn(const Context& context, const GridOptions& options, const TensorView& x,
                  const TensorView& grid, const TensorView& y) {
  using microkernels::Matrix;
  constexpr int64_t kBlock = 256;
  const Dims lengths = x.shape().subspan(2);
  const auto rank = static_cast<int64_t>(lengths.size());
  const int64_t channels = x.dims[1];
  const int64_t points = ElementCount(y.shape().subspan(2));
  const int64_t blocks = DivideUp(points, kBlock);
  // Images with few points share a block.
  const int64_t images_at_once = std::max<int64_t>(kBlock / points, 1);
  const int64_t taps_per_point = routines::PointTaps<Real>::TapsPerPoint(options.filter, rank);
  std::optional<routines::ImageSampler> sampler;
  if (options.filter != microkernels::Filter::kNearest)
    sampler.emplace(context, x, static_cast<double>(x.dims[0] * points * taps_per_point), channels);
  const Matrix planes(x.data, x.element_type, ElementCount(lengths));
  const Matrix results(y.data, y.element_type, points);
  const Team team = context.TeamFor(y.size() / channels * (channels + 2) * taps_per_point, kFloat32);
  team.ForRanges(DivideUp(x.dims[0], images_at_once) * blocks, [&](int64_t begin, int64_t end) {
    routines::PointTaps<Real> taps(context, options.filter, options.padding, rank, kBlock);
    const auto coordinates = context.Scratch<Real>(kBlock * rank);
    for (int64_t block = begin; block < end; ++block) {
      context.CheckStop();
      const int64_t first_image = block / blocks * images_at_once;
      const int64_t images = std::min(images_at_once, x.dims[0] - first_image);
      const int64_t first = block % blocks * kBlock;
      const int64_t count = std::min(kBlock, points - first);
      routines::ConvertBlock(context,
                             Matrix(grid.data, grid.element_type, rank).From(first_image * points + first),
                             Matrix::Of(coordinates.data(), rank), images * count, rank);
      LocateGridPoints(options, lengths, coordinates.data(), images * count, taps);
      for (int64_t image = first_image; image < first_image + images; ++image) {
        const microkernels::Taps own = taps.Part((image - first_image) * count, count);
        const Matrix target = results.From(image * channels, first);
        if (sampler) {
          sampler->Sample(taps.sum(), own, image, {0, channels}, target);
        } else {
          routines::PickElements(
              context, {own, planes.From(image * channels), target, channels, planes.From(0, x.size()).data});
        }
      }
    }
  });
}

}  // namespace

void InferGridSampling(const GridOptions& options, const Inputs& inputs, OutputFacts& outputs) {
  const TensorView& x = inputs[0];
  const Dims grid = inputs[1].shape();
  ImageShape image(inputs, 0, false);
  const size_t rank = image.spatial.size();
  if (rank > routines::kMaxSpatialAxes)
    Fail("at most ", routines::kMaxSpatialAxes, " spatial axes are supported, but the input has ", rank);
  if (grid.size() != x.rank || !MayEqual(grid[0], image.batch) ||
      !MayEqual(grid.back(), static_cast<int64_t>(rank)))
    Fail("the grid ", DimsText(grid), " must have the batch and the rank of x ", DimsText(x.shape()),
         ", and ", rank, " coordinates on its last axis");
  if (options.filter != microkernels::Filter::kNearest && InfoOf(x.element_type).kind == ElementKind::kOther)
    Fail("only the mode nearest can sample a tensor of ", ElementTypeName(x.element_type));
  image.batch = Merged(image.batch, grid[0]);
  const FixedShape shape = image.With(image.channels, grid.subspan(1, rank));
  if (options.padding != microkernels::Padding::kZeros && CountOf(image.spatial) == 0 &&
      CountOf(shape.view()) > 0)
    Fail("x ", DimsText(x.shape()), " has no pixels to pad with");
  outputs.Set(0, x.element_type, shape.view());
}

void SampleGrid(const Context& context, const GridOptions& options, const Inputs& inputs, Outputs& outputs) {
  const TensorView& x = inputs[0];
  if (x.size() == 0) return Clear(outputs.Make(0));
  routines::CheckPixelCount(x.shape());
  const TensorView y = outputs.Make(0);
  if (y.size() == 0) return;
  const TensorView& precise = options.filter == microkernels::Filter::kNearest ? inputs[1] : x;
  routines::VisitReal(
      routines::InterpolatedType(precise.element_type),
      [&]<class Real>(std::type_identity<Real>) { SampleGridIn<Real>(context, options, x, inputs[1], y); });
}

}  // namespace opweave::ops
