#pragma once

#include <array>
#include <atomic>
#include <exception>
#include <memory>

namespace opweave::runtime {

/// Keeps the working state of finished runs for later ones. It takes no lock, which a fork could leave held.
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
    for (auto place = places_.begin(); item == nullptr && place != places_.end(); ++place) {
      if (place->load(std::memory_order_relaxed) != nullptr) item = place->exchange(nullptr);
    }
    return {item != nullptr ? item : new T(arguments...), {this, std::uncaught_exceptions()}};
  }

 private:
  std::array<std::atomic<T*>, 32> places_{};
};

}  // namespace opweave::runtime
