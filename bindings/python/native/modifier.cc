#include "native/modifier.h"

#include <nanobind/stl/string.h>

#include "native/keywords.h"
#include "opweave/base/error.h"

namespace opweave::python {
namespace {

std::map<std::string, runtime::Tensor> ReadTensors(const nb::dict& given, ValueReader& arrays) {
  std::map<std::string, runtime::Tensor> tensors;
  for (const auto& item : given) {
    const std::string name(Utf8(item.first.ptr()));
    WithPlace("tensor " + name,
              [&] { tensors[name] = arrays.Read(item.second, false, runtime::kUndefinedType).tensor(); });
  }
  return tensors;
}

}  // namespace

PythonModifier::PythonModifier(const std::string& formula, const nb::dict& tensors)
    : modifier(formula, ReadTensors(tensors, arrays), OperatorContext()) {}

void BindModifier(nb::module_& module) {
  nb::class_<PythonModifier>(module, "Modifier").def(nb::init<const std::string&, const nb::dict&>());
  module.def("last_attention_path", [] { return TextFrom(runtime::LastAttentionPath()); });
}

}  // namespace opweave::python
