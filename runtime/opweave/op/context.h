#pragma once

#include "opweave/base/routine_call.h"

namespace opweave::ops {

using namespace runtime;

/// Where a handwritten operator runs, and what the model around it offers.
class Context {
 public:
  explicit Context(const RoutineCall& call) : call_(call) {}

  /// For choosing microkernels.
  InstructionSet instruction_set() const { return call_.instruction_set(); }

  /// The threads for work that reads and writes this many elements of a type, once each.
  Team TeamFor(int64_t elements, int32_t element_type) const { return call_.TeamFor(elements, element_type); }
  Team TeamFor(const TensorView& view) const { return call_.TeamFor(view); }

  const CpuTuning& tuning() const { return call_.tuning(); }

  /// With the trait `takes_epilogue`: who wants each finished tile of the first output, seen as rows of this
  /// length; or null. Ask once, after making that output.
  const TileConsumer* Epilogue(int64_t columns) const { return call_.ConsumerOfTiles(columns); }

 private:
  const RoutineCall& call_;
};

}  // namespace opweave::ops
