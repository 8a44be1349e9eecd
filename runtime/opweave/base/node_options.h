// What a model tells an operator about the surroundings of one of its nodes. None of it changes a result.
#pragma once

#include <functional>

#include "opweave/base/tensor.h"

namespace opweave::runtime {

/// An epilogue: it gets each finished tile of a routine's result while that is in the cache.
class TileConsumer {
 public:
  /// Called once the result has memory, and before any of it is computed. False declines the tiles.
  virtual bool Begin(int64_t columns) = 0;

  /// Called once for each finished tile, from any thread. The result is seen as rows of `columns` elements.
  virtual void Take(int64_t top, int64_t left, int64_t rows, int64_t columns) const = 0;

 protected:
  ~TileConsumer() = default;
};

/// The layouts that all the readers of a result take without loss of speed, from fewest to most.
enum class Strides : uint8_t {
  kDense,
  kRows,      ///< The last axis is consecutive, and not short.
  kMatrices,  ///< One of the last two axes is consecutive.
  kAny,
};

/// The caller's memory for an output of a model.
struct Destination {
  Tensor tensor;
  /// The model's inputs that share memory with it. Only the one reader of such an input may change it.
  std::vector<TensorView> inputs_within = {};
  /// Set if the caller gives the memory only once the result's shape is known. It fills in the two above, or
  /// declines by leaving them.
  std::function<void(int32_t element_type, Dims shape)> provide = {};

  bool has_memory() const { return tensor.element_type() != kUndefinedType; }

  /// Asks `provide`, if it is set, for memory of the result's type and shape.
  void Expect(int32_t element_type, Dims shape) const {
    if (provide && !has_memory()) provide(element_type, shape);
  }

  /// Whether a dense result can simply be computed there.
  bool Takes(int32_t element_type, Dims shape) const {
    Expect(element_type, shape);
    return inputs_within.empty() && tensor.is_dense() && tensor.element_type() == element_type &&
           SameShape(tensor.shape(), shape);
  }
};

struct NodeOptions {
  const Destination* DestinationOf(size_t output) const {
    return destinations != nullptr ? destinations[output] : nullptr;
  }

  uint32_t unwanted = 0;              ///< A bit per optional output that is left out.
  uint32_t disposable = 0;            ///< A bit per input that nothing needs afterwards.
  uint32_t read_once = 0;             ///< A bit per input of the model whose elements no other node reads.
  Strides strides = Strides::kDense;  ///< The layouts that the results may have.
  const void* state = nullptr;        ///< What RoutineRow::prepare made.
  TileConsumer* consumer = nullptr;
  const Destination* const* destinations = nullptr;  ///< If any output has one, an entry for each.
};

}  // namespace opweave::runtime
