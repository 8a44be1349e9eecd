#pragma once

#include "native/operator_function.h"
#include "native/values.h"

namespace opweave::python {

/// Calls a routine, or a formula with more inputs than its operator row lists. It takes any kind of value,
/// such as a sequence, but runs on the CPU only.
nb::object CallOnValues(OperatorFunction& function, PyObject* const* arguments, size_t positional,
                        PyObject* keywords);

}  // namespace opweave::python
