#pragma once

#include <cstddef>
#include <cstdint>

namespace opweave::runtime {

/// Uninitialised working memory, aligned to a cache line, for the length of a scope. Each thread keeps its
/// blocks for the next call, up to 8 MiB each, so a repeated call allocates nothing.
class ScratchBytes {
 public:
  explicit ScratchBytes(size_t bytes);
  ~ScratchBytes();
  ScratchBytes(const ScratchBytes&) = delete;
  ScratchBytes& operator=(const ScratchBytes&) = delete;

  std::byte* data() const { return data_; }

 private:
  std::byte* data_;
};

template <class T>
class Scratch {
 public:
  explicit Scratch(int64_t count) : bytes_(static_cast<size_t>(count) * sizeof(T)) {}

  T* data() const { return reinterpret_cast<T*>(bytes_.data()); }
  T& operator[](int64_t index) const { return data()[index]; }

 private:
  ScratchBytes bytes_;
};

}  // namespace opweave::runtime
