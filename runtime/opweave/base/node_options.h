// What a model tells an operator about the surroundings of one of its nodes. None of it changes a result.
#pragma once

#include "opweave/base/tensor.h"

namespace opweave::runtime {

/// Goes on computing with each tile of a routine's result while that is in the cache.
class TileConsumer {
 public:
  /// Called once the result has memory, and before any of it is computed. False declines the tiles.
  virtual bool Begin(int64_t columns) = 0;

  /// Called once for each finished tile, from any thread. The result is seen as rows of `columns` elements.
  virtual void Take(int64_t top, int64_t left, int64_t rows, int64_t columns) const = 0;

 protected:
  ~TileConsumer() = default;
};

struct NodeOptions {
  uint32_t unwanted = 0;          ///< A bit per optional output that is left out.
  uint32_t disposable = 0;        ///< A bit per input that nothing needs afterwards.
  bool may_give_strides = false;  ///< Whether the result may be a strided window onto an input.
  const void* state = nullptr;    ///< What RoutineRow::prepare made.
  TileConsumer* consumer = nullptr;
};

}  // namespace opweave::runtime
