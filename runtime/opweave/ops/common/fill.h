// Sets every element of a tensor to one value.
#pragma once

#include "opweave/op/contract.h"

namespace opweave::ops {

/// Calls visit(type_identity<T>) for any type but string, for which it does nothing.
template <class Visitor>
void VisitNumberType(int32_t type, const Visitor& visit) {
  VisitElementType(type, [&]<class T>(std::type_identity<T> tag) {
    if constexpr (!std::is_same_v<T, std::string>) visit(tag);
  });
}

/// `element` has the target's type.
void FillWith(const Context& context, const TensorView& target, void* element);

/// For numbers and bools.
void FillWithOnes(const Context& context, const TensorView& target);

}  // namespace opweave::ops
