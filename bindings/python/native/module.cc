#include <stdexcept>

#include "native/arrays.h"
#include "native/bindings.h"
#include "opweave/base/interruption.h"
#include "opweave/registration.h"

namespace opweave::python {
namespace {

PyObject* error_class = nullptr;
PyObject* cancelled_class = nullptr;

void RaiseError(std::string_view message) {
  const nb::object text = nb::steal(
      PyUnicode_DecodeUTF8(message.data(), static_cast<Py_ssize_t>(message.size()), "backslashreplace"));
  if (text.is_valid()) PyErr_SetObject(error_class, text.ptr());
}

}  // namespace

void RaiseCurrentException() {
  try {
    throw;
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const Cancelled& error) {
    PyErr_SetString(cancelled_class, error.what());
  } catch (const std::bad_alloc&) {
    RaiseError("out of memory");
  } catch (const std::exception& error) {
    RaiseError(error.what());
  }
}

nb::object TextFrom(std::string_view bytes) {
  PyObject* text =
      PyUnicode_DecodeUTF8(bytes.data(), static_cast<Py_ssize_t>(bytes.size()), "surrogateescape");
  if (text == nullptr) throw nb::python_error();
  return nb::steal(text);
}

}  // namespace opweave::python

NB_MODULE(_native, module) {  // NOLINT(performance-unnecessary-value-param): the macro's own signature.
  using namespace opweave::python;
  error_class = PyErr_NewExceptionWithDoc(
      "opweave.Error", "The base class of every error that opweave raises.", nullptr, nullptr);
  module.attr("Error") = nb::handle(error_class);
  cancelled_class = PyErr_NewExceptionWithDoc("opweave.Cancelled", "A run was stopped by its RunOptions.",
                                              error_class, nullptr);
  module.attr("Cancelled") = nb::handle(cancelled_class);
  nb::register_exception_translator(
      [](const std::exception_ptr& /*current*/, void* /*payload*/) { RaiseCurrentException(); });
  ImportNumpy();
  opweave::kernel::RegisterKernelFunctions();
  BindCuda(module);
  BindModifier(module);
  BindOperators(module);
  BindSession(module);
  BindLimits(module);
  BindTensorOperator(module);
  BindTuning(module);
}
