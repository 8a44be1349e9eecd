// Headers that a program may include by these paths, and the names that it finds in them.
#include <gtest/gtest.h>

#include "opweave/base/library_table.h"
#include "opweave/base/scratch.h"
#include "opweave/model/limits.h"
#include "opweave/model/model.h"
#include "opweave/routines/arguments.h"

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

TEST(HeaderPaths, ModelsLimitsAndArgumentReadersKeepTheirPaths) {
  EXPECT_TRUE(Model().graph.nodes.empty());
  EXPECT_GT(Limits().nesting, 0U);
  EXPECT_TRUE(routines::Contains(0b10, 1));
}

}  // namespace
}  // namespace opweave::runtime
