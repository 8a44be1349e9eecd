// Tensors, sequences and optionals between Python and C++.
#pragma once

#include <deque>

#include "native/arrays.h"
#include "opweave/base/value.h"

namespace opweave::python {

/// Reads Python values, and keeps alive the arrays that the results borrow from.
class ValueReader {
 public:
  /// None is an empty optional. If `is_sequence`, the value is a list of arrays. Python numbers, and lists
  /// of them, become `wanted_type` if that is given and holds them.
  runtime::Value Read(nb::handle value, bool is_sequence, int32_t wanted_type);

  /// A dict, or a list or array that holds one. Either type may be left undefined.
  runtime::Value ReadMap(nb::handle value, int32_t key_type, int32_t value_type);

  /// An array, a dict, a list of either, or None. A tensor that lies in an array read here becomes a view of
  /// that.
  nb::object ToPython(const runtime::Value& value) const;

 private:
  runtime::Tensor ReadTensor(nb::handle value, int32_t wanted_type);
  nb::object ToArray(const runtime::Tensor& tensor) const;

  std::deque<ArrayArgument> arrays_;
};

/// Whether a value is a list of arrays rather than of numbers.
bool LooksLikeSequence(nb::handle value);

}  // namespace opweave::python
