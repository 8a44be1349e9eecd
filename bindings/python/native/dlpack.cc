#include "native/dlpack.h"

#include <algorithm>
#include <array>

#include "opweave/base/error.h"
#include "opweave/memory/allocation.h"

namespace opweave::python {
namespace {

using namespace runtime;
using DlpackCode = nb::dlpack::dtype_code;

constexpr uint32_t kDlpackMajorVersion = 1;

struct DlpackType {
  int32_t element_type;
  DlpackCode code;
};

// DLPack packs the types of fewer than 8 bits, which have a byte each here.
constexpr std::array<DlpackType, 18> kDlpackTypes = {{{kFloat32, DlpackCode::Float},
                                                      {kBfloat16, DlpackCode::Bfloat},
                                                      {kFloat16, DlpackCode::Float},
                                                      {kFloat64, DlpackCode::Float},
                                                      {kInt64, DlpackCode::Int},
                                                      {kBool, DlpackCode::Bool},
                                                      {kInt32, DlpackCode::Int},
                                                      {kInt16, DlpackCode::Int},
                                                      {kInt8, DlpackCode::Int},
                                                      {kUint8, DlpackCode::UInt},
                                                      {kUint16, DlpackCode::UInt},
                                                      {kUint32, DlpackCode::UInt},
                                                      {kUint64, DlpackCode::UInt},
                                                      {kFloat8E4m3fn, DlpackCode::Float8_E4M3FN},
                                                      {kFloat8E4m3fnuz, DlpackCode::Float8_E4M3FNUZ},
                                                      {kFloat8E5m2, DlpackCode::Float8_E5M2},
                                                      {kFloat8E5m2fnuz, DlpackCode::Float8_E5M2FNUZ},
                                                      {kFloat8E8m0fnu, DlpackCode::Float8_E8M0FNU}}};

nb::dlpack::dtype ToDlpack(const DlpackType& type) {
  return {static_cast<uint8_t>(type.code), static_cast<uint8_t>(8 * ElementSize(type.element_type)), 1};
}

/// In our own memory, which reuses freed blocks, asks for huge pages, and is quicker to get.
OwnedTensor InOwnMemory(const nb::dlpack::dltensor& prototype, size_t bytes) {
  struct Holder {
    ManagedTensor managed;
    std::shared_ptr<void> memory;
    int64_t shape[kMaxRank];
    int64_t strides[kMaxRank];
  };
  auto holder = std::make_unique_for_overwrite<Holder>();
  holder->memory = AllocateBytes(bytes);
  int64_t count = 1;
  for (int32_t axis = prototype.ndim; axis-- > 0; count *= std::max<int64_t>(prototype.shape[axis], 1)) {
    holder->shape[axis] = prototype.shape[axis];
    holder->strides[axis] = count;
  }
  const auto release = [](ManagedTensor* self) { delete static_cast<Holder*>(self->owner); };
  holder->managed = {kDlpackMajorVersion, 0, holder.get(), release, 0, prototype};
  holder->managed.tensor.data = holder->memory.get();
  holder->managed.tensor.shape = holder->shape;
  holder->managed.tensor.strides = holder->strides;
  return OwnedTensor(&holder.release()->managed);
}

}  // namespace

int32_t ElementTypeFromDlpack(nb::dlpack::dtype dtype) {
  const auto* found = std::ranges::find(kDlpackTypes, dtype, ToDlpack);
  if (found == kDlpackTypes.end())
    Fail("DLPack type code ", int{dtype.code}, " with ", int{dtype.bits}, " bits is not supported");
  return found->element_type;
}

/// The layout of DLPackExchangeAPI. Each function returns 0, or else has reported an error.
struct TensorExchange::Table {
  uint32_t major_version;
  uint32_t minor_version;
  const Table* older;
  int (*allocate)(nb::dlpack::dltensor* prototype, ManagedTensor** result, void* context,
                  void (*report)(void* context, const char* kind, const char* message));
  int (*share)(void* object, ManagedTensor** result);
  int (*to_object)(ManagedTensor* tensor, void** result);
  int (*read)(void* object, nb::dlpack::dltensor* result);
  int (*current_stream)(int32_t device_type, int32_t device, void** result);
};

TensorExchange::TensorExchange(const nb::capsule& table)
    : table_(static_cast<const Table*>(table.data("dlpack_exchange_api"))) {
  while (table_ != nullptr && table_->major_version != kDlpackMajorVersion) table_ = table_->older;
  if (table_ == nullptr || table_->read == nullptr) Fail("the library does not exchange tensors by DLPack 1");
}

nb::dlpack::dltensor TensorExchange::Read(nb::handle tensor) const {
  nb::dlpack::dltensor result;
  if (table_->read(tensor.ptr(), &result) == 0) return result;
  const nb::python_error error;
  const std::string message = nb::str(error.value()).c_str();
  Fail("DLPack cannot share this tensor: ", message.substr(0, message.find('\n')));
}

OwnedTensor TensorExchange::Allocate(int32_t element_type, Dims shape, nb::dlpack::device device) const {
  const auto* type = std::ranges::find(kDlpackTypes, element_type, &DlpackType::element_type);
  if (type == kDlpackTypes.end()) Fail("a tensor cannot hold ", ElementTypeName(element_type));
  nb::dlpack::dltensor prototype{.device = device,
                                 .ndim = static_cast<int32_t>(shape.size()),
                                 .dtype = ToDlpack(*type),
                                 .shape = const_cast<int64_t*>(shape.data())};
  const size_t bytes = CheckedElementCount(shape) * ElementSize(element_type);
  if (device.device_type == nb::device::cpu::value) return InOwnMemory(prototype, bytes);
  ManagedTensor* result = nullptr;
  std::string error_message;
  const auto report = [](void* context, const char* /*kind*/, const char* message) {
    *static_cast<std::string*>(context) = message;
  };
  if (table_->allocate(&prototype, &result, &error_message, report) != 0) Fail(error_message);
  return OwnedTensor(result);
}

nb::object TensorExchange::ToPython(OwnedTensor tensor) const {
  void* object = nullptr;
  if (table_->to_object(tensor.release(), &object) != 0) throw nb::python_error();
  return nb::steal(static_cast<PyObject*>(object));
}

uintptr_t TensorExchange::CurrentStream(nb::dlpack::device device) const {
  void* stream = nullptr;
  if (table_->current_stream(device.device_type, device.device_id, &stream) != 0) throw nb::python_error();
  return reinterpret_cast<uintptr_t>(stream);
}

}  // namespace opweave::python
