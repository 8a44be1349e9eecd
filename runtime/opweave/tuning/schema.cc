#include "opweave/tuning/schema.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "opweave/base/error.h"

namespace opweave::runtime {
namespace {

KernelTuningQueryValidationHook AsQuery(KernelTuningValidationHook hook) {
  if (!hook) return {};
  return [hook = std::move(hook)](const KernelTuningParameters& parameters) -> std::optional<std::string> {
    try {
      hook(parameters);
      return std::nullopt;
    } catch (const std::invalid_argument& refusal) {
      return refusal.what();
    }
  };
}

void ValidateKey(const KernelTuningKey& key) {
  const auto require = [&key](bool given, const char* field) {
    if (!given) Fail("tuning key ", TuningKeyText(key), " needs ", field);
  };
  require(!key.library.empty(), "a library");
  require(!key.kernel.empty(), "a kernel");
  require(!key.implementation.empty(), "an implementation");
  require(key.element_type > 0, "an element type");
  require(key.tuning_abi > 0, "a tuning_abi of 1 or more");
}

bool IsValidName(std::string_view name) {
  constexpr std::string_view kAllowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-";
  return !name.empty() && name.find_first_not_of(kAllowed) == std::string_view::npos;
}

}  // namespace

KernelTuningSchema::KernelTuningSchema(KernelTuningParameters portable_defaults,
                                       KernelTuningValidationHook validation_hook)
    : KernelTuningSchema(std::move(portable_defaults), QueryValidationTag{},
                         AsQuery(std::move(validation_hook))) {}

KernelTuningSchema::KernelTuningSchema(KernelTuningParameters portable_defaults, QueryValidationTag /*tag*/,
                                       KernelTuningQueryValidationHook validation_hook)
    : portable_defaults_(std::move(portable_defaults)), validation_hook_(std::move(validation_hook)) {
  ValidateKey(key());
  for (const auto& [name, value] : portable_defaults_.values) {
    if (!IsValidName(name)) {
      Fail(TuningKeyText(key()), ": the name '", name, "' must be made of letters, digits, '_', '.' and '-'");
    }
  }
  Validate(portable_defaults_);
}

KernelTuningSchema KernelTuningSchema::WithQueryValidation(KernelTuningParameters portable_defaults,
                                                           KernelTuningQueryValidationHook validation_hook) {
  return {std::move(portable_defaults), QueryValidationTag{}, std::move(validation_hook)};
}

void KernelTuningSchema::Validate(const KernelTuningParameters& parameters) const {
  if (const auto error = ValidationError(parameters)) Fail(TuningKeyText(key()), ": ", *error);
}

bool KernelTuningSchema::TryValidate(const KernelTuningParameters& parameters,
                                     std::string* error_message) const {
  const auto error = ValidationError(parameters);
  if (error && error_message != nullptr) *error_message = *error;
  return !error;
}

std::optional<std::string> KernelTuningSchema::ValidationError(
    const KernelTuningParameters& parameters) const {
  if (parameters.key != key())
    return Concat("the values are for another key, ", TuningKeyText(parameters.key));
  for (const auto& [name, value] : parameters.values) {
    const auto expected = portable_defaults_.values.find(name);
    if (expected == portable_defaults_.values.end()) return Concat("unknown tuning value '", name, "'");
    if (value.index() != expected->second.index()) {
      return Concat("tuning value '", name, "' is ", TuningValueTypeName(value), ", not ",
                    TuningValueTypeName(expected->second));
    }
    // The cache could not store it.
    const auto* real = std::get_if<double>(&value);
    if (real != nullptr && !std::isfinite(*real)) return Concat("tuning value '", name, "' is not finite");
  }
  for (const auto& [name, value] : portable_defaults_.values) {
    if (!parameters.values.contains(name)) return Concat("tuning value '", name, "' is missing");
  }
  return validation_hook_ ? validation_hook_(parameters) : std::nullopt;
}

}  // namespace opweave::runtime
