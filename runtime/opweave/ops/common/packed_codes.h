// What Pack and Unpack share.
#pragma once

#include "opweave/op/contract.h"

namespace opweave::ops {

/// `group` codes make a number in base `radix`. Those numbers follow each other with `width` bits each.
struct CodePacking {
  /// An attribute that is left out is 0.
  CodePacking(int64_t bits, int64_t given_radix, int64_t group_size);

  /// For a row of this many codes, which may be unknown.
  int64_t WordsFor(int64_t codes, int32_t word_type) const;

  uint64_t radix;
  int64_t group;
  int64_t width = 0;
};

/// Where a bit of a row lies in a tensor of little-endian words, as its byte.
inline int64_t ByteOfBit(const AroundAxis& words, int64_t word_bytes, int64_t row, int64_t bit) {
  const int64_t word =
      (row / words.inner * words.length + bit / 8 / word_bytes) * words.inner + row % words.inner;
  return word * word_bytes + bit / 8 % word_bytes;
}

}  // namespace opweave::ops
