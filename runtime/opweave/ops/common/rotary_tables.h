// Rotary position embedding from tables with a row for each position.
#pragma once

#include "opweave/microkernels/rotation.h"
#include "opweave/op/contract.h"

namespace opweave::ops {

class RotaryTables {
 public:
  /// The sines are the input after the cosines. Throws unless they are alike, and fit heads of this size.
  static void Check(const Inputs& inputs, size_t cosines, int64_t head_size);

  /// Rotates the first `pairs` pairs of each head.
  RotaryTables(const Context& context, const Inputs& inputs, size_t cosines, int64_t pairs,
               bool is_interleaved);

  /// Throws unless the tables have these positions.
  void Require(int64_t first, int64_t count) const;

  /// Between views of [heads, length, size] with dense rows. Token i is at position_of(i).
  template <class PositionOf>
  void Rotate(const Window& from, const Window& to, const PositionOf& position_of) const {
    const Dims shape = from.shape();
    const auto width = static_cast<int64_t>(ElementSize(cosines_.element_type));
    context_.TeamFor(from.view()).ForRanges(shape[1], [&](int64_t begin, int64_t end) {
      for (int64_t token = begin; token < end; ++token) {
        const int64_t row = position_of(token) * cosines_.dims[1] * width;
        for (int64_t head = 0; head < shape[0]; ++head) {
          const std::byte* source =
              from.view().bytes() + (head * from.stride(0) + token * from.stride(1)) * width;
          std::byte* target = to.view().bytes() + (head * to.stride(0) + token * to.stride(1)) * width;
          rotate_(source, cosines_.bytes() + row, sines_.bytes() + row, pairs_, target);
          std::copy(source + 2 * pairs_ * width, source + shape[2] * width, target + 2 * pairs_ * width);
        }
      }
    });
  }

 private:
  const Context& context_;
  const TensorView& cosines_;
  const TensorView& sines_;
  int64_t pairs_;
  microkernels::RotationMicrokernel rotate_;
};

}  // namespace opweave::ops
