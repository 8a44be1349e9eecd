// The block formats of GGUF files, as ONNX's DequantizePacked defines them.
#pragma once

#include <cstdint>
#include <string_view>

#include "opweave/base/float16.h"

namespace opweave::routines {

/// The fields of one block, by the byte at which they start.
struct GgufBlock {
  float Half(int start) const {
    return runtime::Float16{static_cast<uint16_t>(bytes[start] | bytes[start + 1] << 8)}.ToFloat();
  }
  float Signed(int start) const { return static_cast<int8_t>(bytes[start]); }

  /// Code `index` of a list that fills the lowest bits of `span` bytes, then their next bits, and so on.
  int Code(int start, int bits, int span, int index) const {
    const int planes = 8 / bits;
    return bytes[start + index / (span * planes) * span + index % span] >> (index / span % planes * bits) &
           ((1 << bits) - 1);
  }

  const uint8_t* bytes;
};

struct GgufFormat {
  std::string_view name;
  int elements;
  int bytes;
  float (*element)(GgufBlock block, int index);
};

/// Throws for one that is not supported.
const GgufFormat& GgufFormatNamed(std::string_view name);

}  // namespace opweave::routines
