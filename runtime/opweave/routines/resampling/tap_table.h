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

  /// Fills the table with copies of its first `outputs`, each reading `shift` places after the one before.
  void Repeat(int64_t outputs, int64_t shift) {
    for (int64_t tap = 0; tap < taps_.count; ++tap) {
      int32_t* places = places_.data() + tap * taps_.stride;
      std::byte* weights = weights_.data() + tap * taps_.stride * weight_bytes_;
      for (int64_t at = outputs; at < taps_.outputs; ++at)
        places[at] = places[at - outputs] + (places[at - outputs] < 0 ? 0 : static_cast<int32_t>(shift));
      for (int64_t done = outputs; done < taps_.outputs; done *= 2)
        std::copy_n(weights, std::min(done, taps_.outputs - done) * weight_bytes_,
                    weights + done * weight_bytes_);
    }
  }

 private:
  int64_t weight_bytes_;
  ops::Context::Memory<int32_t> places_;
  ops::Context::Memory<std::byte> weights_;
  microkernels::Taps taps_;
};

}  // namespace opweave::routines
