// Ends long work early, when the caller asks for it or a deadline has passed.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <optional>
#include <stdexcept>
#include <stop_token>
#include <thread>

namespace opweave {

/// The work was stopped. This is no Error, because nothing need be wrong with the model or its inputs.
class Cancelled : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace runtime {

struct StopConditions {
  std::stop_token token = {};
  std::optional<std::chrono::steady_clock::time_point> deadline = {};
  /// Called on the caller's thread about ten times a second. It stops the work by throwing.
  std::function<void()> poll = {};
};

/// While it lives, Check applies its conditions on this thread, and on the workers that help this thread.
class Interruption {
 public:
  /// `conditions` must outlive it.
  explicit Interruption(const StopConditions& conditions);
  ~Interruption();
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;

  /// Throws Cancelled, or what `poll` throws, if the work should end.
  static void Check();

  /// An executor passes the caller's interruption on to its workers. Null if nothing can stop the work.
  static Interruption* Current();
  static void SetCurrent(Interruption* interruption);

 private:
  void CheckConditions();

  const StopConditions& conditions_;
  Interruption* outer_;
  std::thread::id caller_ = std::this_thread::get_id();
  std::chrono::steady_clock::time_point next_poll_;
  std::atomic<bool> poll_has_thrown_ = false;
};

}  // namespace runtime
}  // namespace opweave
