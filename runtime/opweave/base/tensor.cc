#include "opweave/base/tensor.h"

#include <cstring>
#include <new>

#include "opweave/base/error.h"
#include "opweave/base/strided_copy.h"
#include "opweave/memory/allocation.h"
#include "opweave/memory/buffer_pool.h"

namespace opweave::runtime {

Tensor::Tensor(int32_t element_type, Shape shape) {
  Describe(element_type, std::move(shape));
  Allocate(0);
}

void Tensor::Allocate(uint16_t size_class) {
  try {
    if (size_class != 0) {
      owner_ = BufferPool::Current()->Take(size_class);
    } else {
      owner_ = element_type_ == kString ? AllocateStrings(size_) : AllocateBytes(size_bytes());
    }
    data_ = const_cast<void*>(owner_.get());
  } catch (const std::bad_alloc&) {
    Fail("cannot allocate ", size_bytes(), " bytes for a tensor of shape ", ShapeText(shape_));
  } catch (const Error& error) {
    Fail(ElementTypeName(element_type_), " ", ShapeText(shape_), " ", error.what());
  }
  allocated_ = true;
  size_class_ = size_class;
}

void Tensor::Remake(int32_t element_type, Dims shape) {
  if (element_type != element_type_ || !SameShape(shape, shape_)) {
    if (ElementSize(element_type) == 0) FailUnsupportedType(element_type);
    size_ = CheckedElementCount(shape);
    shape_.assign(shape.begin(), shape.end());
    element_type_ = element_type;
  }
  strides_.clear();
  device_ = Device::kCpu;
  writable_ = true;
  Allocate(element_type != kString && BufferPool::Current() != nullptr ? BufferPool::ClassOf(size_bytes())
                                                                       : 0);
}

void Tensor::Share(const Tensor& source, const TensorView& window) {
  data_ = window.data;
  if (!SameShape(shape_, window.shape())) shape_.assign(window.dims, window.dims + window.rank);
  strides_.clear();
  if (window.strides != nullptr && !IsDense(window.shape(), window.strides))
    strides_.assign(window.strides, window.strides + window.rank);
  size_ = window.size();
  element_type_ = window.element_type;
  device_ = source.device_;
  writable_ = source.writable_;
  allocated_ = source.allocated_;
  size_class_ = source.size_class_;
  owner_ = source.owner_;
}

void Tensor::Release() noexcept {
  if (BufferPool* pool = size_class_ != 0 && owner_.use_count() == 1 ? BufferPool::Current() : nullptr)
    pool->Give(size_class_, std::move(owner_));
  owner_ = nullptr;
  data_ = nullptr;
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

Tensor Tensor::CopyOf(const TensorView& view) {
  Tensor copy(view.element_type, Shape(view.dims, view.dims + view.rank));
  CopyView(view, copy.view());
  return copy;
}

Tensor Tensor::Clone() const { return CopyOf(HostView(*this)); }

Tensor Tensor::Reshaped(Shape shape) const {
  Tensor reshaped = is_dense() ? *this : Clone();
  reshaped.Describe(element_type_, std::move(shape));
  reshaped.RequireSize(size_);
  return reshaped;
}

void Tensor::Describe(int32_t element_type, Shape shape) {
  if (ElementSize(element_type) == 0) FailUnsupportedType(element_type);
  size_ = CheckedElementCount(shape);
  shape_ = std::move(shape);
  element_type_ = element_type;
}

TensorView HostView(const Tensor& tensor) {
  if (tensor.device() != Device::kCpu)
    Fail("the tensor is on ", DeviceName(tensor.device()), "; copy it to the host first");
  return tensor.view();
}

void Tensor::RequireDense(int32_t element_type) const {
  HostView(*this);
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
