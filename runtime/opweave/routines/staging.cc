#include "opweave/routines/staging.h"

namespace opweave::routines {

using namespace runtime;

Staged::Staged(const TensorView& output) : data_(output.bytes()) {
  if (output.element_type == kUndefinedType || output.size() == 0) return;
  if (output.element_type == ComputedType(output.element_type) && IsRowMajor(output)) return;
  copy_.Remake(ComputedType(output.element_type), output.shape());
  data_ = copy_.view().bytes();
}

Staged::Staged(const TensorView& input, InstructionSet instruction_set, Team team) : Staged(input) {
  if (is_copy()) CopyFloats(input, copy_.view(), instruction_set, team);
}

void Staged::CopyTo(const TensorView& output, InstructionSet instruction_set, Team team) const {
  if (is_copy()) CopyFloats(copy_.view(), output, instruction_set, team);
}

}  // namespace opweave::routines
