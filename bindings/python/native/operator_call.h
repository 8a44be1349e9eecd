#pragma once

#include "native/bindings.h"
#include "opweave/elementwise/operator.h"

namespace opweave::python {

/// Runs an operator on the arguments of a vectorcall: its inputs, then `out`, then attributes by keyword.
nb::object CallOperator(const runtime::ElementwiseOperator& bound, PyObject* const* arguments,
                        size_t positional, PyObject* keywords);

}  // namespace opweave::python
