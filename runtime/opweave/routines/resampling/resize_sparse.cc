#include "opweave/routines/resampling/resize.h"

namespace opweave::routines {
namespace {

/// One output's two taps, folded as the microkernels fold them.
struct TapPair {
  TapPair(const microkernels::Taps& taps, int64_t output)
      : places{taps.places[output], taps.places[taps.stride + output]},
        weights{static_cast<const float*>(taps.weights)[output],
                static_cast<const float*>(taps.weights)[taps.stride + output]} {}

  float Fold(float first, float second) const { return 0 + weights[0] * first + weights[1] * second; }

  int64_t places[2];
  float weights[2];
};

/// One row of outputs, from a plane of [rows, width, depth]. A tap without weight reads `zeros`.
template <class Depth>
void ResizeRowSparsely(const float* plane, int64_t width, Depth depth, TapPair down,
                       microkernels::Taps columns, const float* zeros, float* __restrict y) {
  for (int64_t out = 0; out < columns.outputs; ++out, y += depth) {
    const TapPair across(columns, out);
    const float* corners[2][2];
    for (const int i : {0, 1}) {
      for (const int j : {0, 1})
        corners[i][j] = (down.places[i] | across.places[j]) < 0
                            ? zeros
                            : plane + (down.places[i] * width + across.places[j]) * depth;
    }
    for (int64_t at = 0; at < depth; ++at)
      y[at] = across.Fold(down.Fold(corners[0][0][at], corners[1][0][at]),
                          down.Fold(corners[0][1][at], corners[1][1][at]));
  }
}

}  // namespace

bool TryResizingSparsely(const ops::Context& context, const ResizeProblem& problem) {
  const auto axes = problem.axes;
  const auto first = static_cast<size_t>(std::ranges::find_if(axes, &ResizeAxis::Changes) - axes.begin());
  // Channels that come last are resized before the other axes.
  if (problem.x.element_type != runtime::kFloat32 ||
      first + (problem.is_channels_last ? 3 : 2) > axes.size() ||
      std::ranges::any_of(axes.subspan(first + 2), &ResizeAxis::Changes))
    return false;
  const ResizeAxis& down = axes[first];
  const ResizeAxis& across = axes[first + 1];
  const int64_t depth = runtime::ElementCount(problem.x.shape().subspan(first + 2));
  if (down.output >= down.input || (depth == 1 ? 8 : 5) * across.output > 2 * across.input ||
      down.TapCount(problem.options) != 2 || across.TapCount(problem.options) != 2)
    return false;
  const AxisFilter rows(context, problem.options, down, runtime::kFloat32, 1, 1);
  const AxisFilter columns(context, problem.options, across, runtime::kFloat32, 1, 1);
  const microkernels::Taps row_taps = rows.TapsOf({0, down.output});
  const microkernels::Taps column_taps = columns.TapsOf({0, across.output});
  const auto zeros = context.Scratch<float>(depth);
  std::fill_n(zeros.data(), depth, 0.0F);
  const int64_t plane_size = down.input * across.input * depth;
  const int64_t line_size = across.output * depth;
  // An output takes about as long as moving so many elements.
  constexpr int64_t kCostOfOutput = 8;
  context.TeamFor(kCostOfOutput * problem.y.size(), runtime::kFloat32)
      .ForRanges(problem.y.size() / line_size, [&](int64_t begin, int64_t end) {
        const float* plane = problem.x.as<float>() + begin / down.output * plane_size;
        for (int64_t line = begin, row = begin % down.output; line < end; ++line) {
          const auto resize = [&](auto pixel_size) {
            ResizeRowSparsely(plane, across.input, pixel_size, TapPair(row_taps, row), column_taps,
                              zeros.data(), problem.y.as<float>() + line * line_size);
          };
          depth == 1 ? resize(std::integral_constant<int64_t, 1>()) : resize(depth);
          if (++row < down.output) continue;
          row = 0;
          plane += plane_size;
        }
      });
  return true;
}

}  // namespace opweave::routines
