#pragma once

#include <functional>
#include <optional>
#include <string>

#include "opweave/tuning/parameters.h"

namespace opweave::runtime {

/// Throws std::invalid_argument for values that the kernel cannot use. It sees only sets whose key, names
/// and types are right.
using KernelTuningValidationHook = std::function<void(const KernelTuningParameters&)>;

/// The same check as a query: the reason for a refusal, or std::nullopt.
using KernelTuningQueryValidationHook =
    std::function<std::optional<std::string>(const KernelTuningParameters&)>;

/// A kernel's portable defaults. They also fix the names and types of every other set for that key.
class KernelTuningSchema {
 public:
  /// Throws std::invalid_argument for an incomplete key, a bad name, or defaults that the hook refuses.
  explicit KernelTuningSchema(KernelTuningParameters portable_defaults,
                              KernelTuningValidationHook validation_hook = {});

  static KernelTuningSchema WithQueryValidation(KernelTuningParameters portable_defaults,
                                                KernelTuningQueryValidationHook validation_hook);

  const KernelTuningKey& key() const noexcept { return portable_defaults_.key; }
  const KernelTuningParameters& portable_defaults() const noexcept { return portable_defaults_; }

  /// Throws std::invalid_argument for another key, a missing or unknown name, a wrong type, or the hook's
  /// refusal.
  void Validate(const KernelTuningParameters& parameters) const;

  /// Returns false, and the reason through `error_message` if that is not null, where Validate would throw.
  bool TryValidate(const KernelTuningParameters& parameters, std::string* error_message = nullptr) const;

 private:
  struct QueryValidationTag {};

  KernelTuningSchema(KernelTuningParameters portable_defaults, QueryValidationTag,
                     KernelTuningQueryValidationHook validation_hook);

  std::optional<std::string> ValidationError(const KernelTuningParameters& parameters) const;

  KernelTuningParameters portable_defaults_;
  KernelTuningQueryValidationHook validation_hook_;
};

}  // namespace opweave::runtime
