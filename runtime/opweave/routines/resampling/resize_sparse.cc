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

/// One row of outputs, from a plane of [rows, width, depth]. A tap without weight reads `zeros`, which is a
/// row long.
template <class Depth>
void ResizeRowSparsely(const float* plane, int64_t width, Depth depth, TapPair down,
                       microkernels::Taps columns, const float* zeros, float* __restrict y) {
  const auto row_at = [&](int64_t place) { return place < 0 ? zeros : plane + place * width * depth; };
  const float* const above = row_at(down.places[0]);
  const float* const below = row_at(down.places[1]);
  for (int64_t out = 0; out < columns.outputs; ++out, y += depth) {
    const TapPair across(columns, out);
    const int64_t left = across.places[0] * depth;
    const int64_t right = across.places[1] * depth;
    const auto column = [&](int64_t at) { return down.Fold(above[at], below[at]); };
    if ((left | right) >= 0) [[likely]] {
      for (int64_t at = 0; at < depth; ++at) y[at] = across.Fold(column(left + at), column(right + at));
      continue;
    }
    for (int64_t at = 0; at < depth; ++at)
      y[at] = across.Fold(left < 0 ? 0 : column(left + at), right < 0 ? 0 : column(right + at));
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
  // Resizing whole rows first would mostly be wasted, or would leave most of a vector empty.
  const bool skips_columns = depth >= 8 ? across.output < across.input : 4 * across.output <= across.input;
  const bool is_narrow = across.output * depth < 8 && 8 * down.output <= down.input;
  if (down.output >= down.input || !across.Changes() || !(skips_columns || is_narrow) ||
      down.TapCount(problem.options) != 2 || across.TapCount(problem.options) != 2)
    return false;
  const AxisFilter rows(context, problem.options, down, runtime::kFloat32, 1, 1);
  const AxisFilter columns(context, problem.options, across, runtime::kFloat32, 1, 1);
  const microkernels::Taps row_taps = rows.TapsOf({0, down.output});
  const microkernels::Taps column_taps = columns.TapsOf({0, across.output});
  const auto zeros = context.Scratch<float>(across.input * depth);
  std::fill_n(zeros.data(), across.input * depth, 0.0F);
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
