#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace opweave::runtime {

/// An array that needs the heap only for more than `kFew` elements.
template <class T, size_t kFew>
class SmallArray {
 public:
  /// The elements are default-initialised.
  explicit SmallArray(size_t size) : many_(size > kFew ? size : 0), size_(size) {}

  std::span<T> span() { return {size_ > kFew ? many_.data() : few_, size_}; }
  std::span<const T> span() const { return {size_ > kFew ? many_.data() : few_, size_}; }

 private:
  T few_[kFew];
  std::vector<T> many_;
  size_t size_;
};

}  // namespace opweave::runtime
