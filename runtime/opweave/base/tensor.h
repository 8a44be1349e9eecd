#pragma once

#include <algorithm>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <span>
#include <utility>

#include "opweave/base/tensor_view.h"

namespace opweave::runtime {

/// An n-dimensional array that owns or borrows its memory. Copies share that memory; Clone() does not.
/// String elements are std::string objects.
class Tensor {
 public:
  /// No tensor: its element type is kUndefinedType.
  Tensor() = default;

  /// Allocates a dense tensor. Numbers are left uninitialised, and strings are empty.
  Tensor(int32_t element_type, Shape shape);

  /// Copies row-major values from any sized range.
  template <class T, class Range = std::initializer_list<T>>
  static Tensor From(Shape shape, const Range& values) {
    Tensor tensor(kElementTypeOf<T>, std::move(shape));
    tensor.RequireSize(std::size(values));
    std::copy(std::begin(values), std::end(values), tensor.mutable_values<T>().begin());
    return tensor;
  }

  /// Wraps memory that outlives the tensor, or that `owner` keeps alive. `strides` count elements and
  /// default to dense row-major.
  static Tensor Borrow(int32_t element_type, Shape shape, void* data, Shape strides = {},
                       std::shared_ptr<const void> owner = nullptr);

  /// The same for read-only memory, which is refused as an output.
  static Tensor Borrow(int32_t element_type, Shape shape, const void* data, Shape strides = {},
                       std::shared_ptr<const void> owner = nullptr);

  /// The same tensor, known to lie in a device's memory. Use it on borrowed memory.
  Tensor On(Device device) const;

  Device device() const { return device_; }
  int32_t element_type() const { return element_type_; }
  const Shape& shape() const { return shape_; }
  int64_t size() const { return size_; }
  size_t size_bytes() const { return static_cast<size_t>(size_) * ElementSize(element_type_); }
  bool is_dense() const { return strides_.empty(); }
  bool is_writable() const { return writable_; }
  const void* data() const { return data_; }

  /// Whether this tensor allocated its memory and no copy of it exists.
  bool is_sole_owner() const { return allocated_ && owner_.use_count() == 1; }

  /// Whether a result of this type and shape may be written over the tensor, if its holder is done with it.
  bool CanBecome(int32_t element_type, Dims shape) const {
    return element_type == element_type_ && element_type != kString && is_dense() && is_sole_owner() &&
           SameShape(shape, shape_);
  }

  /// The elements in row-major order. Throws unless the tensor is dense, on the CPU and holds T.
  template <class T>
  std::span<const T> values() const {
    RequireDense(kElementTypeOf<T>);
    return {static_cast<const T*>(data_), static_cast<size_t>(size_)};
  }

  template <class T>
  std::span<T> mutable_values() {
    RequireDense(kElementTypeOf<T>);
    return {static_cast<T*>(mutable_data()), static_cast<size_t>(size_)};
  }

  /// Throws if the tensor is read-only.
  void* mutable_data();

  TensorView view() const {
    return {data_,
            shape_.data(),
            is_dense() ? nullptr : strides_.data(),
            static_cast<uint32_t>(shape_.size()),
            element_type_,
            device_};
  }

  /// A dense copy, in memory of its own, of a tensor on the CPU.
  Tensor Clone() const;
  static Tensor CopyOf(const TensorView& view);

  /// The same elements under another shape. A dense tensor shares its memory.
  Tensor Reshaped(Shape shape) const;

  // A model's values are tensors that are used again in each run. These three keep the storage of the shape,
  // and so allocate nothing once it is large enough.

  /// Becomes a dense tensor with uninitialised memory from the thread's BufferPool, if there is one.
  void Remake(int32_t element_type, Dims shape);

  /// Becomes a window onto the memory of another tensor.
  void Share(const Tensor& source, const TensorView& window);

  /// Gives the memory up, to the thread's pool if nothing else refers to it. The elements must not be read.
  void Release() noexcept;

 private:
  void Describe(int32_t element_type, Shape shape);
  void Allocate(uint16_t size_class);
  void RequireDense(int32_t element_type) const;
  void RequireSize(size_t count) const;

  void* data_ = nullptr;
  Shape shape_;
  Shape strides_;
  int64_t size_ = 0;
  int32_t element_type_ = kUndefinedType;
  Device device_ = Device::kCpu;
  bool writable_ = true;
  bool allocated_ = false;
  uint16_t size_class_ = 0;  ///< 0 unless a pool made the memory.
  std::shared_ptr<const void> owner_;
};

/// Throws unless the tensor is on the CPU.
TensorView HostView(const Tensor& tensor);

/// Whether two tensors have the same type, shape and bits.
bool IdenticalTensors(const Tensor& a, const Tensor& b);

}  // namespace opweave::runtime
