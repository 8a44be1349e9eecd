#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "opweave/base/executor.h"
#include "opweave/base/operator_row.h"
#include "opweave/base/tensor.h"

namespace opweave::runtime {

inline constexpr int64_t kLatestOpset = std::numeric_limits<int64_t>::max();

/// An operator's row bound to an instruction set, an executor and tuning values. It checks each call and
/// runs it, and is safe to share among threads. Its errors name the cause; callers add the place.
class ElementwiseOperator {
 public:
  using Views = std::span<const TensorView>;

  /// `tuning` has one entry per variant. `executor` must outlive this object; null means one thread.
  ElementwiseOperator(const OperatorRow& row, InstructionSet instruction_set, Executor* executor,
                      const std::vector<ElementwiseTuning>& tuning, int64_t opset = kLatestOpset);

  const OperatorRow& row() const { return *row_; }

  /// The variant that takes these inputs.
  const VariantRow& SelectVariant(Views inputs) const;

  FixedShape OutputShape(Views inputs, const AttributeValue* attributes, size_t output) const;

  /// Fills the caller's outputs, and allocates nothing. On an error no output has been touched.
  void Run(Views inputs, const AttributeValue* attributes, Views outputs) const;

  /// Replaces `outputs` with new tensors, and fills them.
  void RunIntoNew(Views inputs, const AttributeValue* attributes, std::span<Tensor> outputs) const;

 private:
  /// All that a call needs to know about a variant, worked out once.
  struct Prepared {
    Loop loop;
    ElementwiseTuning tuning;
    int64_t small_limit;  ///< A call with fewer elements needs no threads and no streaming.
    int32_t align_to;     ///< For a call in which every operand advances.
    uint8_t width[kMaxOperands];
  };

  std::span<const int32_t> Permutation(const AttributeValue* attributes) const;
  bool TryRunSmallDense(const Prepared& variant, Views inputs, const AttributeValue* attributes,
                        Views outputs) const;
  void RunPlanned(const Prepared& variant, Views inputs, const AttributeValue* attributes,
                  Views outputs) const;

  const OperatorRow* row_;

  Executor* executor_;
  std::vector<Prepared> variants_;
  int64_t opset_;
};

}  // namespace opweave::runtime
