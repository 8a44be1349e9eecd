#include "opweave/dispatch/operator_tuning.h"

#include "opweave/base/error.h"
#include "opweave/platform/instruction_set.h"

namespace opweave::runtime {
namespace {

template <class Values>
KernelTuningSchema SchemaWithin(const TuningRange<Values>& range, const KernelTuningKey& key) {
  const auto within_range = [&range](const KernelTuningParameters& parameters) -> std::optional<std::string> {
    for (const auto& field : FieldsOf(range.defaults)) {
      if (!field.IsIn(range.defaults)) continue;
      const int64_t value = parameters.Get<int64_t>(field.name);
      const int64_t minimum = range.minimum.*field.member;
      const int64_t maximum = range.maximum.*field.member;
      if (value < minimum || value > maximum)
        return Concat(field.name, " must be from ", minimum, " to ", maximum, ", not ", value);
    }
    return std::nullopt;
  };
  return KernelTuningSchema::WithQueryValidation(NamedTuning(key, range.defaults), within_range);
}

}  // namespace

KernelTuningKey TuningKeyOf(const OperatorRow& row, InstructionSet instruction_set, int32_t element_type) {
  const std::string implementation(platform::InstructionSetName(instruction_set));
  return {row.library, row.kernel, implementation, element_type, Device::kCpu, row.tuning->abi};
}

KernelTuningKey CudaTuningKeyOf(const OperatorRow& row, int32_t element_type) {
  return {row.library, row.kernel, "cuda", element_type, Device::kCuda, row.tuning->abi};
}

KernelTuningSchema TuningSchemaOf(const OperatorRow& row, const KernelTuningKey& key) {
  return key.device == Device::kCuda ? SchemaWithin(row.tuning->cuda, key)
                                     : SchemaWithin(row.tuning->cpu, key);
}

}  // namespace opweave::runtime
