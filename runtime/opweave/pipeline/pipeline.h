// Several elementwise loops as one.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "opweave/pipeline/block_step.h"

namespace opweave::runtime {

/// Runs its steps a block at a time, with the values between them in the first-level cache. It is itself a
/// Loop, so the planner broadcasts its operands and shares its work as for any operator.
class Pipeline {
 public:
  /// The steps' values are numbered: the operands, which are inputs and then outputs; then the scalars; then
  /// the intermediate values. Each is written once.
  struct Values {
    std::vector<uint8_t> widths;
    size_t inputs;
    size_t operands;
    size_t scalars;
  };

  /// Nothing if the values would not fit.
  static std::optional<Pipeline> Make(std::vector<BlockStep> steps, Values values);

  /// A loop that needs attributes() as its attributes.
  Loop loop() const { return {.run = Run, .step = step_}; }
  const AttributeValue* attributes() const { return reinterpret_cast<const AttributeValue*>(this); }

  std::span<const uint8_t> operand_widths() const { return {values_.widths.data(), values_.operands}; }

  void SetScalar(size_t index, const void* element) {
    scalars_[index] = {static_cast<std::byte*>(const_cast<void*>(element)), true};
  }

  /// Whether an output may be written over an input.
  bool CanOverwrite(size_t input, size_t output) const;

 private:
  Pipeline(std::vector<BlockStep> steps, Values values);

  /// Renumbers the intermediate values so that those which are never needed at once share a buffer.
  void AssignBuffers();
  static void Run(const LoopCall& call);
  void RunBlock(const LoopCall& call, std::span<const BlockValue> values, int64_t rows,
                int64_t columns) const;

  std::vector<BlockStep> steps_;
  Values values_;
  std::vector<BlockValue> scalars_;
  int64_t step_ = 1;
  size_t buffer_count_ = 0;
  int64_t widest_ = 1;
  bool has_one_width_ = false;
  int64_t block_ = 0;  ///< In elements. The last block of a row may be up to kMaxLoopStep longer.
};

}  // namespace opweave::runtime
