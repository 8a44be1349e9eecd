// The few per-architecture instructions that the thread pool needs.
#pragma once

#include <cstdint>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace opweave::platform {

// ReadFloatControl and WriteFloatControl move a thread's rounding and flush-to-zero modes.
// PauseProcessor tells the core that it is in a spin loop.
// PrefetchToWrite takes a cache line from another core in one exchange, where a read and a write take two.
#if defined(__x86_64__)
inline uint64_t ReadFloatControl() { return _mm_getcsr() & ~unsigned{_MM_EXCEPT_MASK}; }
inline void WriteFloatControl(uint64_t control) { _mm_setcsr(static_cast<unsigned>(control)); }
inline void PauseProcessor() { _mm_pause(); }
inline void PrefetchToWrite(const void* address) { asm volatile("prefetchw (%0)" : : "r"(address)); }
#elif defined(__aarch64__)
inline uint64_t ReadFloatControl() {
  uint64_t control = 0;
  asm volatile("mrs %0, fpcr" : "=r"(control));
  return control;
}
inline void WriteFloatControl(uint64_t control) { asm volatile("msr fpcr, %0" : : "r"(control)); }
inline void PauseProcessor() { asm volatile("yield"); }
inline void PrefetchToWrite(const void* address) { __builtin_prefetch(address, 1); }
#else
#error "opweave supports x86-64 and AArch64"
#endif

}  // namespace opweave::platform
