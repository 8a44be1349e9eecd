#include "native/values.h"

#include "opweave/base/error.h"

namespace opweave::python {

using namespace runtime;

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
  if (!is_sequence) return ReadTensor(value, wanted_type);
  if (!PyList_Check(value.ptr()) && !PyTuple_Check(value.ptr()))
    Fail("a sequence must be a list of arrays, not ", nb::inst_name(value).c_str());
  std::vector<Tensor> tensors;
  for (const nb::handle item : value) tensors.push_back(ReadTensor(item, wanted_type));
  const int32_t type = tensors.empty() ? wanted_type : kUndefinedType;
  return Sequence(std::move(tensors), type);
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
  nb::list arrays;
  for (const Tensor& tensor : value.sequence().tensors()) arrays.append(ToArray(tensor));
  return arrays;
}

}  // namespace opweave::python
