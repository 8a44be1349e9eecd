// Reads lines of numbers as integer keys that sort as they do.
#pragma once

#include "opweave/base/convert.h"
#include "opweave/microkernels/ranking.h"
#include "opweave/op/contract.h"

namespace opweave::ops {

template <class Visitor>
void VisitOrderedType(int32_t type, const Visitor& visit) {
  VisitElementType(type, [&]<class T>(std::type_identity<T> tag) {
    if constexpr (!std::is_same_v<T, std::string> && !std::is_same_v<T, bool>) visit(tag);
  });
}

/// A signed integer that sorts as a number does. Both zeros give the same, and NaN the greatest.
template <class T>
auto SortKey(T x) {
  if constexpr (std::integral<T>) {
    using Key = std::make_signed_t<T>;
    return static_cast<Key>(std::is_signed_v<T> ? x : x ^ static_cast<T>(std::numeric_limits<Key>::min()));
  } else {
    using Key =
        std::conditional_t<sizeof(T) == 8, int64_t, std::conditional_t<sizeof(T) == 4, int32_t, int16_t>>;
    constexpr Key kGreatest = std::numeric_limits<Key>::max();
    constexpr auto kInfinity = std::bit_cast<Key>(scalar::Convert<T>(std::numeric_limits<float>::infinity()));
    const auto bits = std::bit_cast<Key>(x);
    const auto magnitude = static_cast<Key>(bits & kGreatest);
    return magnitude > kInfinity ? kGreatest : static_cast<Key>(bits < 0 ? -magnitude : magnitude);
  }
}

/// The same keys for a whole line. They are inverted if the least are wanted.
template <class T, class Key>
void ReadKeys(const microkernels::RankingMicrokernels<Key>& kernels, const T* line, int64_t length,
              int64_t stride, bool least, Key* keys) {
  for (int64_t at = 0; at < length && stride != 1; ++at) keys[at] = std::bit_cast<Key>(line[at * stride]);
  const Key sign = std::is_unsigned_v<T> ? std::numeric_limits<Key>::min() : 0;
  const Key infinity =
      std::integral<T> ? 0 : std::bit_cast<Key>(scalar::Convert<T>(std::numeric_limits<float>::infinity()));
  kernels.make_keys(stride == 1 ? static_cast<const void*>(line) : keys, length, infinity,
                    static_cast<Key>(least ? ~sign : sign), keys);
}

/// Lets a long sort be stopped. Its comparison calls Count.
class SortStopCheck {
 public:
  explicit SortStopCheck(const Context& context) : context_(context) {}

  void Count() {
    if (++comparisons_ == 0) context_.CheckStop();
  }

 private:
  const Context& context_;
  uint16_t comparisons_ = 0;
};

}  // namespace opweave::ops
