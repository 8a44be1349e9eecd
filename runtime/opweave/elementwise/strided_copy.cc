#include "opweave/elementwise/strided_copy.h"

#include <algorithm>
#include <cstring>

namespace opweave::runtime {
namespace {

template <class Word>
void CopyRun(const std::byte* source, std::byte* target, CopyAxis axis) {
  constexpr int64_t kWidth = sizeof(Word);
  if (axis.target_stride == kWidth && axis.source_stride == kWidth) {
    std::memcpy(target, source, axis.length * kWidth);
  } else if (axis.target_stride == kWidth && axis.source_stride == 0) {
    Word value;
    std::memcpy(&value, source, kWidth);
    for (int64_t index = 0; index < axis.length; ++index)
      std::memcpy(target + index * kWidth, &value, kWidth);
  } else {
#pragma GCC unroll 4
    for (int64_t index = 0; index < axis.length; ++index) {
      std::memcpy(target + index * axis.target_stride, source + index * axis.source_stride, kWidth);
    }
  }
}

template <class Word>
void Copy(const std::byte* source, std::byte* target, std::span<const CopyAxis> axes) {
  if (axes.size() == 1) return CopyRun<Word>(source, target, axes[0]);
  const CopyAxis outer = axes[0];
  for (int64_t index = 0; index < outer.length; ++index) {
    if (axes.size() == 2) {
      CopyRun<Word>(source, target, axes[1]);
    } else {
      Copy<Word>(source, target, axes.subspan(1));
    }
    source += outer.source_stride;
    target += outer.target_stride;
  }
}

}  // namespace

void StridedCopy(const std::byte* source, std::byte* target, int64_t width, std::span<CopyAxis> axes) {
  constexpr int64_t kShortRun = 12;
  if (axes.empty()) {
    std::memcpy(target, source, width);
    return;
  }
  if (axes.back().length < kShortRun) {
    const auto shorter = [](const CopyAxis& a, const CopyAxis& b) { return a.length < b.length; };
    std::swap(*std::max_element(axes.begin(), axes.end(), shorter), axes.back());
  }
  switch (width) {
    case 1:
      return Copy<uint8_t>(source, target, axes);
    case 2:
      return Copy<uint16_t>(source, target, axes);
    case 4:
      return Copy<uint32_t>(source, target, axes);
    default:
      return Copy<uint64_t>(source, target, axes);
  }
}

}  // namespace opweave::runtime
