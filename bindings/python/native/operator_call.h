#pragma once

#include "native/bindings.h"
#include "native/operator_function.h"

namespace opweave::python {

/// Runs an operator on the arguments of a vectorcall: its inputs, then `out`, then attributes by keyword.
nb::object CallOperator(OperatorFunction& function, PyObject* const* arguments, size_t positional,
                        PyObject* keywords);

}  // namespace opweave::python
