// Checks of inputs whose errors say what was expected.
#pragma once

#include "opweave/op/contract.h"
#include "opweave/op/unsupported.h"

namespace opweave::ops {

/// Throws if the input is given in another shape. `axes` names them, as in "batch, length".
inline void ExpectShape(const Inputs& inputs, size_t input, const char* axes,
                        std::initializer_list<int64_t> expected) {
  if (input < inputs.size() && inputs.Has(input) && !MayEqual(inputs[input].shape(), expected))
    Fail(inputs.NameOf(input), " must be [", axes, "], which is ", DimsText(expected),
         " here, but has shape ", DimsText(inputs[input].shape()));
}

/// Throws if one of these is given.
inline void RefuseInputs(const Inputs& inputs, std::initializer_list<size_t> positions) {
  for (const size_t input : positions) {
    if (inputs.Has(input)) throw Unsupported(Concat("input ", inputs.NameOf(input), " is not supported"));
  }
}

/// Throws if an attribute does not have the one value that is supported.
template <class T>
void RequireSetting(const char* name, const T& value, const std::type_identity_t<T>& supported) {
  if (value != supported)
    throw Unsupported(Concat(name, " ", value, " is not supported; it must be ", supported));
}

}  // namespace opweave::ops
