// DLPack's types, and its table of C functions, through which a library's tensors are read and made without
// linking that library.
#pragma once

#include <nanobind/ndarray.h>

#include "native/bindings.h"
#include "opweave/base/tensor.h"

namespace opweave::python {

int32_t ElementTypeFromDlpack(nb::dlpack::dtype dtype);

/// The layout of DLManagedTensorVersioned.
struct ManagedTensor {
  uint32_t major_version;
  uint32_t minor_version;
  void* owner;
  void (*release)(ManagedTensor* self);
  uint64_t flags;
  nb::dlpack::dltensor tensor;
};

struct ReleaseManagedTensor {
  void operator()(ManagedTensor* tensor) const { tensor->release(tensor); }
};
using OwnedTensor = std::unique_ptr<ManagedTensor, ReleaseManagedTensor>;

class TensorExchange {
 public:
  /// From a tensor class's `__dlpack_c_exchange_api__`.
  explicit TensorExchange(const nb::capsule& table);

  /// The result is valid until Python code runs again.
  nb::dlpack::dltensor Read(nb::handle tensor) const;

  /// Dense and uninitialised; on a GPU, from the library's allocator. It does not need the GIL.
  OwnedTensor Allocate(int32_t element_type, runtime::Dims shape, nb::dlpack::device device) const;

  nb::object ToPython(OwnedTensor tensor) const;
  uintptr_t CurrentStream(nb::dlpack::device device) const;

 private:
  struct Table;

  const Table* table_;
};

}  // namespace opweave::python
