#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "opweave/platform/cpu_descriptor.h"

namespace opweave::platform {

/// A set of processors. Every field that is given must hold.
struct CpuSelector {
  /// From the least specific up.
  enum class Specificity {
    kInstructionSet,  ///< Only the architecture or features.
    kGroup,           ///< A list of models, a microarchitecture, a family or a vendor.
    kExact,           ///< A vendor, a family and one model.
  };

  std::optional<std::string> architecture = {};
  std::optional<std::string> vendor = {};
  std::optional<uint32_t> family = {};
  std::set<uint32_t> models = {};  ///< Any of these. Needs the vendor and the family.
  std::optional<std::string> microarchitecture = {};
  std::set<std::string> required_features = {};
  std::set<std::string> excluded_features = {};

  /// Throws std::invalid_argument if the selector says nothing, is incomplete or contradicts itself.
  void Validate() const;

  Specificity specificity() const;
  bool Matches(const CpuDescriptor& processor) const;

  /// Whether some processor could match both selectors.
  bool Intersects(const CpuSelector& other) const;

  bool operator==(const CpuSelector&) const = default;
};

}  // namespace opweave::platform
