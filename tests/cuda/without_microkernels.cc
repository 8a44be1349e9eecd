// The row of a handwritten operator refers to its CPU code, whose microkernels need Highway. The GPU checks
// never run them, so alone they link these instead.
#include "opweave/base/error.h"
#include "opweave/microkernels/movement.h"

namespace opweave::microkernels {

const MovementMicrokernels& MovementFor(int32_t /*element_type*/,
                                        runtime::InstructionSet /*instruction_set*/) {
  Fail("this program has no CPU kernels");
}

TransposeCastMicrokernel TransposeCastFor(int32_t /*from*/, int32_t /*to*/,
                                          runtime::InstructionSet /*instruction_set*/) {
  Fail("this program has no CPU kernels");
}

}  // namespace opweave::microkernels
