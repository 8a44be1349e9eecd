#include "opweave/ops/common/packed_codes.h"

#include <bit>

namespace opweave::ops {

CodePacking::CodePacking(int64_t bits, int64_t given_radix, int64_t group_size)
    : radix(given_radix), group(bits != 0 ? 1 : group_size) {
  if ((bits != 0) == (given_radix != 0 || group_size != 0)) Fail("give either bits, or radix and group_size");
  if (bits < 0 || bits > 8) Fail("bits must be from 1 to 8, not ", bits);
  if (bits != 0) radix = uint64_t{1} << bits;
  if (radix < 2 || radix > 256 || group < 1)
    Fail("radix must be from 2 to 256 and group_size positive, but they are ", given_radix, " and ",
         group_size);
  int64_t numbers = 1;
  for (int64_t code = 0; code < group; ++code) {
    if (__builtin_mul_overflow(numbers, radix, &numbers))
      Fail("radix ", radix, " to the power of group_size ", group, " must fit in int64");
  }
  width = static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(numbers - 1)));
}

int64_t CodePacking::WordsFor(int64_t codes, int32_t word_type) const {
  if (codes > INT64_MAX / 64) Fail("a row of ", codes, " codes is too long");
  return IsKnown(codes) ? DivideUp(DivideUp(codes, group) * width, InfoOf(word_type).bits) : kUnknown;
}

}  // namespace opweave::ops
