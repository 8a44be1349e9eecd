// Bounds the memory that one load or one run of a model takes.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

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
    uint64_t withheld_ = 0;
  };

  /// While it lives, this thread shares the budget of a thread that it helps. That may be null.
  class Joined {
   public:
    explicit Joined(MemoryBudget* budget);
    ~Joined();
    Joined(const Joined&) = delete;
    Joined& operator=(const Joined&) = delete;

   private:
    MemoryBudget* own_;
  };

  /// The elements of a tensor of strings.
  struct Strings {
    Charge charge;
    std::vector<std::string> items;
  };

  /// `kept` bytes of earlier runs count from the start.
  explicit MemoryBudget(uint64_t limit, uint64_t kept = 0);
  ~MemoryBudget();
  MemoryBudget(const MemoryBudget&) = delete;
  MemoryBudget& operator=(const MemoryBudget&) = delete;

  static MemoryBudget* Current();

  /// What this thread may still allocate.
  static uint64_t Room();

  /// What the charges add up to.
  static uint64_t Charged();

  /// Says that some of the kept bytes have been freed.
  static void ReleaseKept(uint64_t bytes);

  // Text is counted in two steps. A node reserves what it copies, so that it fails before it has taken too
  // much. Once it is done, SettleText charges each tensor that it made for the text that it really holds.
  static std::shared_ptr<Strings> NewStrings(size_t count);
  friend void ReserveText(uint64_t bytes);
  static void SettleText();

 private:
  /// It frees the idle buffers of this thread's pool before it gives up.
  void RequireRoom(uint64_t bytes) const;

  uint64_t limit_;
  std::atomic<uint64_t> kept_;
  uint64_t withheld_ = 0;
  MemoryBudget* outer_;
  std::atomic<uint64_t> reserved_text_ = 0;
  /// `held_`, for reading without the lock.
  std::atomic<const std::atomic<uint64_t>*> held_bytes_ = nullptr;
  std::mutex mutex_;                             ///< For the two below.
  std::shared_ptr<std::atomic<uint64_t>> held_;  ///< The sum of the charges; null until the first.
  std::vector<std::weak_ptr<Strings>> unsettled_;
};

}  // namespace opweave::runtime
