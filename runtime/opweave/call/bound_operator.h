#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "opweave/base/device_backend.h"

namespace opweave::runtime {

inline constexpr int64_t kLatestOpset = std::numeric_limits<int64_t>::max();

/// The bytes that one element of output stands for when tuning values size a call.
int64_t BytesPerElement(const OperatorRow& row, const VariantRow& variant);

/// An operator's row bound to a place to run and to tuning values. It checks each call and runs it, and is
/// safe to share among threads. Its errors name the cause; callers add the place. Calls list every input,
/// with the type kUndefinedType for an optional one that is left out.
class BoundOperator {
 public:
  using Views = std::span<const TensorView>;

  /// `tuning` has one entry per variant. `executor` must outlive this object; null means one thread.
  BoundOperator(const OperatorRow& row, InstructionSet instruction_set, Executor* executor,
                const std::vector<CpuTuning>& tuning, int64_t opset = kLatestOpset);

  /// The same for a device, whose backend must outlive this object.
  BoundOperator(const OperatorRow& row, const DeviceBackend& backend, const std::vector<CudaTuning>& tuning,
                int64_t opset = kLatestOpset);

  const OperatorRow& row() const { return *row_; }

  /// The variant that takes these inputs.
  const VariantRow& SelectVariant(Views inputs) const;

  /// For inputs that SelectVariant accepts.
  FixedShape OutputShape(Views inputs, const AttributeValue* attributes, size_t output) const;

  /// Fills the caller's outputs. On an error no output has been touched.
  void Run(Views inputs, const AttributeValue* attributes, Views outputs) const;

  /// Replaces `outputs` with new tensors, and fills them.
  void RunIntoNew(Views inputs, const AttributeValue* attributes, std::span<Tensor> outputs) const;

 private:
  /// All that a call needs to know about a variant, worked out once.
  struct Prepared {
    Loop loop;
    CpuTuning tuning;
    int64_t bytes_per_element;
    int64_t small_limit;  ///< An elementwise call with fewer elements needs no threads and no streaming.
    int32_t align_to;     ///< For a call in which every operand advances.
    uint8_t width[kMaxOperands];
    DeviceBackend::Kernel device_kernel;
    CudaTuning device_tuning;
  };

  Device device() const { return backend_ != nullptr ? Device::kCuda : Device::kCpu; }
  Tensor Allocate(int32_t element_type, Dims shape, Device where) const;
  std::span<const int32_t> Permutation(const AttributeValue* attributes) const;
  bool TryRunSmallDense(const Prepared& variant, Views inputs, const AttributeValue* attributes,
                        Views outputs) const;
  void CheckAndRun(size_t variant, Views inputs, const AttributeValue* attributes, Views outputs) const;
  void RunPasses(const Prepared& variant, Views inputs, const AttributeValue* attributes, Views outputs,
                 bool in_place) const;
  void RunTemplate(const Prepared& variant, Views inputs, const AttributeValue* attributes,
                   const TensorView& output) const;

  const OperatorRow* row_;
  Executor* executor_ = nullptr;
  const DeviceBackend* backend_ = nullptr;
  std::vector<Prepared> variants_;
  int64_t opset_;
};

}  // namespace opweave::runtime
