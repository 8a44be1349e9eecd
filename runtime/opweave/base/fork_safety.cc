#include "opweave/base/fork_safety.h"

#include <pthread.h>

#include <atomic>
#include <thread>

namespace opweave::runtime {
namespace {

std::atomic<int> delaying_threads = 0;
std::atomic<int> forking_threads = 0;
thread_local int own_delays = 0;

int OwnShare() { return own_delays > 0 ? 1 : 0; }

void BeforeFork() {
  ++forking_threads;
  while (delaying_threads > OwnShare()) std::this_thread::yield();
}

void AfterForkInParent() { --forking_threads; }

void AfterForkInChild() {
  forking_threads = 0;
  delaying_threads = OwnShare();
}

[[maybe_unused]] const int kForkHandlers = pthread_atfork(BeforeFork, AfterForkInParent, AfterForkInChild);

}  // namespace

void ForkDelay::Begin() {
  if (own_delays++ > 0) return;
  // Each side announces itself before it looks for the other, so one of them always gives way.
  for (++delaying_threads; forking_threads > 0; ++delaying_threads) {
    --delaying_threads;
    while (forking_threads > 0) std::this_thread::yield();
  }
}

void ForkDelay::End() {
  if (--own_delays == 0) --delaying_threads;
}

}  // namespace opweave::runtime
