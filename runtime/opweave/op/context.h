#pragma once

#include "opweave/base/interruption.h"
#include "opweave/base/routine_call.h"
#include "opweave/memory/scratch.h"
#include "opweave/memory/text.h"

namespace opweave::ops {

using namespace runtime;

/// Where a handwritten operator runs, and what the model around it offers. Its memory and its stop
/// conditions are kept per thread underneath, so that each worker of a Team can ask the same Context.
class Context {
 public:
  explicit Context(const RoutineCall& call) : call_(call) {}

  /// For choosing microkernels.
  InstructionSet instruction_set() const { return call_.instruction_set(); }

  /// The threads for work that reads and writes this many elements of a type, once each.
  Team TeamFor(int64_t elements, int32_t element_type) const { return call_.TeamFor(elements, element_type); }
  Team TeamFor(const TensorView& view) const { return call_.TeamFor(view); }

  /// The same for work that reads and writes this many bytes in all.
  Team TeamForBytes(int64_t bytes) const { return TeamOf(bytes, tuning(), call_.executor()); }

  /// With the trait `streams`: whether such work should store past the cache.
  bool Streams(int64_t bytes) const { return bytes >= tuning().streaming_min_bytes; }

  const CpuTuning& tuning() const { return call_.tuning(); }

  template <class T>
  using Memory = runtime::Scratch<T>;

  /// Uninitialised working memory for the length of a scope. A repeated call allocates nothing.
  template <class T>
  Memory<T> Scratch(int64_t count) const {
    return Memory<T>(count);
  }

  /// Dense tensors, which may outlive the call. The first is uninitialised.
  Tensor NewTensor(int32_t element_type, Dims shape) const { return call_.Allocate(element_type, shape); }
  Tensor CopyOf(const TensorView& view) const { return Tensor::CopyOf(view); }

  /// Throws Cancelled if the caller has asked to stop, or its deadline has passed. Long work asks now and
  /// then.
  void CheckStop() const { Interruption::Check(); }

  /// With the trait `takes_epilogue`: the consumer of each finished tile of the first output, seen as rows of
  /// this length; or null. Ask once, after making that output.
  const TileConsumer* Epilogue(int64_t columns) const { return call_.ConsumerOfTiles(columns); }

 private:
  const RoutineCall& call_;
};

}  // namespace opweave::ops
