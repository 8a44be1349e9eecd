// Runs kernels on another library's OpenMP threads. A pool of our own would spin against them.
#pragma once

#include <dlfcn.h>

#include <atomic>
#include <map>
#include <string>

#include "opweave/base/borrowed_threads.h"
#include "opweave/base/small_array.h"
#include "opweave/dispatch/kernel_context.h"

namespace opweave::python {

class OpenMpThreads {
 public:
  /// Takes the runtime that a loaded library links. If it links none, our own pool serves.
  explicit OpenMpThreads(const std::string& library) {
    void* const handle = dlopen(library.c_str(), RTLD_NOW | RTLD_NOLOAD);
    if (handle == nullptr) return;
    runtime_ = {reinterpret_cast<decltype(Runtime::parallel)>(dlsym(handle, "GOMP_parallel")),
                reinterpret_cast<int (*)()>(dlsym(handle, "omp_get_thread_num"))};
  }

  const runtime::KernelContext& ContextFor(uint32_t threads) {
    if (const auto found = contexts_.find(threads); found != contexts_.end()) return found->second;
    runtime::KernelOptions options{.threads = threads};
    if (runtime_.parallel != nullptr) options.executor = std::make_shared<Team>(runtime_, threads);
    return contexts_.emplace(threads, options).first->second;
  }

 private:
  /// GNU's entry point, which LLVM's and Intel's runtimes have too.
  struct Runtime {
    void (*parallel)(void (*body)(void*), void* context, unsigned threads, unsigned flags);
    int (*thread_number)();
  };

  class Team final : public runtime::BorrowedThreads {
   public:
    Team(Runtime runtime, uint32_t threads) : runtime_(runtime), threads_(threads) {}

    uint32_t concurrency() const override { return threads_; }

   private:
    /// Each thread starts on the share that PyTorch's own loops would give it, and then helps the others. It
    /// always asks for the whole team, because GNU's runtime ends the threads that a region leaves out.
    void Distribute(size_t count, runtime::Task task) override {
      struct alignas(64) Share {
        std::atomic<size_t> taken = 0;
      };
      runtime::SmallArray<Share, 16> shares(threads_);
      auto work = [&] {
        const size_t member = runtime_.thread_number();
        for (size_t turn = 0; turn < threads_; ++turn) {
          const size_t owner = (member + turn) % threads_;
          const size_t begin = count * owner / threads_;
          const size_t size = count * (owner + 1) / threads_ - begin;
          std::atomic<size_t>& taken = shares.span()[owner].taken;
          for (size_t next = 0; taken.load() < size && (next = taken++) < size;) task(begin + next);
        }
      };
      runtime_.parallel([](void* context) { (*static_cast<decltype(work)*>(context))(); }, &work, threads_,
                        0);
    }

    Runtime runtime_;
    uint32_t threads_;
  };

  Runtime runtime_{};
  std::map<uint32_t, runtime::KernelContext> contexts_;
};

}  // namespace opweave::python
