// A child process has only the thread that forked, so a lock that another thread held would stay held for
// ever.
#pragma once

#include <mutex>

namespace opweave::runtime {

/// While one lives, a fork on another thread waits. Put it around a lock or a slow static initialiser, and
/// never wait inside it for a thread that may be forking.
class ForkDelay {
 public:
  ForkDelay() { Begin(); }
  ~ForkDelay() { End(); }
  ForkDelay(const ForkDelay&) = delete;
  ForkDelay& operator=(const ForkDelay&) = delete;

 private:
  friend class ForkSafeMutex;

  static void Begin();
  static void End();
};

/// A mutex that is never held when the process forks.
class ForkSafeMutex {
 public:
  void lock() {
    ForkDelay::Begin();
    mutex_.lock();
  }
  void unlock() {
    mutex_.unlock();
    ForkDelay::End();
  }

 private:
  std::mutex mutex_;
};

}  // namespace opweave::runtime
