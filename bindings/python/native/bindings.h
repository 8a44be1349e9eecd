// The parts of the module, and what they share.
#pragma once

#include <nanobind/nanobind.h>

#include <string_view>

#include "opweave/dispatch/kernel_context.h"

namespace opweave::python {

namespace nb = nanobind;

void BindCuda(nb::module_& module);
void BindModifier(nb::module_& module);
void BindOperators(nb::module_& module);
void BindSession(nb::module_& module);
void BindLimits(nb::module_& module);
void BindTensorOperator(nb::module_& module);
void BindTuning(nb::module_& module);

/// The context of opweave.ops.
const runtime::KernelContext& OperatorContext();

/// Makes opweave.ops take its tuning values afresh.
void RebuildOperators();

/// Sets the Python error for the C++ exception that is being handled.
void RaiseCurrentException();

template <class Range, class Describe>
nb::tuple TupleOf(const Range& items, Describe describe) {
  nb::list list;
  for (const auto& item : items) list.append(describe(item));
  return nb::tuple(list);
}

/// Bytes that are not UTF-8 become escapes that encode back to the same bytes.
nb::object TextFrom(std::string_view bytes);

}  // namespace opweave::python
