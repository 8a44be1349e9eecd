#include "opweave/routines/quantized/integer_planar.h"

#include "opweave/routines/convolution/choice.h"
#include "opweave/routines/convolution/planar.h"

namespace opweave::routines {
namespace {

using microkernels::Matrix;

/// For one image, as in convolution/choice.h.
double CyclesWithChannelsLast(const IntegerFilters& integers, const Convolution& convolution) {
  const Filters& filters = convolution.filters;
  const int64_t lanes = integers.kernels().lanes;
  const double pixels = ProductOf(convolution.window.output_pixels());
  if (filters.is_depthwise()) {
    const double lines = pixels / ProductOf(convolution.window.axes[2].output);
    const double vectors = pixels * ProductOf(runtime::DivideUp(filters.outputs(), lanes));
    const double tap = integers.as_depthwise_bytes().empty() ? 0.7 : 0.3;
    return 100 * lines + vectors * (6 + tap * ProductOf(filters.taps())) +
           0.1 * TransposedInputs(convolution);
  }
  const double vectors = ProductOf(runtime::DivideUp(filters.group_outputs(), lanes));
  const double steps = ProductOf(integers.segments(), integers.steps());
  return ProductOf(filters.groups()) *
         (120 + pixels * (6.5 * vectors + steps * std::max(0.6 * vectors, 0.9)));
}

}  // namespace

bool TryWithChannelsFirst(const ops::Context& context, const PlanarIntegerConvolution& convolution) {
  const auto& [filters, window, x, x_zero, scales, y] = convolution;
  const std::optional<Filters>& floats = filters.as_floats();
  if (!floats || !filters.are_floats_exact()) return false;
  const Convolution planar{.filters = *floats,
                           .window = window,
                           .batch = y.dims[0],
                           .x = Matrix(x.data, x.element_type, window.input_pixels()),
                           .y = Matrix(y.data, y.element_type, window.output_pixels())};
  const double transposing = 0.2 * TransposedInputs(planar) + 0.05 * TransposedOutputs(planar);
  // The other way packs four vectors of results into one of bytes.
  const double narrowing = planar.y.width == 1 ? 4 * ProductOf(filters.outputs(), window.output_pixels()) /
                                                     ProductOf(floats->kernel().lanes)
                                               : 0;
  if (0.9 * PlanarCycles(planar) + narrowing >= CyclesWithChannelsLast(filters, planar) + transposing)
    return false;
  const ColumnLists lists(scales, filters.outputs(), planar.y, context.instruction_set());
  const PlanarIntegers integers{ByteAt(x_zero), lists.rescaling()};
  RunPlanar(context, planar, &integers);
  return true;
}

}  // namespace opweave::routines
