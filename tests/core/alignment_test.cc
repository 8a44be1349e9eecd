#include "opweave/pipeline/alignment.h"

#include <gtest/gtest.h>

#include <array>

namespace opweave::runtime {
namespace {

int32_t Aligned(std::array<size_t, 3> offsets, std::array<uint8_t, 3> widths, uint32_t held = 0,
                size_t first = 0) {
  alignas(64) static std::byte memory[128];
  LoopCall call;
  call.held = held;
  for (size_t operand = 0; operand < offsets.size(); ++operand)
    call.data[operand] = memory + offsets[operand];
  return OperandToAlign<uint8_t>(call, widths, first);
}

TEST(Alignment, FollowsMostOfTheWidestOperandsThatAdvance) {
  EXPECT_EQ(Aligned({0, 64, 16}, {4, 4, 4}), 1);
  EXPECT_EQ(Aligned({0, 32, 16}, {4, 4, 4}), 2);
  EXPECT_EQ(Aligned({16, 0, 0}, {4, 1, 1}), 0);
  EXPECT_EQ(Aligned({0, 0, 16}, {4, 4, 4}, 0b010), 2);
  EXPECT_EQ(Aligned({0, 0, 16}, {4, 4, 4}, 0b111), -1);
}

TEST(Alignment, CanKeepToTheOutputs) { EXPECT_EQ(Aligned({0, 0, 16}, {4, 4, 1}, 0, 2), 2); }

}  // namespace
}  // namespace opweave::runtime
