#include "opweave/dispatch/operator_tuning.h"

#include "opweave/base/error.h"
#include "opweave/platform/instruction_set.h"

namespace opweave::runtime {

KernelTuningKey TuningKeyOf(const OperatorRow& row, InstructionSet instruction_set, int32_t element_type) {
  return {row.library,  row.kernel,   std::string(platform::InstructionSetName(instruction_set)),
          element_type, Device::kCpu, row.tuning->abi};
}

KernelTuningParameters NamedTuning(const KernelTuningKey& key, const ElementwiseTuning& tuning) {
  KernelTuningParameters parameters{key, {}};
  for (const TuningField& field : kTuningFields) parameters.values[field.name] = tuning.*field.member;
  return parameters;
}

ElementwiseTuning TypedTuning(const KernelTuningParameters& parameters) {
  ElementwiseTuning tuning{};
  for (const TuningField& field : kTuningFields) tuning.*field.member = parameters.Get<int64_t>(field.name);
  return tuning;
}

KernelTuningSchema TuningSchemaOf(const OperatorRow& row, const KernelTuningKey& key) {
  const auto within_ranges =
      [tuning = row.tuning](const KernelTuningParameters& parameters) -> std::optional<std::string> {
    for (const TuningField& field : kTuningFields) {
      const int64_t value = parameters.Get<int64_t>(field.name);
      const int64_t minimum = tuning->minimum.*field.member;
      const int64_t maximum = tuning->maximum.*field.member;
      if (value < minimum || value > maximum) {
        return Concat(field.name, " must be from ", minimum, " to ", maximum, ", not ", value);
      }
    }
    return std::nullopt;
  };
  return KernelTuningSchema::WithQueryValidation(NamedTuning(key, row.tuning->defaults), within_ranges);
}

}  // namespace opweave::runtime
