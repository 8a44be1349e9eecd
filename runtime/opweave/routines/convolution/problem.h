// A convolution as every algorithm sees it: on dense images in the filters' type.
#pragma once

#include "opweave/base/node_options.h"
#include "opweave/op/context.h"
#include "opweave/routines/convolution/filters.h"

namespace opweave::routines {

/// For estimates of time, which could overflow an integer.
template <class... Counts>
double ProductOf(Counts... counts) {
  return (static_cast<double>(counts) * ...);
}

// Along one axis of a transposed convolution.

/// The inputs that add to some of these outputs.
inline Interval InputsReaching(const WindowAxis& axis, Interval outputs) {
  const int64_t first = outputs.begin + axis.pad_before - (axis.extent() - 1);
  const int64_t last = outputs.end - 1 + axis.pad_before;
  const int64_t begin = std::min(first > 0 ? runtime::DivideUp(first, axis.stride) : 0, axis.input);
  return {begin, std::clamp<int64_t>(last >= 0 ? last / axis.stride + 1 : 0, begin, axis.input)};
}

/// The inputs that add to these outputs through one tap.
inline Interval InputsReaching(WindowAxis axis, Interval outputs, int64_t tap) {
  axis.pad_before -= tap * axis.dilation;
  axis.kernel = 1;
  return InputsReaching(axis, outputs);
}

/// y = activation(x * filters + residual). The matrices are channels-last, with a row for each pixel of the
/// batch, unless the Algorithm needs the channels first.
struct Convolution {
  /// The threads for about this many multiply-adds in vectors, and for reading x and writing y.
  runtime::Team TeamFor(const ops::Context& context, double products) const {
    // So many take about as long as moving one element.
    constexpr double kProductsPerElement = 32;
    const auto moved = static_cast<double>(batch * window.input_pixels() * filters.inputs() +
                                           output_pixels() * filters.outputs());
    return context.TeamFor(static_cast<int64_t>(std::min(products / kProductsPerElement + moved / 2, 0x1p52)),
                           filters.type());
  }

  int64_t output_pixels() const { return batch * window.output_pixels(); }

  /// For the block of y that starts at this element.
  microkernels::StoreOptions StoringAt(int64_t row, int64_t column) const {
    return activation.Storing(residual.data != nullptr ? residual.From(row, column).data : nullptr);
  }

  /// Does what is left once a microkernel has stored a block of y.
  void Finish(Interval rows, Interval columns) const {
    Activate(activation, y.From(rows.begin, columns.begin), rows.size(), columns.size(),
             filters.instruction_set());
    if (consumer != nullptr) consumer->Take(rows.begin, columns.begin, rows.size(), columns.size());
  }

  const Filters& filters;
  /// If transposed, an input adds to the output at `PlaceOf(input, tap)`, and the padding may be negative.
  SlidingWindow window;
  bool is_transposed = false;
  int64_t batch = 1;
  microkernels::Matrix x = {};
  microkernels::Matrix y = {};
  microkernels::Matrix residual = {};  ///< Without data if there is none.
  microkernels::Activation activation = {};
  const runtime::TileConsumer* consumer = nullptr;
};

/// For a transposed convolution: how many pairs of an input pixel and a tap reach an output of one image.
inline double TermsOf(const Convolution& convolution) {
  double terms = 1;
  for (const WindowAxis& axis : convolution.window.axes) {
    double along = 0;
    for (int64_t tap = 0; tap < axis.kernel; ++tap)
      along += ProductOf(InputsReaching(axis, {0, axis.output}, tap).size());
    terms *= along;
  }
  return terms;
}

}  // namespace opweave::routines
