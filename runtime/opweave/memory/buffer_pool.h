#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace opweave::runtime {

/// Keeps the buffers that a model's values have given up, for later values and later runs. Sizes are rounded
/// to four classes per doubling, and a buffer serves only its own class, so a second run at the same shapes
/// finds every buffer that it needs. For one thread at a time.
class BufferPool {
 public:
  /// Makes a pool the one that Tensor::Remake and Tensor::Release use on this thread, for one run.
  class Scope {
   public:
    explicit Scope(BufferPool& pool);
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    BufferPool* outer_;
  };

  BufferPool() = default;
  ~BufferPool();
  BufferPool(const BufferPool&) = delete;
  BufferPool& operator=(const BufferPool&) = delete;

  /// Null outside a scope.
  static BufferPool* Current();

  /// The size class that holds this many bytes; never 0.
  static uint16_t ClassOf(size_t bytes);

  /// The buffer that was given up last, and so is likeliest to be in the cache, or else a new one.
  std::shared_ptr<const void> Take(uint16_t size_class);
  void Give(uint16_t size_class, std::shared_ptr<const void> buffer) noexcept;

  /// The total size of the buffers that wait to be taken.
  uint64_t idle_bytes() const { return idle_bytes_; }
  void FreeIdleBuffers();

 private:
  /// The free list of one size class.
  struct Shelf {
    std::vector<std::shared_ptr<const void>> buffers;
    size_t untouched = 0;  ///< The buffers at the bottom, which no recent run has needed.
  };

  void EndRun();
  void FreeUntouched();

  std::vector<Shelf> shelves_;
  uint64_t idle_bytes_ = 0;
  uint32_t runs_ = 0;
};

}  // namespace opweave::runtime
