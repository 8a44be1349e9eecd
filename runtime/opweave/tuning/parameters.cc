#include "opweave/tuning/parameters.h"

#include <functional>

#include "opweave/base/error.h"
#include "opweave/platform/thread_pool.h"

namespace opweave::runtime {

std::string_view TuningValueTypeName(const TuningValue& value) noexcept {
  using Parameters = KernelTuningParameters;
  if (std::holds_alternative<int64_t>(value)) return Parameters::TuningTypeName<int64_t>();
  if (std::holds_alternative<double>(value)) return Parameters::TuningTypeName<double>();
  if (std::holds_alternative<bool>(value)) return Parameters::TuningTypeName<bool>();
  return Parameters::TuningTypeName<std::string>();
}

size_t KernelTuningKeyHash::operator()(const KernelTuningKey& key) const noexcept {
  const std::hash<std::string> text;
  size_t hash = 0;
  for (const size_t field :
       {text(key.library), text(key.kernel), text(key.implementation), static_cast<size_t>(key.element_type),
        static_cast<size_t>(key.device), static_cast<size_t>(key.tuning_abi)}) {
    hash = (hash ^ field) * 0x9E3779B97F4A7C15U;
  }
  return hash;
}

std::string TuningKeyText(const KernelTuningKey& key) {
  return Concat(key.library, "/", key.kernel, "/", key.implementation, "/", ElementTypeName(key.element_type),
                "/", DeviceName(key.device), "/abi", key.tuning_abi);
}

// A search, because a lookup would allocate a std::string and there are only ever a few values.
const TuningValue* KernelTuningParameters::Find(std::string_view name) const noexcept {
  for (const auto& [candidate, value] : values) {
    if (candidate == name) return &value;
  }
  return nullptr;
}

void KernelTuningParameters::ThrowMissingValue(std::string_view name) {
  Fail("tuning value '", name, "' is missing");
}

void KernelTuningParameters::ThrowWrongType(std::string_view name, std::string_view expected,
                                            std::string_view actual) {
  Fail("tuning value '", name, "' is ", actual, ", not ", expected);
}

CpuExecutionDescriptor CurrentExecution(uint32_t threads) {
  return {platform::GetCpuDescriptor(), platform::SharedThreadPool(threads)->concurrency()};
}

}  // namespace opweave::runtime
