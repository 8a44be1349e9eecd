#pragma once

#include "opweave/microkernels/resampling.h"
#include "opweave/op/context.h"

namespace opweave::routines {

/// A tap's place has 32 bits.
inline constexpr int64_t kMostPlaces = INT32_MAX;

/// Working memory for taps, whose weights are float32 or float64.
class TapTable {
 public:
  TapTable(const ops::Context& context, int32_t weight_type, int64_t count, int64_t outputs)
      : weight_bytes_(static_cast<int64_t>(runtime::ElementSize(weight_type))),
        places_(context.Scratch<int32_t>(count * outputs)),
        weights_(context.Scratch<std::byte>(count * outputs * weight_bytes_)),
        taps_{places_.data(), weights_.data(), count, outputs, outputs} {}

  const microkernels::Taps& taps() const { return taps_; }

  /// The taps of `count` outputs.
  microkernels::Taps Part(int64_t first, int64_t count) const {
    return {places_.data() + first, weights_.data() + first * weight_bytes_, taps_.count, count,
            taps_.stride};
  }

  void Set(int64_t tap, int64_t output, int64_t place, double weight) {
    const int64_t at = tap * taps_.stride + output;
    places_[at] = static_cast<int32_t>(place);
    if (weight_bytes_ == sizeof(float)) {
      static_cast<float*>(taps_.weights)[at] = static_cast<float>(weight);
    } else {
      static_cast<double*>(taps_.weights)[at] = weight;
    }
  }

 private:
  int64_t weight_bytes_;
  ops::Context::Memory<int32_t> places_;
  ops::Context::Memory<std::byte> weights_;
  microkernels::Taps taps_;
};

}  // namespace opweave::routines
