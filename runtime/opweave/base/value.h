// What flows along the edges of a graph.
#pragma once

#include <memory>
#include <utility>
#include <variant>
#include <vector>

#include "opweave/base/tensor.h"

namespace opweave::runtime {

/// An immutable list of tensors of one element type. Cheap to copy.
class Sequence {
 public:
  /// With kUndefinedType, the first tensor decides the type. Throws if the tensors' types differ.
  explicit Sequence(std::vector<Tensor> tensors = {}, int32_t element_type = kUndefinedType);

  int32_t element_type() const { return element_type_; }
  /// The CPU, unless a tensor that was put in lies elsewhere.
  Device device() const { return device_; }
  size_t size() const { return size_; }
  const Tensor& operator[](size_t index) const;
  std::vector<Tensor> tensors() const;

  /// Takes constant time when a loop grows a sequence, because the two then share their storage.
  Sequence Appended(Tensor tensor) const;
  /// Shares the storage too. The sequence must not be empty.
  Sequence WithoutLast() const;
  /// If nothing shares the storage, these take time in proportion to the distance from the last such change.
  Sequence Inserted(size_t position, Tensor tensor) &&;
  Sequence Erased(size_t position) &&;

 private:
  struct Storage;

  void Admit(const Tensor& tensor);
  /// Makes the storage this sequence's alone, with its gap at `position`.
  void OpenAt(size_t position);

  std::shared_ptr<Storage> storage_;  ///< This sequence is its first `size_` tensors.
  size_t size_;
  int32_t element_type_;
  Device device_ = Device::kCpu;
};

/// Distinct keys, of int64 or strings, and a value for each. Both are dense and on the CPU. With values of
/// shape [count, keys] it is a sequence of maps that have the same keys.
struct Map {
  bool is_sequence() const { return values.shape().size() == 2; }

  Tensor keys;
  Tensor values;
};

/// A tensor, a sequence, a map or nothing. An ONNX optional is its content, or nothing.
class Value {
 public:
  Value() = default;
  Value(Tensor tensor) {
    if (tensor.element_type() != kUndefinedType) content_ = std::move(tensor);
  }
  Value(Sequence sequence) : content_(std::move(sequence)) {}
  /// Throws unless the keys and the values fit each other.
  Value(Map map);

  bool is_nothing() const { return content_.index() == 0; }
  bool is_tensor() const { return content_.index() == 1; }
  bool is_sequence() const { return content_.index() == 2; }
  /// True for a sequence of maps too, of which is_sequence is false.
  bool is_map() const { return content_.index() == 3; }

  /// Such as "a tensor" or "an empty optional".
  const char* KindText() const;

  /// These throw for a value of another kind.
  const Tensor& tensor() const {
    if (!is_tensor()) FailKind("a tensor");
    return *std::get_if<Tensor>(&content_);
  }
  const Sequence& sequence() const {
    if (!is_sequence()) FailKind("a sequence");
    return *std::get_if<Sequence>(&content_);
  }

  const Map& map() const;

  Sequence TakeSequence() && {
    if (!is_sequence()) FailKind("a sequence");
    return std::move(*std::get_if<Sequence>(&content_));
  }

  /// The type of the tensor, of the sequence's tensors or of the map's values.
  int32_t element_type() const;

  /// Makes this a tensor, for the caller to remake or to share another's memory.
  Tensor& AsNewTensor() { return is_tensor() ? *std::get_if<Tensor>(&content_) : content_.emplace<Tensor>(); }

  /// See Tensor::Release.
  void Release() noexcept {
    if (is_tensor()) return std::get_if<Tensor>(&content_)->Release();
    content_ = std::monostate();
  }

 private:
  [[noreturn]] void FailKind(const char* expected) const;

  std::variant<std::monostate, Tensor, Sequence, std::shared_ptr<const Map>> content_;
};

}  // namespace opweave::runtime
