#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <exception>
#include <memory>

namespace opweave::runtime {

/// An object pool. It keeps the working state of finished runs for later ones, and drops what a burst of
/// concurrent runs has left once it goes unused. It takes no lock, which a fork could leave held.
template <class T>
class Spares {
 public:
  /// Hands the state back, unless an exception has left it half changed.
  struct Return {
    void operator()(T* item) const {
      if (std::uncaught_exceptions() == exceptions) {
        for (std::atomic<T*>& place : spares->places_) {
          if (T* empty = nullptr; place.compare_exchange_strong(empty, item)) return;
        }
      }
      delete item;
    }

    Spares* spares;
    int exceptions;
  };

  using Lease = std::unique_ptr<T, Return>;

  Spares() = default;
  Spares(const Spares&) = delete;
  Spares& operator=(const Spares&) = delete;
  ~Spares() {
    for (std::atomic<T*>& place : places_) delete place.load();
  }

  /// `arguments` make a new one if there is no spare.
  template <class... Arguments>
  Lease Take(const Arguments&... arguments) {
    T* item = nullptr;
    size_t searched = 0;
    for (; item == nullptr && searched < places_.size(); ++searched) {
      if (places_[searched].load(std::memory_order_relaxed) != nullptr)
        item = places_[searched].exchange(nullptr);
    }
    DropUnused(searched);
    return {item != nullptr ? item : new T(arguments...), {this, std::uncaught_exceptions()}};
  }

 private:
  static constexpr uint32_t kTakesRemembered = 64;

  /// Spares are taken from the front, so those past the longest recent search were not needed. The counts are
  /// loose under contention, which at worst costs a spare.
  void DropUnused(size_t searched) {
    constexpr auto kRelaxed = std::memory_order_relaxed;
    const size_t longest = std::max(searched, longest_search_.load(kRelaxed));
    const uint32_t takes = (takes_.load(kRelaxed) + 1) % kTakesRemembered;
    takes_.store(takes, kRelaxed);
    longest_search_.store(takes == 0 ? 0 : longest, kRelaxed);
    for (size_t place = longest; takes == 0 && place < places_.size(); ++place) {
      if (places_[place].load(kRelaxed) != nullptr) delete places_[place].exchange(nullptr);
    }
  }

  std::array<std::atomic<T*>, 32> places_{};
  std::atomic<size_t> longest_search_ = 0;
  std::atomic<uint32_t> takes_ = 0;
};

}  // namespace opweave::runtime
