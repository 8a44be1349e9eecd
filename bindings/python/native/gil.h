// Scopes that release and take the GIL. Use these rather than nanobind's, which abort the process if a
// daemon thread wants the GIL while the interpreter shuts down.
#pragma once

#include <nanobind/nanobind.h>
#include <unistd.h>

#include <utility>

namespace opweave::python {

/// Before 3.14, Python ends such a thread by unwinding its stack, which C++ cannot survive. It sleeps
/// instead.
template <class Take>
auto TakeGilOrSleep(const Take& take) noexcept {
  try {
    return take();
  } catch (...) {
    while (true) pause();
  }
}

/// This thread's state, while it has released the GIL.
inline thread_local PyThreadState* released_thread_state = nullptr;

class GilReleased {
 public:
  GilReleased() : state_(PyEval_SaveThread()) { released_thread_state = state_; }
  GilReleased(const GilReleased&) = delete;
  ~GilReleased() {
    released_thread_state = nullptr;
    TakeGilOrSleep([this] { PyEval_RestoreThread(state_); });
  }

 private:
  PyThreadState* state_;
};

/// It restores the thread's own state if it can, because PyGILState_Ensure crashes once the interpreter is
/// gone.
class GilAcquired {
 public:
  GilAcquired() : own_(std::exchange(released_thread_state, nullptr)) {
    if (own_ != nullptr) {
      TakeGilOrSleep([this] { PyEval_RestoreThread(own_); });
    } else {
      lent_ = TakeGilOrSleep(PyGILState_Ensure);
    }
  }
  GilAcquired(const GilAcquired&) = delete;
  ~GilAcquired() {
    if (own_ != nullptr) {
      released_thread_state = PyEval_SaveThread();
    } else {
      PyGILState_Release(lent_);
    }
  }

 private:
  PyThreadState* own_;
  PyGILState_STATE lent_ = PyGILState_LOCKED;
};

}  // namespace opweave::python
