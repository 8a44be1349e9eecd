// How each kind of element moves between memory and a formula.
#if defined(OPWEAVE_SIMD_LANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OPWEAVE_SIMD_LANES_INL_H
#undef OPWEAVE_SIMD_LANES_INL_H
#else
#define OPWEAVE_SIMD_LANES_INL_H
#endif

#include <cstddef>
#include <string>

#include "opweave/memory/text.h"
#include "opweave/simd/half-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {

/// Names a 16-bit float operand that is not widened to float32.
template <class Format>
struct Unwidened;

/// Stores past the cache if asked to, and if the vector is wide enough and aligned.
template <class T, size_t N>
HWY_INLINE void StoreVector(Vec<T, N> x, std::byte* to, bool stream) {
  const typename Vec<T, N>::D d;
  if constexpr (N * sizeof(T) >= 16) {
    if (HWY_UNLIKELY(stream) && reinterpret_cast<uintptr_t>(to) % (N * sizeof(T)) == 0) {
      return hn::Stream(x.raw, d, reinterpret_cast<T*>(to));
    }
  }
  hn::StoreU(x.raw, d, reinterpret_cast<T*>(to));
}

template <class T, size_t N>
HWY_INLINE Vec<T, N> LoadVector(const std::byte* from) {
  return hn::LoadU(typename Vec<T, N>::D(), reinterpret_cast<const T*>(from));
}

/// For elements of type T: their `Stored` and `Computed` types, and how N of them load and store. `Widest`
/// is the unsigned type of the widest lane in the loop.
template <class T>
struct Lanes {
  using Stored = T;
  using Computed = T;

  template <size_t N, class Widest>
  static HWY_INLINE Vec<T, N> Load(const std::byte* from) {
    return LoadVector<T, N>(from);
  }

  template <size_t N>
  static HWY_INLINE void Store(Vec<T, N> x, std::byte* to, bool stream) {
    StoreVector(x, to, stream);
  }
};

template <class Format>
requires runtime::kIsHalf<Format>
struct Lanes<Format> {
  using Stored = uint16_t;
  using Computed = float;

  template <size_t N, class Widest>
  static HWY_INLINE Vec<float, N> Load(const std::byte* from) {
    return Widen<Format>(LoadVector<uint16_t, N>(from));
  }

  template <size_t N>
  static HWY_INLINE void Store(Vec<float, N> x, std::byte* to, bool stream) {
    StoreVector(Narrow<Format>(x), to, stream);
  }
};

template <class Format>
struct Lanes<Unwidened<Format>> {
  using Stored = int16_t;
  using Computed = int16_t;

  template <size_t N, class Widest>
  static HWY_INLINE Halves<Format, N> Load(const std::byte* from) {
    return Halves<Format, N>(LoadVector<int16_t, N>(from));
  }

  template <size_t N>
  static HWY_INLINE void Store(Halves<Format, N> x, std::byte* to, bool stream) {
    StoreVector(x.bits, to, stream);
  }
};

/// Any byte but 0 loads as true; true stores as 1.
template <>
struct Lanes<bool> {
  using Stored = uint8_t;
  using Computed = uint8_t;

  template <size_t N, class Widest>
  static HWY_INLINE Mask<Widest, N> Load(const std::byte* from) {
    return Promote<Widest>(LoadVector<uint8_t, N>(from)) != 0;
  }

  template <class U, size_t N>
  static HWY_INLINE void Store(Mask<U, N> truth, std::byte* to, bool stream) {
    using Bytes = Vec<uint8_t, N>;
    StoreVector(Bytes(hn::IfThenElseZero(Mask<uint8_t, N>(truth).raw, Bytes(1).raw)), to, stream);
  }

 private:
  template <class To, size_t N>
  static HWY_INLINE Vec<To, N> Promote(Vec<uint8_t, N> bytes) {
    if constexpr (sizeof(To) == 1) {
      return bytes;
    } else if constexpr (sizeof(To) == 8) {
      return hn::PromoteTo(hn::CappedTag<To, N>(), Promote<uint32_t>(bytes).raw);
    } else {
      return hn::PromoteTo(hn::CappedTag<To, N>(), bytes.raw);
    }
  }
};

/// One string, as a formula sees it. Strings can be compared and selected.
struct Text {
  static constexpr size_t kLanes = 1;

  const std::string* string;
};

/// A string that a cast has made. It can only be stored.
struct MadeText {
  static constexpr size_t kLanes = 1;

  std::string string;
};

HWY_INLINE Mask<uint8_t, 1> operator==(Text a, Text b) { return Mask<uint8_t, 1>(*a.string == *b.string); }
HWY_INLINE Mask<uint8_t, 1> operator!=(Text a, Text b) { return ~(a == b); }

template <class U>
HWY_INLINE Text Where(Mask<U, 1> condition, Text yes, Text no) {
  return condition.Bits() != 0 ? yes : no;
}

template <>
struct Lanes<std::string> {
  using Stored = std::string;
  using Computed = uint8_t;

  template <size_t N, class Widest>
  static HWY_INLINE Text Load(const std::byte* from) {
    return {reinterpret_cast<const std::string*>(from)};
  }

  static HWY_INLINE void Store(Text text, std::byte* to, bool /*stream*/) {
    runtime::CopyElement(*text.string, *reinterpret_cast<std::string*>(to));
  }

  static HWY_INLINE void Store(MadeText text, std::byte* to, bool /*stream*/) {
    *reinterpret_cast<std::string*>(to) = std::move(text.string);
  }
};

}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
