// Whole-file reads and writes. Failures throw Error with the path and the system's reason.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace opweave::platform {

/// An open regular file.
class File {
 public:
  /// `flags` are those of open(2).
  File(std::filesystem::path path, int flags);
  ~File();
  File(const File&) = delete;
  File& operator=(const File&) = delete;

  int descriptor() const { return descriptor_; }
  uint64_t size() const { return size_; }

  /// Fills `target`, or throws.
  void ReadAt(uint64_t offset, std::span<std::byte> target) const;

  /// A private view of a part of the file, which outlives this object. Pages are read as they are touched.
  std::shared_ptr<void> Map(uint64_t offset, size_t bytes) const;

  [[noreturn]] void FailTo(const char* action) const;

 private:
  std::filesystem::path path_;
  int descriptor_;
  uint64_t size_ = 0;
};

std::string ReadFile(const std::filesystem::path& path);

/// Writes "<path>.new" and renames it, so that readers and crashes see the old text or the new, never a part.
/// Writers of one path must exclude each other.
void ReplaceFile(const std::filesystem::path& path, std::string_view text);

/// An exclusive lock among processes and threads. The system releases it if its holder dies.
class FileLock {
 public:
  explicit FileLock(const std::filesystem::path& path);
  ~FileLock();
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;

 private:
  File file_;
};

}  // namespace opweave::platform
