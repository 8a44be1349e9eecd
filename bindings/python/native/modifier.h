#pragma once

#include "native/values.h"
#include "opweave/model/modifier/formula_modifier.h"

namespace opweave::python {

/// A formula, with the arrays that it reads.
struct PythonModifier {
  PythonModifier(const std::string& formula, const nb::dict& tensors);

  ValueReader arrays;
  runtime::FormulaModifier modifier;
};

}  // namespace opweave::python
