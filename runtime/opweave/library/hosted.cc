#include "opweave/library/hosted.h"

#include <vector>

namespace opweave::library {

using namespace runtime;

BoundOperator BindWithDefaults(const OperatorRow& row, InstructionSet instruction_set, Executor& executor) {
  return {row, instruction_set, &executor, std::vector(row.variants.size(), row.tuning->cpu.defaults)};
}

BoundOperator BindWithDefaults(const OperatorRow& row, const DeviceBackend& backend) {
  return {row, backend, std::vector(row.variants.size(), row.tuning->cuda.defaults)};
}

}  // namespace opweave::library
