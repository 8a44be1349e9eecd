#pragma once

#include <numeric>

#include "opweave/routines/sliding_window.h"

namespace opweave::routines {

/// Along one axis, the outputs that have the same taps. A convolution has one phase. A transposed one has a
/// phase for each step of its stride, so that it multiplies no zeros between its inputs. A cell has one
/// output of each phase.
struct AxisPhase {
  explicit AxisPhase(const WindowAxis& axis)
      : outputs(axis.output),
        taps(axis.kernel),
        origin(-axis.pad_before),
        cell_step(axis.stride),
        tap_distance(axis.dilation) {}

  AxisPhase(const WindowAxis& axis, int64_t phase)
      : first_output(phase),
        output_step(axis.stride),
        outputs(runtime::DivideUp(axis.output - phase, axis.stride)) {
    const int64_t common = std::gcd(axis.stride, axis.dilation);
    tap_step = axis.stride / common;
    tap_distance = -axis.dilation / common;
    const auto distance = [&] { return phase + axis.pad_before - first_tap * axis.dilation; };
    const int64_t candidates = std::min(axis.kernel, tap_step);
    if (axis.dilation == 1) first_tap = (distance() % axis.stride + axis.stride) % axis.stride;
    while (first_tap < candidates && distance() % axis.stride != 0) ++first_tap;
    taps = first_tap < candidates ? runtime::DivideUp(axis.kernel - first_tap, tap_step) : 0;
    origin = distance() / axis.stride;
  }

  /// The place in the input that one of these taps reads for a cell.
  int64_t PlaceOf(int64_t cell, int64_t tap) const { return origin + cell * cell_step + tap * tap_distance; }

  /// Which tap of the whole kernel it is.
  int64_t NumberOf(int64_t tap) const { return first_tap + tap * tap_step; }

  int64_t first_output = 0;
  int64_t output_step = 1;
  int64_t outputs;
  int64_t first_tap = 0;
  int64_t tap_step = 1;
  int64_t taps = 0;
  int64_t origin = 0;
  int64_t cell_step = 1;
  int64_t tap_distance = 0;
};

}  // namespace opweave::routines
