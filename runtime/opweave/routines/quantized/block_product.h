// Products with weights of 2, 4 or 8 bits that have a scale for each block of the depth. They stay that
// narrow.
#pragma once

#include "opweave/microkernels/matrix.h"
#include "opweave/microkernels/quantized_products.h"
#include "opweave/op/context.h"

namespace opweave::routines {

/// As MatMulNBits has them: dense, with the blocks of each column together.
struct BlockTensors {
  int64_t depth;
  int64_t columns;
  int64_t bits;
  int64_t block;
  runtime::TensorView codes;
  runtime::TensorView scales;
  runtime::TensorView zeros;  ///< Floats, codes that are packed for each column, or without a type.
};

class BlockWeights {
 public:
  /// The sizes must have been checked.
  BlockWeights(const BlockTensors& tensors, runtime::InstructionSet instruction_set);

  int64_t depth() const { return depth_; }
  int64_t columns() const { return columns_; }

  /// From one panel on. There is an even number of them.
  microkernels::BlockPanels PanelsFrom(int64_t panel) const {
    microkernels::BlockPanels panels = layout_;
    panels.words = words_.view().as<uint32_t>() + panel * layout_.panel_words();
    return panels;
  }

 private:
  int64_t depth_;
  int64_t columns_;
  microkernels::BlockPanels layout_;
  runtime::Tensor words_;
};

/// y = a weights + bias, on dense rows of float32. The bias may be null. With `may_round`, a may be rounded
/// to int8.
void RunBlockProduct(const ops::Context& context, const BlockWeights& weights, const float* a, int64_t rows,
                     const float* bias, float* y, bool may_round, const runtime::TileConsumer* consumer);

}  // namespace opweave::routines
