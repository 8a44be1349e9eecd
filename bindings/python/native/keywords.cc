#include "native/keywords.h"

namespace opweave::python {

using runtime::Attribute;

std::string_view Utf8(PyObject* text) {
  Py_ssize_t size = 0;
  const char* bytes = PyUnicode_AsUTF8AndSize(text, &size);
  if (bytes == nullptr) throw nb::python_error();
  return {bytes, static_cast<size_t>(size)};
}

Attribute ToAttribute(nb::handle value) {
  if (PyUnicode_Check(value.ptr())) return std::string(Utf8(value.ptr()));
  if (PyBytes_Check(value.ptr()))
    return std::string(PyBytes_AS_STRING(value.ptr()), PyBytes_GET_SIZE(value.ptr()));
  if (PyFloat_Check(value.ptr())) return static_cast<float>(PyFloat_AS_DOUBLE(value.ptr()));
  if (PyLong_Check(value.ptr())) {
    int overflow = 0;
    const int64_t whole = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
    double real = 0;
    if (overflow == 0) return whole;
    if (nb::try_cast(value, real)) return static_cast<float>(real);
  }
  // A NumPy type, for an attribute that names one.
  if (PyType_Check(value.ptr()) || nb::hasattr(value, "isbuiltin")) {
    const nb::object dtype = nb::module_::import_("numpy").attr("dtype")(value);
    return nb::cast<bool>(dtype.attr("hasobject")) || dtype.attr("kind").equal(nb::str("U"))
               ? "string"
               : std::string(Utf8(dtype.attr("name").ptr()));
  }
  // NumPy's scalars, and tensors of rank 0.
  if (nb::hasattr(value, "item") && nb::getattr(value, "ndim", nb::none()).equal(nb::int_(0))) {
    const nb::object item = value.attr("item")();
    if (!item.type().is(value.type())) return ToAttribute(item);
  }
  return {};
}

void WarnOfPositionalOut(const runtime::OperatorRow& row, nb::handle out) {
  if (out.is_none()) return;
  const size_t count = row.inputs.size();
  const std::string message =
      Concat(row.name, " takes ", count, count == 1 ? " input" : " inputs", ", so argument ", count + 1,
             " is overwritten with the result; write out=... if that is meant");
  if (PyErr_WarnEx(PyExc_UserWarning, message.c_str(), 1) != 0) throw nb::python_error();
}

}  // namespace opweave::python
