#include "opweave/routines/convolution/choice.h"

#include <cmath>

#include "opweave/routines/convolution/direct.h"
#include "opweave/routines/convolution/planar.h"
#include "opweave/routines/convolution/scattered.h"
#include "opweave/routines/convolution/winograd.h"

namespace opweave::routines {
namespace {

using runtime::DivideUp;

double TransposedElements(int64_t channels, int64_t pixels) {
  return channels > 1 && pixels > 1 ? ProductOf(channels, pixels) : 0;
}

double DepthwiseCycles(const Convolution& convolution) {
  const Filters& filters = convolution.filters;
  const auto& [deep, down, across] = convolution.window.axes;
  const double vectors = ProductOf(across.output, DivideUp(filters.outputs(), filters.kernel().lanes));
  return ProductOf(deep.output, down.output) * (30 + vectors * (4 + 0.7 * ProductOf(filters.taps())));
}

double DirectCycles(const Convolution& convolution) {
  const Filters& filters = convolution.filters;
  double cells = 1;
  double phases = 1;
  for (const WindowAxis& axis : convolution.window.axes) {
    const int64_t stride = convolution.is_transposed ? axis.stride : 1;
    cells *= ProductOf(DivideUp(axis.output, stride));
    phases *= ProductOf(std::min(stride, axis.output));
  }
  const double vectors = ProductOf(DivideUp(filters.group_outputs(), filters.kernel().lanes));
  const double segment = ProductOf(filters.group_strips()) * (JoinedTaps(convolution) > 1 ? 0.7 : 1);
  const double tap = ProductOf(filters.group_inputs()) * std::max(vectors / 2, 0.7) + segment;
  const double listing =
      IsPlainProduct(convolution) ? 0 : ProductOf(filters.taps() / JoinedTaps(convolution)) * 15;
  return listing + phases * (250 + 80 * ProductOf(filters.strips())) +
         ProductOf(filters.groups()) * (cells * ProductOf(filters.taps()) * tap +
                                        5 * ProductOf(convolution.window.output_pixels()) * vectors);
}

double TapwiseCycles(const Convolution& convolution) {
  const Filters& filters = convolution.filters;
  // With single terms, the direct algorithm multiplies no zeros either.
  if (!convolution.is_transposed || filters.inputs() == 0 || ScattersSingleTerms(convolution))
    return HUGE_VAL;
  const double vectors = ProductOf(DivideUp(filters.group_outputs(), filters.kernel().lanes));
  const double term = 2 + 2 * vectors + ProductOf(filters.group_inputs()) * std::max(vectors / 2, 0.7);
  const double terms = TermsOf(convolution);
  const double calls = std::min(ProductOf(filters.taps()), terms) * ProductOf(filters.group_strips());
  return ProductOf(filters.groups()) *
         (terms * term + 100 * calls + 5 * ProductOf(convolution.window.output_pixels()) * vectors);
}

}  // namespace

double TransposedInputs(const Convolution& convolution) {
  return TransposedElements(convolution.filters.inputs(), convolution.window.input_pixels());
}

double TransposedOutputs(const Convolution& convolution) {
  return TransposedElements(convolution.filters.outputs(), convolution.window.output_pixels());
}

Algorithm AlgorithmFor(const Convolution& convolution, bool are_channels_last) {
  const Filters& filters = convolution.filters;
  if (SuitsWinograd(convolution)) return Algorithm::kWinograd;
  const double transposed = TransposedInputs(convolution) + TransposedOutputs(convolution);
  const double transposing = 0.4 * transposed;
  const double last = filters.is_depthwise() ? DepthwiseCycles(convolution) : DirectCycles(convolution);
  // The depthwise algorithm skips the padding, which the planar one multiplies.
  const bool is_planar_the_same = !filters.is_depthwise() || filters.ignores_zeros() ||
                                  std::ranges::none_of(convolution.window.axes, IsPadded);
  // The quickest way with the channels first, of those that give the same bits.
  double first_cycles = is_planar_the_same ? PlanarCycles(convolution) : HUGE_VAL;
  Algorithm first = Algorithm::kPlanar;
  const double scattered = ScatteredCycles(convolution);
  // The tapwise algorithm skips zeros that the others multiply, which may change a bit. So both layouts must
  // agree on it.
  if (const double tapwise = TapwiseCycles(convolution);
      tapwise < 0.8 * last && tapwise + transposing / 2 < std::min(first_cycles, scattered))
    return Algorithm::kTapwise;
  if (scattered < first_cycles) {
    if (ScattersSingleTerms(convolution)) {
      first_cycles = scattered;
      first = Algorithm::kScattered;
    } else if (scattered + transposing / 4 < last) {
      // It adds in another order, so both layouts must agree on it. Models mostly have the channels last.
      return Algorithm::kScattered;
    }
  }
  if (are_channels_last) {
    // The estimates are rough, and the epilogue would need a pass of its own too.
    if (1.25 * first_cycles + 2 * transposing < last) return first;
    return filters.is_depthwise() ? Algorithm::kDepthwise : Algorithm::kDirect;
  }
  if (!filters.is_depthwise()) {
    // A larger transposition runs at the speed of memory. The batch may decide here, as the bits are the
    // same.
    constexpr double kMostCached = 2e6;
    const double slowdown = transposed * ProductOf(convolution.batch) > kMostCached ? 2.5 : 1;
    return first_cycles < last + slowdown * transposing ? first : Algorithm::kDirect;
  }
  if (first_cycles < last + transposing / 2) return Algorithm::kPlanar;
  // Tiny images are quicker to transpose as a whole batch.
  constexpr double kTiny = 400;
  return transposing > kTiny ? Algorithm::kDepthwiseOnPlanes : Algorithm::kDepthwise;
}

}  // namespace opweave::routines
