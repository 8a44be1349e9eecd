// Headers that a program may include by these paths, and the names that it finds in them.
#include <gtest/gtest.h>

#include "opweave/base/library_table.h"
#include "opweave/base/scratch.h"

namespace opweave::runtime {
namespace {

TEST(HeaderPaths, TheLibraryTableKeepsItsNames) {
  const LibraryTable table;
  EXPECT_EQ(table.format, kLibraryFormat);
  EXPECT_EQ(table.struct_size, 40U);
  EXPECT_EQ(LibraryCall{.host = LibraryHost()}.struct_size, 88U);
  EXPECT_STREQ(kLibraryTableSymbol, "opweave_operator_library");
}

TEST(HeaderPaths, ScratchKeepsItsPath) { EXPECT_NE(Scratch<float>(4).data(), nullptr); }

}  // namespace
}  // namespace opweave::runtime
