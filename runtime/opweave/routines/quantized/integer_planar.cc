#include "opweave/routines/quantized/integer_planar.h"

#include "opweave/routines/convolution/choice.h"
#include "opweave/routines/convolution/planar.h"

namespace opweave::routines {
namespace {

using microkernels::Matrix;

Convolution InFloats(const Filters& filters, const SlidingWindow& window, const runtime::TensorView& x,
                     const runtime::TensorView& y) {
  return {.filters = filters,
          .window = window,
          .batch = y.dims[0],
          .x = Matrix(x.data, x.element_type, window.input_pixels()),
          .y = Matrix(y.data, y.element_type, window.output_pixels())};
}

/// For one image, as in convolution/choice.h.
double CyclesWithChannelsLast(const IntegerFilters& integers, const Convolution& convolution) {
  const Filters& filters = convolution.filters;
  const int64_t lanes = integers.kernels().lanes;
  const double pixels = ProductOf(convolution.window.output_pixels());
  if (filters.is_depthwise()) {
    const double lines = pixels / ProductOf(convolution.window.axes[2].output);
    const double vectors = pixels * ProductOf(runtime::DivideUp(filters.outputs(), lanes));
    const double tap = integers.as_depthwise_bytes().empty() ? 0.9 : 0.3;
    return 100 * lines + vectors * (6 + tap * ProductOf(filters.taps())) + 0.1 * TransposedInputs(convolution);
  }
  const double vectors = ProductOf(runtime::DivideUp(filters.group_outputs(), lanes));
  const double steps = ProductOf(integers.segments(), integers.steps());
  return ProductOf(filters.groups()) * (120 + pixels * (6.5 * vectors + steps * std::max(0.6 * vectors, 0.9)));
}

}  // namespace

bool SuitsPlanarFloats(const IntegerFilters& filters, const SlidingWindow& window, const runtime::TensorView& x,
                       const runtime::TensorView& y) {
  const std::optional<Filters>& floats = filters.as_floats();
  if (!floats) return false;
  const Convolution convolution = InFloats(*floats, window, x, y);
  const double transposing = 0.2 * TransposedInputs(convolution) + 0.05 * TransposedOutputs(convolution);
  return 0.9 * PlanarCycles(convolution) < CyclesWithChannelsLast(filters, convolution) + transposing;
}

void RunPlanarFloats(const ops::Context& context, const IntegerFilters& filters, const SlidingWindow& window,
                     const runtime::TensorView& x, int32_t x_zero, const IntegerScales& scales,
                     const runtime::TensorView& y) {
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access)
  const Convolution convolution = InFloats(*filters.as_floats(), window, x, y);
  const ColumnLists lists(scales, filters.outputs(), convolution.y, context.instruction_set());
  const PlanarIntegers integers{x_zero, lists.rescaling()};
  RunPlanar(context, convolution, &integers);
}

}  // namespace opweave::routines
