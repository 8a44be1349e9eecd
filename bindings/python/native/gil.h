// Scopes that release and take Python's lock. Use these rather than nanobind's, which abort the process if a
// daemon thread wants the lock while the interpreter shuts down.
#pragma once

#include <nanobind/nanobind.h>
#include <unistd.h>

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

class GilReleased {
 public:
  GilReleased() : state_(PyEval_SaveThread()) {}
  GilReleased(const GilReleased&) = delete;
  ~GilReleased() {
    TakeGilOrSleep([this] { PyEval_RestoreThread(state_); });
  }

 private:
  PyThreadState* state_;
};

class GilAcquired {
 public:
  GilAcquired() : state_(TakeGilOrSleep(Ensure)) {}
  GilAcquired(const GilAcquired&) = delete;
  ~GilAcquired() { PyGILState_Release(state_); }

 private:
  /// Once the interpreter is gone, PyGILState_Ensure would crash.
  static PyGILState_STATE Ensure() {
    while (Py_IsInitialized() == 0) pause();
    return PyGILState_Ensure();
  }

  PyGILState_STATE state_;
};

}  // namespace opweave::python
