// Random numbers from Threefry-2x32 with 20 rounds, which encrypts a counter with a key. Any block of a key's
// stream can be drawn on its own, so threads change no bit.
#pragma once

#include "opweave/base/operator_row.h"

namespace opweave::microkernels {

/// How many numbers are drawn at a time.
inline constexpr int64_t kRandomBlock = 256;

/// T is float or double.
template <class T>
struct RandomMicrokernels {
  using Draw = void (*)(uint64_t key, uint64_t block, T* numbers);

  /// From 0 up to 1, with 24 or 53 random bits. Every instruction set gives the same.
  Draw uniform;
  /// With mean 0 and variance 1, by Box and Muller's transform of the uniform ones.
  Draw normal;
  /// Replaces logits by exp(logit - the greatest). Some are NaN unless the row is a distribution.
  void (*weigh)(T* logits, int64_t count);
};

template <class T>
const RandomMicrokernels<T>& RandomFor(runtime::InstructionSet instruction_set);

}  // namespace opweave::microkernels
