// Preloaded into a process, it makes the processor look like one with AVX2 and no more. Peers that have no
// setting for that, or that ignore it in some kernels, can then be timed as they run on such a machine.
// Linux traps each CPUID instruction, and the handler here answers it.
#include <asm/prctl.h>
#include <cpuid.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstring>

namespace {

bool TrapCpuid(bool traps) { return syscall(SYS_arch_prctl, ARCH_SET_CPUID, traps ? 0 : 1) == 0; }

void HideFeatures(unsigned subleaf, unsigned& eax, unsigned& ebx, unsigned& ecx, unsigned& edx) {
  if (subleaf == 0) {
    ebx &= ~(bit_AVX512F | bit_AVX512DQ | bit_AVX512IFMA | bit_AVX512CD | bit_AVX512BW | bit_AVX512VL);
    ecx &= ~(bit_AVX512VBMI | bit_AVX512VBMI2 | bit_AVX512VNNI | bit_AVX512BITALG | bit_AVX512VPOPCNTDQ);
    // AVX-512's VP2INTERSECT and FP16, and the three of AMX.
    edx &= ~(1U << 8 | 0xFU << 22);
  } else if (subleaf == 1) {
    // AVX-VNNI, bfloat16, AVX10 and their kin.
    eax = edx = 0;
  }
}

void AnswerCpuid(int signal_number, siginfo_t* info, void* context) {
  greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  const auto* instruction =
      reinterpret_cast<const void*>(registers[REG_RIP]);  // NOLINT(performance-no-int-to-ptr)
  if (info->si_code != SI_KERNEL || std::memcmp(instruction, "\x0F\xA2", 2) != 0) {
    std::signal(signal_number, SIG_DFL);
    return;
  }
  const auto leaf = static_cast<unsigned>(registers[REG_RAX]);
  const auto subleaf = static_cast<unsigned>(registers[REG_RCX]);
  unsigned answer[4];
  TrapCpuid(false);
  __cpuid_count(leaf, subleaf, answer[0], answer[1], answer[2], answer[3]);
  TrapCpuid(true);
  if (leaf == 7) HideFeatures(subleaf, answer[0], answer[1], answer[2], answer[3]);
  registers[REG_RAX] = answer[0];
  registers[REG_RBX] = answer[1];
  registers[REG_RCX] = answer[2];
  registers[REG_RDX] = answer[3];
  registers[REG_RIP] += 2;
}

[[gnu::constructor]] void Start() {
  struct sigaction action = {};
  action.sa_sigaction = AnswerCpuid;
  action.sa_flags = SA_SIGINFO;
  if (sigaction(SIGSEGV, &action, nullptr) == 0 && TrapCpuid(true)) return;
  std::perror("opweave: cannot hide AVX-512, which takes a processor with the flag cpuid_fault");
  _exit(1);
}

}  // namespace
