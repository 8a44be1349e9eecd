#include "native/keywords.h"

#include <algorithm>
#include <vector>

#include "native/arrays.h"

namespace opweave::python {

using runtime::Attribute;

namespace {

/// Nothing unless each item is a T, or an int where T is float.
template <class T>
Attribute ListOf(const std::vector<Attribute>& items) {
  std::vector<T> list;
  for (const Attribute& item : items) {
    if constexpr (std::is_same_v<T, float>) {
      if (const auto* whole = std::get_if<int64_t>(&item)) list.push_back(static_cast<float>(*whole));
    }
    if (const auto* exact = std::get_if<T>(&item)) list.push_back(*exact);
  }
  return list.size() == items.size() ? Attribute(std::move(list)) : Attribute();
}

Attribute ToList(nb::handle values) {
  std::vector<Attribute> items;
  for (const nb::handle item : values) {
    if (PyList_Check(item.ptr()) || PyTuple_Check(item.ptr())) return {};
    items.push_back(ToAttribute(item));
  }
  const auto holds = [&items]<class T>(std::type_identity<T>) {
    return std::ranges::any_of(items, [](const Attribute& item) { return std::holds_alternative<T>(item); });
  };
  if (holds(std::type_identity<std::string>())) return ListOf<std::string>(items);
  return holds(std::type_identity<float>()) ? ListOf<float>(items) : ListOf<int64_t>(items);
}

}  // namespace

std::string_view Utf8(PyObject* text) {
  Py_ssize_t size = 0;
  const char* bytes = PyUnicode_AsUTF8AndSize(text, &size);
  if (bytes == nullptr) throw nb::python_error();
  return {bytes, static_cast<size_t>(size)};
}

Attribute ToAttribute(nb::handle value) {
  if (PyUnicode_Check(value.ptr())) return std::string(Utf8(value.ptr()));
  if (PyBytes_Check(value.ptr()))
    return std::string(PyBytes_AsString(value.ptr()), PyBytes_Size(value.ptr()));
  if (PyFloat_Check(value.ptr())) return static_cast<float>(PyFloat_AsDouble(value.ptr()));
  if (PyLong_Check(value.ptr())) {
    int overflow = 0;
    const int64_t whole = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
    double real = 0;
    if (overflow == 0) return whole;
    if (nb::try_cast(value, real)) return static_cast<float>(real);
  }
  if (PyList_Check(value.ptr()) || PyTuple_Check(value.ptr())) return ToList(value);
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

Attribute ToAttribute(nb::handle value, const runtime::AttributeRow& row) {
  if (row.kind == runtime::AttributeKind::kTensor) {
    // The default, which stands for no tensor.
    if ((PyList_Check(value.ptr()) || PyTuple_Check(value.ptr())) && nb::len(value) == 0)
      return runtime::Tensor();
    ArrayArgument array;
    return WithPlace(Concat("attribute '", row.name, "'"), [&] {
      array.Read(value);
      return array.AsTensor().Clone();
    });
  }
  return row.is_array() && IsNumpy(value) ? ToAttribute(value.attr("tolist")()) : ToAttribute(value);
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
