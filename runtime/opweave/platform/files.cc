#include "opweave/platform/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "opweave/base/error.h"

namespace opweave::platform {

// O_NONBLOCK keeps a named pipe from hanging the open; it means nothing for a regular file.
File::File(std::filesystem::path path, int flags)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), flags | O_CLOEXEC | O_NONBLOCK, 0666)) {
  if (descriptor_ < 0) FailTo("open");
  struct stat status {};
  if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
    close(descriptor_);
    Fail(path_.string(), " is not a regular file");
  }
  size_ = status.st_size;
}

File::~File() { close(descriptor_); }

void File::FailTo(const char* action) const {
  Fail("cannot ", action, " ", path_.string(), ": ", std::generic_category().message(errno));
}

void File::ReadAt(uint64_t offset, std::span<std::byte> target) const {
  while (!target.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(pread(descriptor_, target.data(), target.size(), offset));
    if (count < 0) FailTo("read");
    if (count == 0) Fail(path_.string(), " ends too early");
    target = target.subspan(count);
    offset += count;
  }
}

std::shared_ptr<void> File::Map(uint64_t offset, size_t bytes) const {
  const size_t before = offset % sysconf(_SC_PAGESIZE);
  void* pages = mmap(nullptr, before + bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE,
                     descriptor_, static_cast<off_t>(offset - before));
  if (pages == MAP_FAILED) FailTo("map");  // NOLINT(performance-no-int-to-ptr): the macro's own cast.
  return {static_cast<std::byte*>(pages) + before, [=](void* /*data*/) { munmap(pages, before + bytes); }};
}

std::string ReadFile(const std::filesystem::path& path) {
  const File file(path, O_RDONLY);
  std::string text(file.size(), '\0');
  file.ReadAt(0, std::as_writable_bytes(std::span(text)));
  return text;
}

void ReplaceFile(const std::filesystem::path& path, std::string_view text) {
  const std::filesystem::path temporary = std::filesystem::path(path) += ".new";
  const File file(temporary, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW);
  try {
    while (!text.empty()) {
      const ssize_t count = TEMP_FAILURE_RETRY(write(file.descriptor(), text.data(), text.size()));
      if (count < 0) file.FailTo("write");
      text.remove_prefix(count);
    }
    if (fsync(file.descriptor()) != 0) file.FailTo("write");
    if (rename(temporary.c_str(), path.c_str()) != 0) file.FailTo("rename");
  } catch (const Error&) {
    unlink(temporary.c_str());
    throw;
  }
}

FileLock::FileLock(const std::filesystem::path& path) : file_(path, O_RDWR | O_CREAT) {
  if (TEMP_FAILURE_RETRY(flock(file_.descriptor(), LOCK_EX)) != 0) file_.FailTo("lock");
}

// Closing is not enough if a child was forked meanwhile and shares the descriptor.
FileLock::~FileLock() { flock(file_.descriptor(), LOCK_UN); }

}  // namespace opweave::platform
