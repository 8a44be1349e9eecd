// Controls which pages take up memory. Only the whole pages of a range are affected.
#pragma once

#include <cstddef>
#include <span>

namespace opweave::runtime {

/// Gives the memory to the system at once. The contents are lost, unless they are a mapped file's.
void DiscardPages(std::span<std::byte> range);

/// Zeroes a range of the heap, whose pages then take up memory only once they are written.
void ClearLazily(std::span<std::byte> range);

/// Discards only the pages that are still those of a mapped file. They come back when they are read.
void DiscardFilePages(std::span<const std::byte> range);

/// While it lives, a write to an untouched range brings in one small page, and not a huge one.
class SmallPages {
 public:
  explicit SmallPages(std::span<std::byte> range);
  ~SmallPages();
  SmallPages(const SmallPages&) = delete;
  SmallPages& operator=(const SmallPages&) = delete;

 private:
  std::span<std::byte> range_;
};

}  // namespace opweave::runtime
