#include "opweave/memory/pages.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <vector>

namespace opweave::runtime {
namespace {

size_t PageBytes() { return static_cast<size_t>(sysconf(_SC_PAGESIZE)); }

std::span<std::byte> WholePages(std::span<std::byte> range) {
  const size_t page = PageBytes();
  const size_t before = std::min((0 - reinterpret_cast<uintptr_t>(range.data())) % page, range.size());
  return range.subspan(before, (range.size() - before) / page * page);
}

/// Returns whether the system took the advice.
bool Advise(std::span<std::byte> range, int advice) {
  const std::span<std::byte> pages = WholePages(range);
  return pages.empty() || madvise(pages.data(), pages.size(), advice) == 0;
}

}  // namespace

void DiscardPages(std::span<std::byte> range) { Advise(range, MADV_DONTNEED); }

void ClearLazily(std::span<std::byte> range) {
  const std::span<std::byte> pages = WholePages(range);
  Advise(pages, MADV_NOHUGEPAGE);
  // Locked pages cannot be given back.
  const size_t fresh_bytes = Advise(pages, MADV_DONTNEED) ? pages.size() : 0;
  std::fill(range.data(), pages.data(), std::byte{0});
  std::fill(pages.data() + fresh_bytes, range.data() + range.size(), std::byte{0});
}

void DiscardFilePages(std::span<const std::byte> range) {
  const size_t page = PageBytes();
  const std::span<std::byte> pages = WholePages({const_cast<std::byte*>(range.data()), range.size()});
  std::byte* const start = pages.data();
  // An entry that cannot be read stays 0, and its page is kept.
  std::vector<uint64_t> entries(pages.size() / page);
  const int map = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
  if (map < 0) return;
  [[maybe_unused]] const ssize_t count =
      pread(map, entries.data(), entries.size() * sizeof(uint64_t),
            static_cast<off_t>(reinterpret_cast<uintptr_t>(start) / page * sizeof(uint64_t)));
  close(map);
  const auto is_of_file = [](uint64_t entry) { return (entry >> 61 & 1) != 0; };
  for (auto end = entries.begin(); end != entries.end();) {
    const auto first = std::find_if(end, entries.end(), is_of_file);
    end = std::find_if_not(first, entries.end(), is_of_file);
    DiscardPages({start + (first - entries.begin()) * page, (end - first) * page});
  }
}

SmallPages::SmallPages(std::span<std::byte> range) : range_(range) { Advise(range_, MADV_NOHUGEPAGE); }

SmallPages::~SmallPages() {
  // MADV_COLLAPSE. Before Linux 6.1 it fails, and the system merges the pages in its own time.
  constexpr int kCollapse = 25;
  Advise(range_, MADV_HUGEPAGE);
  Advise(range_, kCollapse);
}

}  // namespace opweave::runtime
