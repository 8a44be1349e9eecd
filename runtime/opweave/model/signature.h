#pragma once

#include <vector>

#include "opweave/base/value.h"

namespace opweave::runtime {

/// The types and shapes of some values, to notice when they change.
class Signature {
 public:
  /// A tensor's type, device and rank as one number.
  static int64_t KindOf(const Value& value) {
    if (!value.is_tensor()) return -1;
    const Tensor& tensor = value.tensor();
    return tensor.element_type() | static_cast<int64_t>(tensor.device()) << 8 |
           std::ssize(tensor.shape()) << 16;
  }

  /// Compares values with the signature, and replaces it by theirs.
  class Reader {
   public:
    explicit Reader(Signature& signature) : numbers_(signature.numbers_) {}

    void Read(const Value& value) {
      Next(KindOf(value));
      if (!value.is_tensor()) return;
      for (const int64_t length : value.tensor().shape()) Next(length);
    }

    /// Whether nothing has changed.
    bool Finish() const { return is_same_; }

   private:
    void Next(int64_t number) {
      if (position_ == numbers_.size() || numbers_[position_] != number) {
        numbers_.resize(position_);
        numbers_.push_back(number);
        is_same_ = false;
      }
      ++position_;
    }

    std::vector<int64_t>& numbers_;
    size_t position_ = 0;
    bool is_same_ = true;
  };

 private:
  std::vector<int64_t> numbers_;
};

}  // namespace opweave::runtime
