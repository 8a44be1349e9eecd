#include "opweave/ops/common/regions.h"

#include <cmath>

#include "opweave/base/convert.h"

namespace opweave::ops {

std::array<int64_t, 4> PooledRegionsShape(const Inputs& inputs, int64_t values, int64_t rows,
                                          int64_t columns) {
  const Dims x = inputs[0].shape();
  const Dims regions = inputs[1].shape();
  if (x.size() != 4) Fail("x must have rank 4, but has shape ", DimsText(x));
  if (regions.size() != 2 || !MayEqual(regions[1], values))
    Fail("rois must have a row of ", values, " numbers for each region, but has shape ", DimsText(regions));
  if (rows < 1 || columns < 1)
    Fail("the pooled height and width must be at least 1, not ", rows, " and ", columns);
  return {regions[0], x[1], rows, columns};
}

std::array<double, 5> ReadRegion(const Inputs& inputs, int64_t region) {
  const TensorView& regions = inputs[1];
  std::array<double, 5> values = {};
  VisitElementType(regions.element_type, [&]<class T>(std::type_identity<T>) {
    if constexpr (std::floating_point<scalar::Computed<T>>) {
      for (int64_t at = 0; at < regions.dims[1]; ++at)
        values[at] = scalar::Widened(regions.as<T>()[region * regions.dims[1] + at]);
    }
  });
  for (const double value : values) {
    if (!std::isfinite(value)) Fail("rois must be finite, but region ", region, " holds ", value);
  }
  return values;
}

int64_t ImageOfRegion(const Inputs& inputs, int64_t region, double image) {
  const int64_t batch = inputs[0].dims[0];
  if (image < 0 || image >= static_cast<double>(batch))
    Fail("region ", region, " lies in image ", image, ", but the batch has ", batch);
  return static_cast<int64_t>(image);
}

}  // namespace opweave::ops
