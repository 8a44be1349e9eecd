#include "opweave/memory/pages.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <vector>

namespace opweave::runtime {
namespace {

void Advise(std::span<std::byte> range, int advice) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  const size_t before = (0 - reinterpret_cast<uintptr_t>(range.data())) % page;
  if (range.size() > before) madvise(range.data() + before, (range.size() - before) / page * page, advice);
}

}  // namespace

void DiscardPages(std::span<std::byte> range) { Advise(range, MADV_DONTNEED); }

void ClearLazily(std::span<std::byte> range) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  const size_t before = std::min((0 - reinterpret_cast<uintptr_t>(range.data())) % page, range.size());
  const std::span<std::byte> pages = range.subspan(before, (range.size() - before) / page * page);
  Advise(pages, MADV_NOHUGEPAGE);
  // Locked pages cannot be given back.
  const bool are_fresh = madvise(pages.data(), pages.size(), MADV_DONTNEED) == 0;
  std::ranges::fill(range.first(before), std::byte{0});
  std::ranges::fill(range.subspan(before + (are_fresh ? pages.size() : 0)), std::byte{0});
}

void DiscardFilePages(std::span<const std::byte> range) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  const size_t before = std::min((0 - reinterpret_cast<uintptr_t>(range.data())) % page, range.size());
  auto* const start = const_cast<std::byte*>(range.data()) + before;
  // An entry that cannot be read stays 0, and its page is kept.
  std::vector<uint64_t> entries((range.size() - before) / page);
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
