#include "opweave/memory/pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>

namespace opweave::runtime {
namespace {

void Advise(std::span<std::byte> range, int advice) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  const size_t before = (0 - reinterpret_cast<uintptr_t>(range.data())) % page;
  if (range.size() > before) madvise(range.data() + before, (range.size() - before) / page * page, advice);
}

}  // namespace

void DiscardPages(std::span<std::byte> range) { Advise(range, MADV_DONTNEED); }

SmallPages::SmallPages(std::span<std::byte> range) : range_(range) { Advise(range_, MADV_NOHUGEPAGE); }

SmallPages::~SmallPages() {
  // MADV_COLLAPSE. Before Linux 6.1 it fails, and the system merges the pages in its own time.
  constexpr int kCollapse = 25;
  Advise(range_, MADV_HUGEPAGE);
  Advise(range_, kCollapse);
}

}  // namespace opweave::runtime
