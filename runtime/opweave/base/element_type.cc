#include "opweave/base/element_type.h"

#include <algorithm>
#include <string_view>

#include "opweave/base/error.h"

namespace opweave::runtime {

std::string ElementTypeName(int32_t type) {
  return static_cast<size_t>(type) < kElementTypes.size() ? kElementTypes[type].name : Concat("code ", type);
}

int32_t ElementTypeFromName(std::string_view name) {
  const auto* found = std::ranges::find(kElementTypes, name, &ElementTypeInfo::name);
  return found == kElementTypes.end() ? kUndefinedType : static_cast<int32_t>(found - kElementTypes.begin());
}

void FailUnsupportedType(int32_t type) {
  Fail("element type ", ElementTypeName(type), " is not supported", IsNarrowType(type) ? " here" : "");
}

}  // namespace opweave::runtime
