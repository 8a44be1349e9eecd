// Bounds the memory that one load or one run of a model takes.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <utility>

namespace opweave::runtime {

/// While it lives, the tensors that this thread allocates count against its limit until they are freed.
class MemoryBudget {
 public:
  /// Bytes that count until this is destroyed, which may be on any thread and after the budget's end.
  class Charge {
   public:
    Charge() = default;
    Charge(Charge&& other) noexcept : held_(std::move(other.held_)), bytes_(other.bytes_) {}
    Charge& operator=(Charge&&) = delete;
    ~Charge();

    /// Throws Error if the current budget, if there is one, has no room.
    void Add(uint64_t bytes);

   private:
    std::shared_ptr<std::atomic<uint64_t>> held_;
    uint64_t bytes_ = 0;
  };

  /// While it lives, the current budget has at most this much room.
  class Narrowed {
   public:
    explicit Narrowed(uint64_t room);
    ~Narrowed();
    Narrowed(const Narrowed&) = delete;
    Narrowed& operator=(const Narrowed&) = delete;

   private:
    uint64_t limit_ = 0;
  };

  explicit MemoryBudget(uint64_t limit);
  ~MemoryBudget();
  MemoryBudget(const MemoryBudget&) = delete;
  MemoryBudget& operator=(const MemoryBudget&) = delete;

  /// What this thread may still allocate.
  static uint64_t Room();

 private:
  uint64_t limit_;
  MemoryBudget* outer_;
  std::shared_ptr<std::atomic<uint64_t>> held_;  ///< Null until the first charge.
};

}  // namespace opweave::runtime
