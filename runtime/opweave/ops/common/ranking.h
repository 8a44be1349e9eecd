// Reads lines of numbers as integer keys that sort as they do.
#pragma once

#include "opweave/base/convert.h"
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

/// The keys are inverted if the least are wanted.
template <class T, class Key>
void ReadKeys(const T* line, int64_t length, int64_t stride, bool least, Key* keys) {
  const Key flip = least ? -1 : 0;
  // Two loops, so that the compiler vectorises the first.
  if (stride == 1) {
    for (int64_t at = 0; at < length; ++at) keys[at] = static_cast<Key>(SortKey(line[at]) ^ flip);
  } else {
    for (int64_t at = 0; at < length; ++at) keys[at] = static_cast<Key>(SortKey(line[at * stride]) ^ flip);
  }
}

}  // namespace opweave::ops
