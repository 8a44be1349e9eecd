// One call of a routine. A template or a user's body gets this as it is, and a handwritten operator through
// op/contract.h.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "opweave/base/attribute_array.h"
#include "opweave/base/device_backend.h"
#include "opweave/base/executor.h"
#include "opweave/base/node_options.h"
#include "opweave/base/operator_row.h"
#include "opweave/base/output_source.h"
#include "opweave/base/value.h"
#include "opweave/base/window.h"

namespace opweave::runtime {

/// A call whose types have been checked. A routine checks the rest before it asks for an output, so that an
/// error leaves the caller's outputs untouched. No output overlaps an input.
class RoutineCall {
 public:
  /// The outputs are the caller's `targets`, new `results`, or one from `source` for each of the row's. A
  /// target of kUndefinedType leaves an optional output out.
  struct Outputs {
    std::span<const TensorView> targets = {};
    std::vector<Value>* results = nullptr;  ///< Sized by the caller, or empty to leave that to the routine.
    OutputSource* source = nullptr;
  };

  RoutineCall(const OperatorRow& row, std::span<const TensorView> inputs, const Value* const* values,
              const AttributeValue* attributes, const NodeOptions& options, Outputs outputs,
              Executor* executor, const CpuTuning& tuning, InstructionSet instruction_set,
              const DeviceBackend* backend = nullptr)
      : row_(row),
        inputs_(inputs),
        values_(values),
        attributes_(attributes),
        options_(options),
        outputs_(outputs),
        executor_(executor),
        tuning_(tuning),
        instruction_set_(instruction_set),
        backend_(backend) {}

  const OperatorRow& row() const { return row_; }
  Executor* executor() const { return executor_; }
  InstructionSet instruction_set() const { return instruction_set_; }

  /// Null on the CPU. Otherwise the outputs are on its device, as are the inputs that are not marked `host`.
  const DeviceBackend* backend() const { return backend_; }

  /// An uninitialised tensor on the call's device.
  Tensor Allocate(int32_t element_type, Dims shape) const;

  /// Dense, unless the row takes strides. One that is left out, or is no tensor, has kUndefinedType.
  std::span<const TensorView> inputs() const { return inputs_; }
  const TensorView& input(size_t index) const { return inputs_[index]; }
  bool Has(size_t index) const { return inputs_[index].element_type != kUndefinedType; }
  const char* NameOf(size_t input) const { return row_.inputs[std::min(input, row_.inputs.size() - 1)].name; }

  /// An input as something to keep or pass on. It is copied if the caller gave only a view.
  Value ValueOf(size_t input) const;

  const AttributeValue* attributes() const { return attributes_; }

  /// The first attributes, in the order of the spec.
  template <size_t kCount>
  std::array<int64_t, kCount> Integers() const {
    std::array<int64_t, kCount> integers;
    for (size_t index = 0; index < kCount; ++index) integers[index] = attributes_[index].integer;
    return integers;
  }

  const CpuTuning& tuning() const { return tuning_; }

  /// What RoutineRow::prepare made, or null.
  const void* state() const { return options_.state; }

  /// The epilogue of output 0, seen as rows of this length; or null. Ask once, after making that output.
  const TileConsumer* ConsumerOfTiles(int64_t columns) const {
    return options_.consumer != nullptr && options_.consumer->Begin(columns) ? options_.consumer : nullptr;
  }

  /// How many outputs the caller expects; 0 if it leaves that to SetOutputCount.
  size_t output_count() const {
    if (outputs_.source != nullptr) return row_.outputs.size();
    return outputs_.results ? outputs_.results->size() : outputs_.targets.size();
  }
  void SetOutputCount(size_t count);
  bool Wants(size_t output) const {
    return output < output_count() && (output >= kMaxOperands || (options_.unwanted >> output & 1U) == 0) &&
           (outputs_.targets.empty() || outputs_.targets[output].element_type != kUndefinedType);
  }

  /// A dense output to fill.
  TensorView Output(size_t index, int32_t element_type, Dims shape);

  /// Makes an output of an input's elements under another shape, without a copy if it can.
  void Share(size_t index, size_t input, Dims shape);

  /// Makes an output of a window onto an input, without a copy if the node's users read strides.
  void ShareOrCopy(size_t index, size_t input, const TensorView& window);

  /// The same, but false in place of a copy.
  bool TryShare(size_t index, size_t input, const TensorView& window);

  void Return(size_t index, Value value);
  /// An output to fill whose memory has two axes swapped, if the node's users read strides; or a dense one.
  Window OutputWithAxesSwapped(size_t index, int32_t element_type, Dims shape, size_t first, size_t second);
  /// A dense output to change that holds an input's elements. It takes the input's place if it can.
  TensorView OutputFrom(size_t index, size_t input);
  /// Makes an output, which may be strided, of parts laid end to end. Those in place already are not copied.
  TensorView Join(size_t index, Dims shape, std::span<const TensorView> parts, size_t axis);
  /// As ValueOf, but it moves the input out if nothing else needs it.
  Value Take(size_t input) const;

  /// The threads for work that reads and writes this many elements of a type, once each.
  Team TeamFor(int64_t elements, int32_t element_type) const {
    return TeamOf(2 * elements * static_cast<int64_t>(ElementSize(element_type)), tuning_, executor_);
  }
  Team TeamFor(const TensorView& view) const {
    return TeamFor(ElementCount(view.shape()), view.element_type);
  }

  /// Copies to the caller's strided outputs what was computed for them.
  void Finish() const;

 private:
  /// Whether a result can refer to this input, rather than to a view or a temporary copy of it.
  bool IsHeld(size_t input) const;
  bool IsDisposable(size_t input) const;
  /// Whether the node's users take a result that is laid out like this.
  bool MayGive(const TensorView& window) const;
  bool CanJoinIn(const Destination& destination, Dims shape, std::span<const TensorView> parts,
                 size_t axis) const;
  void Copy(const TensorView& source, const TensorView& target) const;
  Tensor& NewResult(size_t index) const { return (*outputs_.results)[index].AsNewTensor(); }

  const OperatorRow& row_;
  std::span<const TensorView> inputs_;
  const Value* const* values_;  ///< Null if the caller gave only views.
  const AttributeValue* attributes_;
  const NodeOptions& options_;
  Outputs outputs_;
  Executor* executor_;
  const CpuTuning& tuning_;
  InstructionSet instruction_set_;
  const DeviceBackend* backend_;
  std::vector<Tensor> stand_ins_;  ///< By output, a dense temporary for each strided target.
};

}  // namespace opweave::runtime
