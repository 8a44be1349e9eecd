// Brings operands into the form that routines compute on, dense and in their ComputedType, and back.
#pragma once

#include "opweave/base/window.h"
#include "opweave/routines/floats.h"

namespace opweave::routines {

/// The elements of a view in that form. It has memory of its own only if the view has another.
class Staged {
 public:
  /// For an input, which is copied. One without a type has no data.
  Staged(const runtime::TensorView& input, runtime::InstructionSet instruction_set, runtime::Team team);
  /// For an output, which is neither read nor written.
  explicit Staged(const runtime::TensorView& output);
  ~Staged() { copy_.Release(); }
  Staged(const Staged&) = delete;
  Staged& operator=(const Staged&) = delete;

  std::byte* data() const { return data_; }
  bool is_copy() const { return copy_.element_type() != runtime::kUndefinedType; }

  void CopyTo(const runtime::TensorView& output, runtime::InstructionSet instruction_set,
              runtime::Team team) const;

 private:
  runtime::Tensor copy_;
  std::byte* data_;
};

}  // namespace opweave::routines
