#include "opweave/memory/byte_copy.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

namespace opweave::runtime {
namespace {

TEST(CopyBytes, CopiesJustItsBytesAtAnyDistanceWithinAPage) {
  constexpr size_t kPages = size_t{3} * 4096;
  std::vector<uint8_t> before(3 * kPages);
  std::ranges::generate(before, std::mt19937(1));
  for (const size_t distance : {0, 1, 16, 31, 32, 4095}) {
    for (const size_t count : {0, 1, 2047, 2048, 2049, 4096, 10'001}) {
      std::vector<uint8_t> expected = before;
      std::copy_n(&expected[3], count, &expected[3 + kPages + distance]);
      std::vector<uint8_t> actual = before;
      CopyBytes(&actual[3], count, &actual[3 + kPages + distance]);
      EXPECT_TRUE(actual == expected) << count << " bytes at a distance of " << distance;
    }
  }
}

}  // namespace
}  // namespace opweave::runtime
