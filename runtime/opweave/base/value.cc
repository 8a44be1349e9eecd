#include "opweave/base/value.h"

#include <deque>
#include <mutex>

#include "opweave/base/error.h"
#include "opweave/base/fork_safety.h"
#include "opweave/memory/memory_budget.h"

namespace opweave::runtime {

/// A gap buffer: inserting or erasing at the gap is cheap. While it is shared it only grows at its end, and a
/// deque's elements never move.
struct Sequence::Storage {
  size_t size() const { return before_gap.size() + after_gap.size(); }
  const Tensor& operator[](size_t index) const {
    return index < before_gap.size() ? before_gap[index] : after_gap[index - before_gap.size()];
  }
  /// An entry takes room even if its elements are shared.
  void ChargeForOneMore() {
    if (charges.size() == size()) charges.emplace_back().Add(2 * sizeof(Tensor));
  }
  void Add(Tensor tensor) {
    ChargeForOneMore();
    after_gap.push_back(std::move(tensor));
  }

  ForkSafeMutex mutex;
  std::deque<Tensor> before_gap;
  std::deque<Tensor> after_gap;
  std::vector<MemoryBudget::Charge> charges;
};

Sequence::Sequence(std::vector<Tensor> tensors, int32_t element_type)
    : storage_(std::make_shared<Storage>()), size_(tensors.size()), element_type_(element_type) {
  for (Tensor& tensor : tensors) {
    Admit(tensor);
    storage_->Add(std::move(tensor));
  }
}

const Tensor& Sequence::operator[](size_t index) const {
  const std::lock_guard lock(storage_->mutex);
  return (*storage_)[index];
}

std::vector<Tensor> Sequence::tensors() const {
  const std::lock_guard lock(storage_->mutex);
  std::vector<Tensor> all(size_);
  for (size_t index = 0; index < size_; ++index) all[index] = (*storage_)[index];
  return all;
}

Sequence Sequence::Appended(Tensor tensor) const {
  Sequence longer = *this;
  longer.Admit(tensor);
  ++longer.size_;
  // An empty sequence may be a constant of a model, which must not keep what one run appends.
  if (size_ > 0) {
    const std::lock_guard lock(storage_->mutex);
    if (storage_->size() == size_) {
      storage_->Add(std::move(tensor));
      return longer;
    }
  }
  std::vector<Tensor> all = tensors();
  all.push_back(std::move(tensor));
  return Sequence(std::move(all));
}

Sequence Sequence::WithoutLast() const {
  Sequence shorter = *this;
  --shorter.size_;
  return shorter;
}

Sequence Sequence::Inserted(size_t position, Tensor tensor) && {
  if (position == size_ && storage_.use_count() > 1) return Appended(std::move(tensor));
  Admit(tensor);
  OpenAt(position);
  storage_->ChargeForOneMore();
  storage_->before_gap.push_back(std::move(tensor));
  ++size_;
  return std::move(*this);
}

Sequence Sequence::Erased(size_t position) && {
  if (position + 1 == size_ && storage_.use_count() > 1) return WithoutLast();
  OpenAt(position);
  storage_->after_gap.pop_front();
  --size_;
  return std::move(*this);
}

void Sequence::OpenAt(size_t position) {
  if (storage_.use_count() > 1) storage_ = Sequence(tensors()).storage_;
  std::deque<Tensor>& before = storage_->before_gap;
  std::deque<Tensor>& after = storage_->after_gap;
  while (storage_->size() > size_) (after.empty() ? before : after).pop_back();
  for (; before.size() > position; before.pop_back()) after.push_front(std::move(before.back()));
  for (; before.size() < position; after.pop_front()) before.push_back(std::move(after.front()));
}

void Sequence::Admit(const Tensor& tensor) {
  if (tensor.device() != Device::kCpu) device_ = tensor.device();
  if (element_type_ == kUndefinedType) element_type_ = tensor.element_type();
  if (tensor.element_type() != element_type_) {
    Fail("a sequence of ", ElementTypeName(element_type_), " cannot hold a tensor of ",
         ElementTypeName(tensor.element_type()));
  }
}

Value::Value(Map map) {
  const Shape& keys = map.keys.shape();
  const Shape& values = map.values.shape();
  if (map.keys.element_type() != kInt64 && map.keys.element_type() != kString)
    Fail("the keys of a map must be int64 or strings, not ", ElementTypeName(map.keys.element_type()));
  if (keys.size() != 1 || values.empty() || values.size() > 2 || values.back() != keys[0])
    Fail("a map needs one value for each key, but has keys ", ShapeText(keys), " and values ",
         ShapeText(values));
  for (Tensor* part : {&map.keys, &map.values}) {
    if (HostView(*part).strides != nullptr) *part = part->Clone();
  }
  content_ = std::make_shared<const Map>(std::move(map));
}

const Map& Value::map() const {
  if (!is_map()) FailKind("a map");
  return **std::get_if<std::shared_ptr<const Map>>(&content_);
}

const char* Value::KindText() const {
  if (is_map()) return map().is_sequence() ? "a sequence of maps" : "a map";
  if (is_tensor()) return "a tensor";
  return is_sequence() ? "a sequence" : "an empty optional";
}

int32_t Value::element_type() const {
  if (is_tensor()) return tensor().element_type();
  if (is_map()) return map().values.element_type();
  return is_sequence() ? sequence().element_type() : kUndefinedType;
}

void Value::FailKind(const char* expected) const { Fail("expected ", expected, ", not ", KindText()); }

}  // namespace opweave::runtime
