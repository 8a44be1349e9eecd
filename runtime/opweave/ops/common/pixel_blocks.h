// Moves square blocks of pixels between an image's channels and its height and width.
#pragma once

#include "opweave/op/contract.h"
#include "opweave/ops/common/images.h"

namespace opweave::ops {

/// The first input is the image, and the second the side of a block.
class PixelBlocks {
 public:
  enum class Direction { kToSpace, kToDepth };

  template <class Attributes>
  PixelBlocks(const Attributes& attributes, const Inputs& inputs, Direction direction)
      : inputs_(inputs),
        image_(inputs, 0, attributes.channels_last),
        keeps_channels_together_(attributes.mode == Attributes::Mode::kDcr),
        is_to_space_(direction == Direction::kToSpace) {}

  void Describe(OutputFacts& outputs) const;
  void Run(const Context& context, Outputs& outputs) const;

 private:
  const Inputs& inputs_;
  ImageShape image_;
  /// The depth is [row, column, channel] if so, and otherwise [channel, row, column].
  bool keeps_channels_together_;
  bool is_to_space_;
};

}  // namespace opweave::ops
