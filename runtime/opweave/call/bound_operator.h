#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <vector>

#include "opweave/base/device_backend.h"
#include "opweave/base/routine_call.h"

namespace opweave::runtime {

inline constexpr int64_t kLatestOpset = std::numeric_limits<int64_t>::max();

/// The bytes that one element of output stands for when tuning values size a call.
int64_t BytesPerElement(const OperatorRow& row, const VariantRow& variant);

/// An operator's row bound to a place to run and to tuning values. It checks each call and runs it, and is
/// safe to share among threads. Its errors name the cause; callers add the place. Calls list every input,
/// with the type kUndefinedType or a null pointer for an optional one that is left out. A variadic input
/// takes one place or more.
class BoundOperator {
 public:
  using Views = std::span<const TensorView>;
  using Values = std::span<const Value* const>;

  /// `tuning` has one entry per variant. `executor` must outlive this object; null means one thread.
  BoundOperator(const OperatorRow& row, InstructionSet instruction_set, Executor* executor,
                const std::vector<CpuTuning>& tuning, int64_t opset = kLatestOpset);

  /// The same for a device, whose backend must outlive this object.
  BoundOperator(const OperatorRow& row, const DeviceBackend& backend, const std::vector<CudaTuning>& tuning,
                int64_t opset = kLatestOpset);

  const OperatorRow& row() const { return *row_; }

  /// The variant that takes these inputs, and that gives the type which an attribute asks for.
  const VariantRow& SelectVariant(Views inputs, const AttributeValue* attributes) const;

  const Loop& LoopOf(const VariantRow& variant) const { return variants_[IndexOf(variant)].loop; }

  const CpuTuning& TuningOf(const VariantRow& variant) const { return variants_[IndexOf(variant)].tuning; }
  Executor* executor() const { return executor_; }

  /// The same operator, for a caller that shares the work among threads itself.
  BoundOperator OnOneThread() const {
    BoundOperator copy = *this;
    copy.executor_ = nullptr;
    return copy;
  }

  /// Whether a call is one pass of a loop on the CPU, with each output element from the inputs' at its place.
  bool IsElementwise(const AttributeValue* attributes) const {
    return backend_ == nullptr && row_->routine == nullptr && Permutation(attributes).empty();
  }

  /// Whether a call with so many output elements is too short to gain from a second thread.
  bool IsBrief(const VariantRow& variant, int64_t elements) const;

  /// For inputs that SelectVariant accepts. A routine must have shape inference that gives the whole shape.
  FixedShape OutputShape(Views inputs, const AttributeValue* attributes, size_t output) const;

  /// Fills the caller's outputs. On an error in the arguments, no output has been touched.
  void Run(Views inputs, const AttributeValue* attributes, Views outputs) const;

  /// Replaces `outputs` with new tensors, and fills them.
  void RunIntoNew(Views inputs, const AttributeValue* attributes, std::span<Tensor> outputs) const;

  /// Asks a host for each of the row's outputs, and fills them. A routine may skip those that `options` calls
  /// unwanted.
  void RunInto(Views inputs, const AttributeValue* attributes, OutputSource& outputs,
               const NodeOptions& options = {}) const;

  /// The general call, whose results may share memory with its inputs. Empty `results` are sized to the
  /// required outputs.
  void RunOnValues(Values inputs, const AttributeValue* attributes, std::vector<Value>& results,
                   const NodeOptions& options = {}) const;

  /// The same into the caller's tensors.
  void RunOnValues(Values inputs, const AttributeValue* attributes, Views outputs) const;

  /// The state of a routine that has a Prepare step, or null. `constants` has each of the row's inputs, with
  /// null for all but the prepacked ones that are given. `disposable` has a bit for each that it may destroy.
  std::shared_ptr<const void> Prepare(Values constants, const AttributeValue* attributes,
                                      uint32_t disposable = 0) const;

 private:
  /// All that a call needs to know about a variant, worked out once.
  struct Prepared {
    Loop loop;
    CpuTuning tuning;
    int64_t small_limit;    ///< An elementwise call with fewer elements needs no prefetching or streaming.
    int64_t element_bytes;  ///< As BytesPerElement gives them.
    int32_t align_to;       ///< For a call in which every operand advances.
    uint8_t width[kMaxOperands];
    DeviceBackend::Kernel device_kernel;
    CudaTuning device_tuning;
  };

  BoundOperator(const OperatorRow& row, int64_t opset);

  Device device() const { return backend_ != nullptr ? Device::kCuda : Device::kCpu; }
  size_t IndexOf(const VariantRow& variant) const { return &variant - row_->variants.begin(); }
  bool Takes(const VariantRow& variant, Views inputs) const;
  Tensor Allocate(int32_t element_type, Dims shape, Device where) const;
  Tensor NewOutput(const VariantRow& variant, Views inputs, const AttributeValue* attributes,
                   size_t output) const;
  std::span<const int32_t> Permutation(const AttributeValue* attributes) const;
  void RunVariant(const VariantRow& variant, Views inputs, const AttributeValue* attributes,
                  Views outputs) const;
  bool TryRunSmallDense(const Prepared& variant, Views inputs, const AttributeValue* attributes,
                        Views outputs) const;
  void CheckAndRun(size_t variant, Views inputs, const AttributeValue* attributes, Views outputs) const;
  void RunPasses(const Prepared& variant, Views inputs, const AttributeValue* attributes, Views outputs,
                 bool in_place) const;

  // In open_inputs.cc.
  void RunWithOpenInputs(const VariantRow& variant, Views inputs, const AttributeValue* attributes,
                         Views outputs) const;
  void Fold(const VariantRow& variant, Views inputs, AttributeValue* attributes,
            const TensorView& output) const;

  // In hosted_calls.cc.
  void LaunchInLibrary(Views inputs, const AttributeValue* attributes, Views outputs) const;

  // In routine_calls.cc.
  FixedShape InferredShape(Views inputs, const AttributeValue* attributes, size_t output) const;
  Tensor DenseCopy(const TensorView& view) const;
  void RunRoutine(Views inputs, const Value* const* values, const AttributeValue* attributes,
                  const NodeOptions& options, RoutineCall::Outputs outputs) const;
  void MakeResult(const VariantRow& variant, Values inputs, Views views, const AttributeValue* attributes,
                  const NodeOptions& options, size_t output, Tensor& result) const;

  const OperatorRow* row_;
  Executor* executor_ = nullptr;
  const DeviceBackend* backend_ = nullptr;
  std::vector<Prepared> variants_;
  int64_t opset_;
  InstructionSet instruction_set_ = InstructionSet::kBaseline;
  bool has_open_inputs_ = false;  ///< Whether a formula has optional or variadic inputs.
  int32_t type_attribute_ = -1;   ///< The attribute that chooses an output's type.
  std::array<uint16_t, kElementTypes.size()> first_variant_{};  ///< By the type of the first input.
};

}  // namespace opweave::runtime
