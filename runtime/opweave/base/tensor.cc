#include "opweave/base/tensor.h"

#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <new>

#include "opweave/base/error.h"

namespace opweave::runtime {
namespace {

std::shared_ptr<void> AllocateBytes(size_t bytes) {
  constexpr size_t kCacheLine = 64;
  constexpr size_t kHugePage = size_t{2} << 20;
  // Aligning by hand keeps to malloc's fast path, which aligned_alloc leaves.
  const size_t alignment = bytes >= 2 * kHugePage ? kHugePage : kCacheLine;
  size_t space = bytes + alignment;
  void* block = std::malloc(space);
  if (block == nullptr) throw std::bad_alloc();
  const std::shared_ptr<void> owner(block, std::free);
  std::align(alignment, bytes, block, space);
#ifdef MADV_HUGEPAGE
  // Page faults on a fresh output otherwise cost more than the arithmetic.
  if (alignment == kHugePage) madvise(block, bytes, MADV_HUGEPAGE);
#endif
  return {owner, block};
}

std::shared_ptr<void> AllocateStrings(size_t count) {
  const auto strings = std::make_shared<std::vector<std::string>>(count);
  return {strings, strings->data()};
}

template <class T>
T* CopyRowMajor(const T* source, Dims shape, const int64_t* strides, T* target) {
  if (shape.empty()) return std::copy_n(source, 1, target);
  for (int64_t index = 0; index < shape[0]; ++index) {
    target = CopyRowMajor(source + index * strides[0], shape.subspan(1), strides + 1, target);
  }
  return target;
}

}  // namespace

Tensor::Tensor(int32_t element_type, Shape shape) : allocated_(true) {
  Describe(element_type, std::move(shape));
  try {
    auto memory = element_type == kString ? AllocateStrings(size_) : AllocateBytes(size_bytes());
    data_ = memory.get();
    owner_ = std::move(memory);
  } catch (const std::bad_alloc&) {
    Fail("cannot allocate ", size_bytes(), " bytes for a tensor of shape ", ShapeText(shape_));
  }
}

Tensor Tensor::Borrow(int32_t element_type, Shape shape, void* data, Shape strides,
                      std::shared_ptr<const void> owner) {
  Tensor tensor;
  tensor.Describe(element_type, std::move(shape));
  if (data == nullptr && tensor.size_ > 0) Fail("cannot borrow a null pointer");
  if (!strides.empty()) {
    if (strides.size() != tensor.shape_.size()) {
      Fail("strides ", ShapeText(strides), " do not match the rank of shape ", ShapeText(tensor.shape_));
    }
    if (!IsDense(tensor.shape_, strides.data())) tensor.strides_ = std::move(strides);
  }
  tensor.data_ = data;
  tensor.owner_ = std::move(owner);
  return tensor;
}

Tensor Tensor::Borrow(int32_t element_type, Shape shape, const void* data, Shape strides,
                      std::shared_ptr<const void> owner) {
  Tensor tensor =
      Borrow(element_type, std::move(shape), const_cast<void*>(data), std::move(strides), std::move(owner));
  tensor.writable_ = false;
  return tensor;
}

void* Tensor::mutable_data() {
  if (!writable_) Fail("the tensor is read-only");
  return data_;
}

Tensor Tensor::On(Device device) const {
  Tensor placed = *this;
  placed.device_ = device;
  return placed;
}

Tensor Tensor::Clone() const {
  RequireHost();
  Tensor copy(element_type_, shape_);
  if (size_ == 0) return copy;
  VisitElementType(element_type_, [&]<class T>(std::type_identity<T>) {
    // A bool may hold any byte, which only a byte type may copy.
    using Stored = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;
    const auto* source = static_cast<const Stored*>(data_);
    auto* target = static_cast<Stored*>(copy.data_);
    if (is_dense()) {
      std::copy_n(source, size_, target);
    } else {
      CopyRowMajor(source, shape_, strides_.data(), target);
    }
  });
  return copy;
}

void Tensor::Describe(int32_t element_type, Shape shape) {
  if (ElementSize(element_type) == 0) FailUnsupportedType(element_type);
  size_ = CheckedElementCount(shape);
  shape_ = std::move(shape);
  element_type_ = element_type;
}

void Tensor::RequireHost() const {
  if (device_ != Device::kCpu) Fail("the tensor is on ", DeviceName(device_), "; copy it to the host first");
}

void Tensor::RequireDense(int32_t element_type) const {
  RequireHost();
  if (element_type != element_type_) {
    Fail("the tensor holds ", ElementTypeName(element_type_), ", not ", ElementTypeName(element_type));
  }
  if (!is_dense()) Fail("the tensor is strided; Clone() makes a dense copy");
}

void Tensor::RequireSize(size_t count) const {
  if (count != static_cast<size_t>(size_)) {
    Fail("shape ", ShapeText(shape_), " needs ", size_, " values, but got ", count);
  }
}

bool IdenticalTensors(const Tensor& a, const Tensor& b) {
  if (a.element_type() != b.element_type() || a.shape() != b.shape()) return false;
  if (!a.is_dense() || !b.is_dense() || a.device() != Device::kCpu || b.device() != Device::kCpu)
    return IdenticalTensors(a.Clone(), b.Clone());
  if (a.element_type() == kString) {
    const auto strings = a.values<std::string>();
    return std::equal(strings.begin(), strings.end(), b.values<std::string>().begin());
  }
  return a.size() == 0 || std::memcmp(a.data(), b.data(), a.size_bytes()) == 0;
}

}  // namespace opweave::runtime
