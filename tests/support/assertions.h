// Small helpers that handwritten tests share.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <stdexcept>
#include <string>

#include "opweave/base/executor.h"

namespace opweave::testing {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// The message of the std::invalid_argument that `action` throws.
template <class Action>
std::string ErrorOf(const Action& action) {
  try {
    action();
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
  return "nothing was thrown";
}

/// Whether the checks that take minutes are wanted.
inline bool Exhaustive() { return std::getenv("OPWEAVE_EXHAUSTIVE") != nullptr; }

/// Runs `body` in a child process, which exits with what it returns. A hung child dies of an alarm.
template <class Body>
pid_t Spawn(const Body& body) {
  const pid_t child = fork();
  if (child != 0) return child;
  alarm(120);
  try {
    _exit(body());
  } catch (...) {
    _exit(99);
  }
}

/// The child's exit status, or minus the signal that ended it.
inline int Await(pid_t child) {
  int status = 0;
  waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

/// Runs tasks in turn, and remembers how many the last job had.
class RecordingExecutor : public runtime::Executor {
 public:
  uint32_t concurrency() const override { return 2; }

  void Run(size_t count, runtime::Task task) override {
    tasks = count;
    for (size_t index = count; index-- > 0;) task(index);
  }

  size_t tasks = 0;
};

}  // namespace opweave::testing
