#include "opweave/base/tensor.h"

#include <cmath>

#include "support/assertions.h"
#include "support/test_tensors.h"

namespace opweave::testing {
namespace {

using namespace runtime;

TEST(Tensor, CopiesShareMemoryAndClonesDoNot) {
  Tensor original = Tensor::From<int32_t>({2}, {1, 2});
  const Tensor clone = original.Clone();
  EXPECT_TRUE(original.is_sole_owner());
  const Tensor copy = original;
  original.mutable_values<int32_t>()[0] = 9;
  EXPECT_THAT(ValuesOf<int32_t>(copy), ElementsAre(9, 2));
  EXPECT_THAT(ValuesOf<int32_t>(clone), ElementsAre(1, 2));
  EXPECT_FALSE(original.is_sole_owner());
}

TEST(Tensor, BorrowsStridedMemory) {
  const int32_t memory[] = {0, 1, 2, 3, 4, 5};
  Tensor flipped = Tensor::Borrow(kInt32, {3, 2}, memory + 2, {-1, 3});
  EXPECT_EQ(flipped.data(), memory + 2);
  EXPECT_THAT(ValuesOf<int32_t>(flipped), ElementsAre(2, 5, 1, 4, 0, 3));
  EXPECT_THAT(ErrorOf([&] { flipped.values<int32_t>(); }), HasSubstr("strided"));
  EXPECT_THAT(ErrorOf([&] { flipped.mutable_data(); }), HasSubstr("read-only"));
}

TEST(Tensor, RefusesWhatCannotExist) {
  EXPECT_EQ(ErrorOf([] { Tensor(kFloat32, {2, -1}); }), "shape [2,-1] has a negative dimension");
  EXPECT_THAT(ErrorOf([] {
                Tensor(kFloat32, {int64_t{1} << 40, 0, int64_t{1} << 40});
              }),
              HasSubstr("too large"));
  EXPECT_THAT(ErrorOf([] { Tensor(kFloat32, Shape(65, 1)); }), HasSubstr("limit of 64"));
  EXPECT_EQ(ErrorOf([] { Tensor(14, {1}); }), "element type complex64 is not supported");
  EXPECT_EQ(ErrorOf([] { Tensor::From<float>({3}, {1, 2}); }), "shape [3] needs 3 values, but got 2");
  EXPECT_EQ(ErrorOf([] { Tensor(kInt8, {1}).values<float>(); }), "the tensor holds int8, not float32");
}

TEST(Overlap, InterleavedViewsDoNotOverlapButShiftedOnesDo) {
  float memory[24] = {};
  const auto columns = [&](int first, int64_t count) {
    return Tensor::Borrow(kFloat32, {4, count}, memory + first, {6, 1});
  };
  EXPECT_FALSE(MayOverlap(columns(0, 3).view(), columns(3, 3).view()));
  EXPECT_TRUE(MayOverlap(columns(0, 4).view(), columns(3, 3).view()));
  EXPECT_TRUE(MayOverlapItself(Tensor::Borrow(kFloat32, {4, 3}, memory, {2, 1}).view()));
  EXPECT_FALSE(MayOverlapItself(Tensor::Borrow(kFloat32, {4, 3}, memory, {1, 4}).view()));
}

TEST(Float16, RoundsTiesToEvenAndOverflowsToInfinity) {
  EXPECT_EQ(Float16::From(1 + 0x1p-11F).bits, 0x3C00);
  EXPECT_EQ(Float16::From(1 + 3 * 0x1p-11F).bits, 0x3C02);
  EXPECT_EQ(Float16::From(65519.F).bits, 0x7BFF);
  EXPECT_EQ(Float16::From(-65520.F).bits, 0xFC00);
  EXPECT_EQ(Float16::From(0x1p-25F).bits, 0);
  EXPECT_EQ(Float16::From(0x1.8p-24F).bits, 2);
  EXPECT_EQ(Bfloat16::From(1 + 0x1p-8F).bits, 0x3F80);
  EXPECT_EQ(Bfloat16::From(1 + 3 * 0x1p-8F).bits, 0x3F82);
}

TEST(Float16, EveryValueSurvivesARoundTrip) {
  for (uint32_t word = 0; word <= 0xFFFF; ++word) {
    const auto bits = static_cast<uint16_t>(word);
    const float half = Float16{bits}.ToFloat();
    const float brain = Bfloat16{bits}.ToFloat();
    ASSERT_EQ(Float16::From(half).bits, std::isnan(half) ? bits | 0x200 : bits);
    ASSERT_EQ(Bfloat16::From(brain).bits, std::isnan(brain) ? bits | 0x40 : bits);
  }
}

}  // namespace
}  // namespace opweave::testing
