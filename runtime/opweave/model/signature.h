#pragma once

#include <vector>

#include "opweave/base/value.h"

namespace opweave::runtime {

/// The types and shapes of some values, to notice when they change.
class Signature {
 public:
  /// Compares values with the signature, and replaces it by theirs.
  class Reader {
   public:
    explicit Reader(Signature& signature) : numbers_(signature.numbers_) {}

    void Read(const Value& value) {
      if (!value.is_tensor()) return Next(-1);
      const Tensor& tensor = value.tensor();
      Next(tensor.element_type() | static_cast<int64_t>(tensor.device()) << 8 |
           std::ssize(tensor.shape()) << 16);
      for (const int64_t length : tensor.shape()) Next(length);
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
