#include "opweave/base/interruption.h"

#include <ctime>

namespace opweave::runtime {
namespace {

constexpr auto kPollInterval = std::chrono::milliseconds(100);

thread_local Interruption* current_interruption = nullptr;

/// The steady clock as of the system's last tick, a few milliseconds ago. It is cheap enough for every node.
std::chrono::steady_clock::time_point CoarseNow() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return std::chrono::steady_clock::time_point(std::chrono::seconds(now.tv_sec) +
                                               std::chrono::nanoseconds(now.tv_nsec));
}

}  // namespace

Interruption::Interruption(const StopConditions& conditions)
    : conditions_(conditions), outer_(current_interruption), next_poll_(CoarseNow() + kPollInterval) {
  if (conditions.token.stop_possible() || conditions.deadline || conditions.poll) current_interruption = this;
}

Interruption::~Interruption() { current_interruption = outer_; }

Interruption* Interruption::Current() { return current_interruption; }

void Interruption::SetCurrent(Interruption* interruption) { current_interruption = interruption; }

void Interruption::Check() {
  if (current_interruption != nullptr) current_interruption->CheckConditions();
}

void Interruption::CheckConditions() {
  if (conditions_.token.stop_requested() || poll_has_thrown_.load(std::memory_order_relaxed))
    throw Cancelled("cancelled by the caller");
  const auto now = CoarseNow();
  if (conditions_.deadline && now >= *conditions_.deadline) throw Cancelled("cancelled at the deadline");
  if (!conditions_.poll || std::this_thread::get_id() != caller_ || now < next_poll_) return;
  next_poll_ = now + kPollInterval;
  try {
    conditions_.poll();
  } catch (...) {
    poll_has_thrown_.store(true, std::memory_order_relaxed);
    throw;
  }
}

}  // namespace opweave::runtime
