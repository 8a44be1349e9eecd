// Moves arrays between Python and C++ without copying their numbers.
#pragma once

#include <memory>

#include "native/bindings.h"
#include "opweave/base/tensor.h"

namespace opweave::python {

void ImportNumpy();

/// A Python value seen as a tensor: a NumPy array, anything with DLPack or the buffer protocol, a list or a
/// scalar. Strings, and arrays that are misaligned or byte-swapped, are copied.
class ArrayArgument {
 public:
  /// Lists and Python scalars become `wanted_type` if that is given and holds them.
  void Read(nb::handle value, int32_t wanted_type = runtime::kUndefinedType);

  /// Throws if results cannot be written straight into the value.
  void ReadAsOutput(nb::handle value);

  const runtime::TensorView& view() const { return view_; }

  /// Which GPU holds a CUDA array.
  int device_index() const { return device_index_; }

  /// Borrows from this object.
  runtime::Tensor AsTensor() const;

  /// The same after ReadAsOutput. For strings it is a new tensor, which AssignStrings must copy back.
  runtime::Tensor AsOutputTensor() const;
  /// A NumPy array over this one's memory, laid out as `view` is.
  nb::object ViewAs(const runtime::TensorView& view) const;

 private:
  /// Takes a value through DLPack or the buffer protocol. Returns an empty object if it offers neither.
  template <class Foreign>
  nb::object TryImport(nb::handle value);

  void Describe();

  nb::object array_;  ///< For a CUDA array too, although NumPy must never read that one.
  runtime::Device device_ = runtime::Device::kCpu;
  int device_index_ = 0;
  std::unique_ptr<runtime::Tensor> strings_;
  runtime::TensorView view_;
  // Copies, because another thread may reshape the array while a kernel runs.
  int64_t dims_[runtime::kMaxRank];
  int64_t strides_[runtime::kMaxRank];
};

/// A function of opweave._foreign_arrays.
nb::object ForeignArrayHook(const char* name);

bool IsNumpy(nb::handle value);

/// Whether a value is a Python number or list, which has no element type of its own.
bool IsUntyped(nb::handle value);

/// An uninitialised NumPy array of numbers.
nb::object NewArray(int32_t element_type, runtime::Dims shape);

/// A NumPy array that takes over a dense tensor. Strings become an array of str objects.
nb::object ToNumpy(runtime::Tensor tensor);

/// Copies strings into the caller's array of objects.
void AssignStrings(nb::handle target, const runtime::Tensor& strings);

}  // namespace opweave::python
