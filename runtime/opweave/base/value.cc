#include "opweave/base/value.h"

#include <deque>
#include <mutex>

#include "opweave/base/error.h"
#include "opweave/base/fork_safety.h"
#include "opweave/memory/memory_budget.h"

namespace opweave::runtime {

/// Only ever grows, and a deque's elements never move.
struct Sequence::Storage {
  /// An entry takes room even if its elements are shared.
  void Add(Tensor tensor) {
    charges.emplace_back().Add(2 * sizeof(Tensor));
    tensors.push_back(std::move(tensor));
  }

  ForkSafeMutex mutex;
  std::deque<Tensor> tensors;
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
  return storage_->tensors[index];
}

std::vector<Tensor> Sequence::tensors() const {
  const std::lock_guard lock(storage_->mutex);
  return {storage_->tensors.begin(), storage_->tensors.begin() + static_cast<ptrdiff_t>(size_)};
}

Sequence Sequence::Appended(Tensor tensor) const {
  Sequence longer = *this;
  longer.Admit(tensor);
  ++longer.size_;
  // An empty sequence may be a constant of a model, which must not keep what one run appends.
  if (size_ > 0) {
    const std::lock_guard lock(storage_->mutex);
    if (storage_->tensors.size() == size_) {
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

void Sequence::Admit(const Tensor& tensor) {
  if (tensor.device() != Device::kCpu) device_ = tensor.device();
  if (element_type_ == kUndefinedType) element_type_ = tensor.element_type();
  if (tensor.element_type() != element_type_) {
    Fail("a sequence of ", ElementTypeName(element_type_), " cannot hold a tensor of ",
         ElementTypeName(tensor.element_type()));
  }
}

const char* Value::KindText() const {
  if (is_tensor()) return "a tensor";
  return is_sequence() ? "a sequence" : "an empty optional";
}

int32_t Value::element_type() const {
  if (is_tensor()) return tensor().element_type();
  return is_sequence() ? sequence().element_type() : kUndefinedType;
}

void Value::FailKind(const char* expected) const { Fail("expected ", expected, ", not ", KindText()); }

}  // namespace opweave::runtime
