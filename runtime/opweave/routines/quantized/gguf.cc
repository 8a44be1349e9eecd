#include "opweave/routines/quantized/gguf.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "opweave/base/error.h"
#include "opweave/base/narrow_types.h"

namespace opweave::routines {
namespace {

using namespace runtime;

constexpr float kUnevenLevels[] = {-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113};

float Real(int whole) { return static_cast<float>(whole); }

/// It has no negative zero.
float Float4(int code) { return ValuesOfBytes(kFloat4E2m1fn)[code] + 0.0F; }

float UnsignedFloat8(int code) {
  if (code % 128 == 127) return code == 127 ? 0 : 480;
  return ValuesOfBytes(kFloat8E4m3fn)[code % 128];
}

/// Twelve bytes hold six bits of a scale and of a minimum for each of eight parts.
float WithScaleAndMinimum(GgufBlock block, int part, int code) {
  const auto field = [&](int which) {
    const int own = block.bytes[4 + 4 * which + part % 4];
    return Real(part < 4 ? own % 64 : block.Code(12, 4, 4, 4 * which + part % 4) + own / 64 * 16);
  };
  return block.Half(0) * field(0) * Real(code) - block.Half(2) * field(1);
}

/// Each byte is a fraction in base 3. Runs of 32, 16 and 4 bytes give their first digits, then their second,
/// and so on.
int TernaryDigit(GgufBlock block, int index) {
  constexpr int kPowers[] = {1, 3, 9, 27, 81};
  const int start = index < 160 ? 0 : (index < 240 ? 32 : 48);
  const int span = index < 160 ? 32 : (index < 240 ? 16 : 4);
  const int within = index - 5 * start;
  return block.bytes[start + within % span] * kPowers[within / span] % 256 * 3 / 256;
}

constexpr GgufFormat kGgufFormats[] = {
    {"gguf:q4_0", 32, 18, [](GgufBlock b, int i) { return b.Half(0) * Real(b.Code(2, 4, 16, i) - 8); }},
    {"gguf:q4_1", 32, 20,
     [](GgufBlock b, int i) { return b.Half(0) * Real(b.Code(4, 4, 16, i)) + b.Half(2); }},
    {"gguf:q5_0", 32, 22,
     [](GgufBlock b, int i) { return b.Half(0) * Real(b.Code(6, 4, 16, i) + 16 * b.Code(2, 1, 1, i) - 16); }},
    {"gguf:q5_1", 32, 24,
     [](GgufBlock b, int i) {
       return b.Half(0) * Real(b.Code(8, 4, 16, i) + 16 * b.Code(4, 1, 1, i)) + b.Half(2);
     }},
    {"gguf:q8_0", 32, 34, [](GgufBlock b, int i) { return b.Half(0) * b.Signed(2 + i); }},
    {"gguf:q8_1", 32, 36, [](GgufBlock b, int i) { return b.Half(0) * b.Signed(4 + i); }},
    {"gguf:q2_k", 256, 84,
     [](GgufBlock b, int i) {
       return b.Half(80) * Real(b.bytes[i / 16] % 16) * Real(b.Code(16, 2, 32, i)) -
              b.Half(82) * Real(b.bytes[i / 16] >> 4);
     }},
    {"gguf:q3_k", 256, 110,
     [](GgufBlock b, int i) {
       return b.Half(108) * Real(b.Code(96, 4, 8, i / 16) + 16 * b.Code(104, 2, 4, i / 16) - 32) *
              Real(b.Code(32, 2, 32, i) + 4 * b.Code(0, 1, 32, i) - 4);
     }},
    {"gguf:q4_k", 256, 144,
     [](GgufBlock b, int i) { return WithScaleAndMinimum(b, i / 32, b.Code(16, 4, 32, i)); }},
    {"gguf:q5_k", 256, 176,
     [](GgufBlock b, int i) {
       return WithScaleAndMinimum(b, i / 32, b.Code(48, 4, 32, i) + 16 * b.Code(16, 1, 32, i));
     }},
    {"gguf:q6_k", 256, 210,
     [](GgufBlock b, int i) {
       return b.Half(208) * b.Signed(192 + i / 16) *
              Real(b.Code(0, 4, 64, i) + 16 * b.Code(128, 2, 32, i) - 32);
     }},
    {"gguf:q8_k", 256, 292,
     [](GgufBlock b, int i) {
       return std::bit_cast<float>(std::array{b.bytes[0], b.bytes[1], b.bytes[2], b.bytes[3]}) *
              b.Signed(4 + i);
     }},
    {"gguf:iq4_nl", 32, 18,
     [](GgufBlock b, int i) { return b.Half(0) * kUnevenLevels[b.Code(2, 4, 16, i)]; }},
    {"gguf:iq4_xs", 256, 136,
     [](GgufBlock b, int i) {
       return b.Half(0) * Real(b.Code(4, 4, 1, i / 32) + 16 * b.Code(2, 2, 1, i / 32) - 32) *
              kUnevenLevels[b.Code(8, 4, 16, i)];
     }},
    {"gguf:tq1_0", 256, 54, [](GgufBlock b, int i) { return b.Half(52) * Real(TernaryDigit(b, i) - 1); }},
    {"gguf:tq2_0", 256, 66, [](GgufBlock b, int i) { return b.Half(64) * Real(b.Code(0, 2, 32, i) - 1); }},
    {"gguf:mxfp4", 32, 17,
     [](GgufBlock b, int i) { return std::ldexp(Float4(b.Code(1, 4, 16, i)), b.bytes[0] - 127); }},
    {"gguf:nvfp4", 64, 36,
     [](GgufBlock b, int i) { return UnsignedFloat8(b.bytes[i / 16]) * Float4(b.Code(4, 4, 8, i)); }},
    {"gguf:q1_0", 128, 18,
     [](GgufBlock b, int i) { return b.Code(2, 1, 1, i) != 0 ? b.Half(0) : -b.Half(0); }},
    {"gguf:q2_0", 64, 18, [](GgufBlock b, int i) { return b.Half(0) * Real(b.Code(2, 2, 1, i) - 1); }},
};

}  // namespace

const GgufFormat& GgufFormatNamed(std::string_view name) {
  const GgufFormat* found = std::ranges::find(kGgufFormats, name, &GgufFormat::name);
  if (found == std::end(kGgufFormats))
    Fail("format '", name, "' is not supported; the choices are ",
         Join(std::span(kGgufFormats), [](const GgufFormat& item) { return item.name; }));
  return *found;
}

}  // namespace opweave::routines
