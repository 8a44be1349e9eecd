#include "opweave/memory/pages.h"

#include <fcntl.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <string>

#include "opweave/platform/files.h"

namespace opweave::runtime {
namespace {

TEST(Pages, DiscardingThoseOfAFileLosesNothingThatWasWritten) {
  constexpr size_t kBytes = 1 << 20;
  const std::filesystem::path path = std::filesystem::path(::testing::TempDir()) / "opweave_pages";
  platform::ReplaceFile(path, std::string(kBytes, 'a'));
  const auto mapped = platform::File(path, O_RDONLY).Map(5, kBytes - 5);
  std::filesystem::remove(path);
  std::string own(kBytes, 'a');
  for (const std::span text : {std::span(static_cast<char*>(mapped.get()), kBytes - 5), std::span(own)}) {
    text[kBytes / 2] = 'b';
    ASSERT_EQ(std::ranges::count(text, 'a'), std::ssize(text) - 1);
    DiscardFilePages(std::as_bytes(text));
    EXPECT_EQ(std::ranges::count(text, 'a'), std::ssize(text) - 1);
    EXPECT_EQ(text[kBytes / 2], 'b');
  }
}

}  // namespace
}  // namespace opweave::runtime
