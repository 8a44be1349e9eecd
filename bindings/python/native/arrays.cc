#include "native/arrays.h"

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#include <nanobind/ndarray.h>
#include <numpy/arrayobject.h>

#include <array>
#include <utility>

#include "native/dlpack.h"
#include "opweave/base/error.h"

namespace opweave::python {
namespace {

using namespace runtime;

/// NumPy's type numbers by element type. Those of ml_dtypes start as 0.
std::array<int, kInt2 + 1> type_numbers = {
    NPY_NOTYPE, NPY_FLOAT32, NPY_UINT8,   NPY_INT8,    NPY_UINT16, NPY_INT16,  NPY_INT32,  NPY_INT64,
    NPY_OBJECT, NPY_BOOL,    NPY_FLOAT16, NPY_FLOAT64, NPY_UINT32, NPY_UINT64, NPY_NOTYPE, NPY_NOTYPE};

/// Importing ml_dtypes can take seconds, so that waits until one of its types turns up.
int TypeNumber(int32_t element_type) {
  if (element_type >= kBfloat16 && type_numbers[element_type] == 0) {
    const nb::object type = nb::module_::import_("ml_dtypes").attr(InfoOf(element_type).name);
    type_numbers[element_type] = nb::cast<int>(nb::module_::import_("numpy").attr("dtype")(type).attr("num"));
  }
  return type_numbers[element_type];
}

PyArrayObject* AsArray(nb::handle array) { return reinterpret_cast<PyArrayObject*>(array.ptr()); }

/// Takes the result of a NumPy call. Its exceptions about a value become our errors.
nb::object Checked(PyObject* result) {
  if (result != nullptr) return nb::steal(result);
  if (PyErr_ExceptionMatches(PyExc_Exception) == 0) throw nb::python_error();
  const nb::python_error error;
  Fail(nb::str(error.value()).c_str());
}

int32_t ElementTypeOf(PyArrayObject* array) {
  const int number = PyArray_TYPE(array);
  for (int32_t type = 1; type < kBfloat16; ++type) {
    if (type_numbers[type] == number) return type;
  }
  for (int32_t type = kBfloat16; number >= NPY_USERDEF && type <= kInt2; ++type) {
    if (TypeNumber(type) == number) return type;
  }
  if (number == NPY_LONGLONG) return kInt64;
  if (number == NPY_ULONGLONG) return kUint64;
  if (number == NPY_UNICODE || number == NPY_STRING || number == NPY_VSTRING) return kString;
  Fail("element type ", nb::str(nb::handle(reinterpret_cast<PyObject*>(PyArray_DESCR(array)))).c_str(),
       " is not supported");
}

/// A NumPy array over memory that `owner` keeps alive. `strides` are in bytes, or null.
template <class Owner>
nb::object Wrap(int32_t element_type, Dims shape, const int64_t* strides, const void* data, bool writable,
                Owner owner) {
  const nb::capsule keeper(new Owner(std::move(owner)),
                           [](void* pointer) noexcept { delete static_cast<Owner*>(pointer); });
  nb::object array = Checked(PyArray_New(&PyArray_Type, static_cast<int>(shape.size()), shape.data(),
                                         TypeNumber(element_type), strides, const_cast<void*>(data), 0,
                                         writable ? NPY_ARRAY_WRITEABLE : 0, nullptr));
  PyArray_SetBaseObject(AsArray(array), keeper.inc_ref().ptr());
  return array;
}

nb::object FromUntyped(nb::handle value, int32_t wanted_type) {
  nb::object natural = Checked(PyArray_FROM_O(value.ptr()));
  if (wanted_type == kUndefinedType || wanted_type == kString) return natural;
  // As in NumPy, a value takes a type of its own kind or a higher one: a float never becomes an integer.
  const bool wants_float = InfoOf(wanted_type).kind == ElementKind::kFloat;
  PyArrayObject* array = AsArray(natural);
  const bool converts = PyArray_SIZE(array) == 0 || PyArray_ISBOOL(array) ||
                        (PyArray_ISINTEGER(array) && wanted_type != kBool) ||
                        (PyArray_ISFLOAT(array) && wants_float);
  return converts ? Checked(PyArray_FROM_OT(value.ptr(), TypeNumber(wanted_type))) : natural;
}

/// The hook's errors become C++ ones, which callers prefix with the operand's name.
nb::object Exported(nb::handle value, bool is_output) {
  try {
    return ForeignArrayHook("export")(value, is_output);
  } catch (const nb::python_error& error) {
    if (!error.matches(ForeignArrayHook("Error"))) throw;
    Fail(nb::str(error.value()).c_str());
  }
}

Tensor ReadStrings(nb::handle value) {
  const nb::object objects = Checked(PyArray_FROM_OTF(value.ptr(), NPY_OBJECT, NPY_ARRAY_CARRAY_RO));
  PyArrayObject* array = AsArray(objects);
  Tensor strings(kString, Shape(PyArray_DIMS(array), PyArray_DIMS(array) + PyArray_NDIM(array)));
  auto* const* item = static_cast<PyObject* const*>(PyArray_DATA(array));
  for (std::string& text : strings.mutable_values<std::string>()) {
    const nb::handle element = *item != nullptr ? *item : Py_None;
    ++item;
    if (!PyUnicode_Check(element.ptr()) && !PyBytes_Check(element.ptr())) {
      Fail("an array of objects must hold str or bytes, not ", nb::inst_name(element).c_str());
    }
    const auto bytes = nb::borrow<nb::bytes>(
        PyBytes_Check(element.ptr())
            ? nb::borrow(element)
            : Checked(PyUnicode_AsEncodedString(element.ptr(), "utf-8", "surrogateescape")));
    text.assign(bytes.c_str(), bytes.size());
  }
  return strings;
}

}  // namespace

void ImportNumpy() {
  if (PyArray_ImportNumPyAPI() < 0) throw nb::python_error();
}

nb::object ForeignArrayHook(const char* name) {
  // Never released, as calls may come until the very end. The GIL guards it.
  static PyObject* hooks = nullptr;
  if (hooks == nullptr) hooks = nb::module_::import_("opweave._foreign_arrays").release().ptr();
  return nb::handle(hooks).attr(name);
}

bool IsNumpy(nb::handle value) { return PyArray_Check(value.ptr()); }

template <class Foreign>
nb::object ArrayArgument::TryImport(nb::handle value) {
  if (PyBytes_Check(value.ptr()) || PyArray_IsAnyScalar(value.ptr())) return {};
  // NumPy reads every kind of buffer, such as those of ctypes, which have no strides.
  if (PyObject_CheckBuffer(value.ptr()) != 0 && !nb::hasattr(value, "__dlpack__"))
    return Checked(PyArray_FROM_O(Checked(PyMemoryView_FromObject(value.ptr())).ptr()));
  Foreign foreign;
  if (!nb::try_cast(Exported(value, !Foreign::ReadOnly), foreign, false)) return {};
  const int device_type = foreign.device_type();
  const int32_t type = ElementTypeFromDlpack(foreign.dtype());
  if (device_type == nb::device::cuda::value || device_type == nb::device::cuda_managed::value) {
    if (reinterpret_cast<uintptr_t>(foreign.data()) % ElementSize(type) != 0)
      Fail("the CUDA array is misaligned");
    device_ = Device::kCuda;
    device_index_ = foreign.device_id();
  } else if (device_type != nb::device::cpu::value && device_type != nb::device::cuda_host::value) {
    Fail("the array is on neither the CPU nor a CUDA device");
  }
  const Dims shape(foreign.shape_ptr(), foreign.ndim());
  Shape strides(foreign.stride_ptr(), foreign.stride_ptr() + foreign.ndim());
  for (int64_t& stride : strides) stride *= static_cast<int64_t>(ElementSize(type));
  return Wrap(type, shape, strides.data(), foreign.data(), !Foreign::ReadOnly, foreign);
}

bool IsUntyped(nb::handle value) {
  PyObject* object = value.ptr();
  return PyFloat_CheckExact(object) || PyLong_Check(object) || PyList_Check(object) || PyTuple_Check(object);
}

void ArrayArgument::Read(nb::handle value, int32_t wanted_type) {
  if (PyArray_Check(value.ptr())) {
    array_ = nb::borrow(value);
  } else if (IsUntyped(value)) {
    array_ = FromUntyped(value, wanted_type);
  } else {
    array_ = TryImport<nb::ndarray<nb::ro>>(value);
    if (!array_.is_valid()) array_ = Checked(PyArray_FROM_O(value.ptr()));
    if (PyArray_ISOBJECT(AsArray(array_)) && PyArray_NDIM(AsArray(array_)) == 0) {
      Fail("expected an array, not ", nb::inst_name(value).c_str());
    }
  }
  view_.element_type = ElementTypeOf(AsArray(array_));
  if (view_.element_type == kString) {
    strings_ = std::make_unique<Tensor>(ReadStrings(array_));
    view_ = strings_->view();
    return;
  }
  if (!PyArray_ISBEHAVED_RO(AsArray(array_))) {
    array_ = Checked(PyArray_FROM_OTF(array_.ptr(), TypeNumber(view_.element_type), NPY_ARRAY_ALIGNED));
  }
  Describe();
}

void ArrayArgument::ReadAsOutput(nb::handle value) {
  array_ = PyArray_Check(value.ptr()) ? nb::borrow(value) : TryImport<nb::ndarray<>>(value);
  if (!array_.is_valid()) Fail("expected a writable array, not ", nb::inst_name(value).c_str());
  view_.element_type = ElementTypeOf(AsArray(array_));
  if (!PyArray_ISWRITEABLE(AsArray(array_))) Fail("the array is read-only");
  if (!PyArray_ISBEHAVED(AsArray(array_))) Fail("the array is misaligned or byte-swapped");
  Describe();
}

void ArrayArgument::Describe() {
  PyArrayObject* array = AsArray(array_);
  view_.data = PyArray_DATA(array);
  view_.device = device_;
  view_.rank = PyArray_NDIM(array);
  view_.dims = dims_;
  view_.strides = nullptr;
  for (size_t axis = 0; axis < view_.rank; ++axis) dims_[axis] = PyArray_DIMS(array)[axis];
  if (PyArray_IS_C_CONTIGUOUS(array)) return;
  view_.strides = strides_;
  const auto width = static_cast<int64_t>(ElementSize(view_.element_type));
  for (size_t axis = 0; axis < view_.rank; ++axis) strides_[axis] = PyArray_STRIDES(array)[axis] / width;
}

Tensor ArrayArgument::AsTensor() const {
  if (strings_) return *strings_;
  return Tensor::Borrow(view_.element_type, Shape(dims_, dims_ + view_.rank),
                        static_cast<const void*>(view_.data),
                        view_.strides != nullptr ? Shape(strides_, strides_ + view_.rank) : Shape())
      .On(device_);
}

Tensor ArrayArgument::AsOutputTensor() const {
  const Shape shape(dims_, dims_ + view_.rank);
  if (view_.element_type == kString) return Tensor(kString, shape);
  return Tensor::Borrow(view_.element_type, shape, view_.data,
                        view_.strides != nullptr ? Shape(strides_, strides_ + view_.rank) : Shape())
      .On(device_);
}

nb::object ArrayArgument::ViewAs(const TensorView& view) const {
  int64_t strides[kMaxRank];
  ByteStrides(view, strides);
  return Wrap(view.element_type, view.shape(), view.strides != nullptr ? strides : nullptr, view.data,
              PyArray_ISWRITEABLE(AsArray(array_)), array_);
}

nb::object NewArray(int32_t element_type, Dims shape) {
  return Checked(PyArray_SimpleNew(static_cast<int>(shape.size()), shape.data(), TypeNumber(element_type)));
}

nb::object ToNumpy(Tensor tensor) {
  if (tensor.element_type() != kString) {
    const Shape shape = tensor.shape();
    const TensorView view = tensor.view();
    return Wrap(view.element_type, shape, nullptr, view.data, true, std::move(tensor));
  }
  nb::object array = NewArray(kString, tensor.shape());
  auto** item = static_cast<PyObject**>(PyArray_DATA(AsArray(array)));
  for (const std::string& text : tensor.values<std::string>()) {
    Py_XDECREF(std::exchange(*item++, TextFrom(text).release().ptr()));
  }
  return array;
}

void AssignStrings(nb::handle target, const Tensor& strings) {
  if (!PyArray_Check(target.ptr()) || !PyArray_ISOBJECT(AsArray(target)))
    Fail("strings need an array of dtype object");
  const Dims shape(PyArray_DIMS(AsArray(target)), PyArray_NDIM(AsArray(target)));
  if (!SameShape(shape, strings.shape())) {
    Fail("the array must have shape ", ShapeText(strings.shape()), ", not ", ShapeText(shape));
  }
  if (PyArray_CopyInto(AsArray(target), AsArray(ToNumpy(strings))) < 0) Checked(nullptr);
}

}  // namespace opweave::python
