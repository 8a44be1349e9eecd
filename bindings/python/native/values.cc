#include "native/values.h"

#include "opweave/base/error.h"

namespace opweave::python {

using namespace runtime;

namespace {

nb::list ItemsOf(const Tensor& tensor) {
  nb::list items;
  if (tensor.element_type() == kInt64) {
    for (const int64_t number : tensor.values<int64_t>()) items.append(number);
  } else if (tensor.element_type() == kString) {
    for (const std::string& text : tensor.values<std::string>()) items.append(TextFrom(text));
  } else {
    items.extend(ToNumpy(tensor.Clone().Reshaped({tensor.size()})).attr("tolist")());
  }
  return items;
}

/// A dict, or a list of them for a sequence of maps.
nb::object ToDicts(const Map& map) {
  const auto checked = [](PyObject* made) {
    return made != nullptr ? nb::steal(made) : throw nb::python_error();
  };
  const nb::list keys = ItemsOf(map.keys);
  const bool is_float = map.values.element_type() == kFloat32;
  const float* floats = is_float ? map.values.values<float>().data() : nullptr;
  const nb::list others = is_float ? nb::list() : ItemsOf(map.values);
  const int64_t count = map.is_sequence() ? map.values.shape()[0] : 1;
  nb::list dicts;
  for (int64_t row = 0, at = 0; row < count; ++row) {
    const nb::object dict = checked(PyDict_New());
    for (const nb::handle key : keys) {
      const nb::object item = is_float ? checked(PyFloat_FromDouble(floats[at])) : nb::object(others[at]);
      if (PyDict_SetItem(dict.ptr(), key.ptr(), item.ptr()) != 0) throw nb::python_error();
      ++at;
    }
    dicts.append(dict);
  }
  return map.is_sequence() ? nb::object(dicts) : nb::object(dicts[0]);
}

}  // namespace

bool LooksLikeSequence(nb::handle value) {
  return (PyList_Check(value.ptr()) || PyTuple_Check(value.ptr())) && nb::len(value) > 0 &&
         nb::hasattr(value[0], "__dlpack__");
}

Tensor ValueReader::ReadTensor(nb::handle value, int32_t wanted_type) {
  ArrayArgument& array = arrays_.emplace_back();
  array.Read(value, wanted_type);
  return array.AsTensor();
}

Value ValueReader::Read(nb::handle value, bool is_sequence, int32_t wanted_type) {
  if (value.is_none()) return {};
  if (PyDict_Check(value.ptr())) return ReadMap(value, kUndefinedType, wanted_type);
  if (!is_sequence) return ReadTensor(value, wanted_type);
  if (!PyList_Check(value.ptr()) && !PyTuple_Check(value.ptr()))
    Fail("a sequence must be a list of arrays, not ", nb::inst_name(value).c_str());
  std::vector<Tensor> tensors;
  for (const nb::handle item : value) tensors.push_back(ReadTensor(item, wanted_type));
  const int32_t type = tensors.empty() ? wanted_type : kUndefinedType;
  return Sequence(std::move(tensors), type);
}

Value ValueReader::ReadMap(nb::handle value, int32_t key_type, int32_t value_type) {
  const bool is_list = PyList_Check(value.ptr()) || (IsNumpy(value) && value.attr("ndim").equal(nb::int_(1)));
  const nb::object content = is_list && nb::len(value) == 1 ? nb::object(value[0]) : nb::borrow(value);
  if (!PyDict_Check(content.ptr())) Fail("a map must be one dict, not ", nb::inst_name(value).c_str());
  const auto dict = nb::borrow<nb::dict>(content);
  const auto read = [&](const nb::list& items, int32_t type, int32_t type_if_empty) {
    if (items.empty()) return Tensor(type != kUndefinedType ? type : type_if_empty, {0});
    // NumPy would turn numbers beside a string into text.
    const auto is_text = [](nb::handle item) {
      return PyUnicode_Check(item.ptr()) || PyBytes_Check(item.ptr());
    };
    for (const nb::handle item : items) {
      if (is_text(item) != is_text(items[0])) Fail("a map cannot mix strings and numbers");
    }
    return ReadTensor(items, type);
  };
  Map map{read(dict.keys(), key_type, kInt64), read(dict.values(), value_type, kFloat32)};
  if (map.is_sequence()) Fail("the values of a map must be numbers or strings");
  return map;
}

nb::object ValueReader::ToArray(const Tensor& tensor) const {
  if (tensor.is_writable() || tensor.element_type() == kString) return ToNumpy(tensor);
  for (const ArrayArgument& array : arrays_) {
    if (array.view().data == tensor.data()) return array.ViewAs(tensor.view());
  }
  return ToNumpy(tensor.Clone());
}

nb::object ValueReader::ToPython(const Value& value) const {
  if (value.is_nothing()) return nb::none();
  if (value.is_tensor()) return ToArray(value.tensor());
  if (value.is_map()) return ToDicts(value.map());
  nb::list arrays;
  for (const Tensor& tensor : value.sequence().tensors()) arrays.append(ToArray(tensor));
  return arrays;
}

}  // namespace opweave::python
