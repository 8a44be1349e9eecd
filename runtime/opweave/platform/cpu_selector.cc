#include "opweave/platform/cpu_selector.h"

#include <algorithm>

#include "opweave/base/error.h"
#include "opweave/platform/instruction_set.h"

namespace opweave::platform {
namespace {

template <class T>
bool Allows(const std::optional<T>& wanted, const T& actual) {
  return !wanted || *wanted == actual;
}

template <class T>
bool Agree(const std::optional<T>& a, const std::optional<T>& b) {
  return !b || Allows(a, *b);
}

template <class T>
bool Share(const std::set<T>& a, const std::set<T>& b) {
  return std::any_of(a.begin(), a.end(), [&](const T& item) { return b.contains(item); });
}

void ValidateFeature(const std::string& feature) {
  std::set<std::string_view> known;
  for (size_t index = 1; index < runtime::kInstructionSetCount; ++index) {
    known.insert(InstructionSetName(static_cast<InstructionSet>(index)));
  }
  if (!known.contains(feature)) {
    Fail("unknown processor feature '", feature, "'; expected one of ",
         Join(known, [](auto name) { return name; }));
  }
}

}  // namespace

void CpuSelector::Validate() const {
  if (*this == CpuSelector{}) Fail("a processor selector must constrain something");
  if (architecture == "" || vendor == "" || microarchitecture == "")
    Fail("a processor selector has an empty name");
  if (family && !vendor) Fail("a processor selector with a family needs a vendor");
  if (!models.empty() && !family) Fail("a processor selector with models needs a vendor and a family");
  std::for_each(required_features.begin(), required_features.end(), ValidateFeature);
  std::for_each(excluded_features.begin(), excluded_features.end(), ValidateFeature);
  if (Share(required_features, excluded_features)) {
    Fail("a processor selector both requires and excludes a feature");
  }
}

CpuSelector::Specificity CpuSelector::specificity() const {
  if (models.size() == 1) return Specificity::kExact;
  return vendor || microarchitecture ? Specificity::kGroup : Specificity::kInstructionSet;
}

bool CpuSelector::Matches(const CpuDescriptor& processor) const {
  return Allows(architecture, processor.architecture) && Allows(vendor, processor.vendor) &&
         Allows(family, processor.family) && (models.empty() || models.contains(processor.model)) &&
         Allows(microarchitecture, processor.microarchitecture) &&
         std::includes(processor.features.begin(), processor.features.end(), required_features.begin(),
                       required_features.end()) &&
         !Share(excluded_features, processor.features);
}

bool CpuSelector::Intersects(const CpuSelector& other) const {
  return Agree(architecture, other.architecture) && Agree(vendor, other.vendor) &&
         Agree(family, other.family) &&
         (models.empty() || other.models.empty() || Share(models, other.models)) &&
         Agree(microarchitecture, other.microarchitecture) &&
         !Share(required_features, other.excluded_features) &&
         !Share(excluded_features, other.required_features);
}

}  // namespace opweave::platform
