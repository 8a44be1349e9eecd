// Reads the keyword arguments of opweave.ops.
#pragma once

#include <string_view>

#include "native/bindings.h"
#include "opweave/base/attribute.h"

namespace opweave::python {

std::string_view Utf8(PyObject* text);

/// std::monostate for a value that no attribute takes.
runtime::Attribute ToAttribute(nb::handle value);

/// The same where the attribute is known, which may take an array.
runtime::Attribute ToAttribute(nb::handle value, const runtime::AttributeRow& row);

/// Warns of a positional `out`, because an input that is passed there by mistake would be overwritten.
void WarnOfPositionalOut(const runtime::OperatorRow& row, nb::handle out);

}  // namespace opweave::python
