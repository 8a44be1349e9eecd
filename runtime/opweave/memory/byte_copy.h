// memcpy for runs that may be long.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace opweave::runtime {

/// glibc copies more than 2 KiB with `rep movsb`, which on Zen 3 takes twelve times as long if the target
/// lies just past the source within a page. Such a copy goes in pieces that are too short for it.
inline void CopyBytes(const void* source, size_t count, void* target) {
  constexpr size_t kPiece = 2048;
  constexpr uintptr_t kPage = 4096;
  constexpr uintptr_t kFarthestSlow = 31;
  const auto* from = static_cast<const std::byte*>(source);
  auto* to = static_cast<std::byte*>(target);
  const uintptr_t distance = (reinterpret_cast<uintptr_t>(to) - reinterpret_cast<uintptr_t>(from)) % kPage;
  if (distance != 0 && distance <= kFarthestSlow) {
    for (; count > kPiece; count -= kPiece, from += kPiece, to += kPiece) {
      size_t piece = kPiece;
      // The compiler would itself copy a known length with `rep movs`.
      asm("" : "+r"(piece));
      std::memcpy(to, from, piece);
    }
  }
  if (count > 0) std::memcpy(to, from, count);
}

}  // namespace opweave::runtime
