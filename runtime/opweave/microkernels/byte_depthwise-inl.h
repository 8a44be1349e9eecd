// The depthwise 3x3 convolution of bytes. It is a part of quantized_tiles-inl.h.

// NOLINTBEGIN(misc-definitions-in-headers): each copy has a namespace of its own.
/// Four bytes in each lane, as AddStep takes them: whole, or widened to the even ones and the odd ones.
struct Quads {
  static constexpr int64_t kParts = kLeftType == kInt16 ? 2 : 1;

  template <class Short>
  [[gnu::always_inline]] static Quads Of(Ints bytes) {
    if constexpr (kParts == 1) return {{bytes}};
    using Shorts [[gnu::vector_size(sizeof(Ints))]] = Short;
    using Bits [[gnu::vector_size(sizeof(Ints))]] = uint16_t;
    Quads quads;
    quads.parts[0] =
        std::is_signed_v<Short>
            ? reinterpret_cast<Ints>(reinterpret_cast<Shorts>(reinterpret_cast<Bits>(bytes) << 8) >> 8)
            : bytes & 0x00FF00FF;
    quads.parts[kParts - 1] = reinterpret_cast<Ints>(reinterpret_cast<Shorts>(bytes) >> 8);
    return quads;
  }

  Ints parts[kParts];
};

OPWEAVE_PRIMITIVE Ints AddQuads(Ints total, const Quads& pixels, const Quads& weights) {
  OPWEAVE_EACH(part, Quads::kParts) total = AddStep(total, pixels.parts[part], weights.parts[part]);
  return total;
}

/// The three pixels of a column of the input, for one step of a dot product.
OPWEAVE_PRIMITIVE void LoadColumn(const ByteDepthwiseRow& call, int64_t column, int64_t first,
                                  Ints (&pixels)[4]) {
  const int64_t channels = call.results.columns;
  Ints rows[3];
  if (HWY_LIKELY(column >= 0 && column < call.inputs)) {
    // A whole vector is quicker to load, even if it reaches into the next pixels.
    const int64_t readable = (call.inputs - column) * channels - first;
    OPWEAVE_EACH(row, 3) rows[row] = LoadBytes(call.rows[row] + column * channels + first, readable);
  } else {
    rows[0] = rows[1] = rows[2] = reinterpret_cast<Ints>(Splat<Words>(call.padding * 0x01010101U));
  }
  if (call.flips) {
#pragma GCC unroll 3
    for (Ints& row : rows) row ^= SignBits(true);
  }
  Interleave(rows[0], rows[1], rows[2], pixels);
}

OPWEAVE_PRIMITIVE void StoreChannels(const Ints (&totals)[4], const ByteResults& results, int64_t output,
                                     int64_t first) {
  Ints wholes[4];
  OPWEAVE_EACH(at, 4) wholes[at] = Rounded(Rescaled(totals[at], results, first / kLanes + at));
  StoreBytes(PackBytes(wholes, results.zero) ^ SignBits(results.is_signed),
             results.y + output * results.stride + first, results.columns - first);
}

/// Each column of the input is read once, and goes into the totals of every output that covers it. An output
/// is stored a round late, which halves the dependency chain.
template <int64_t kStride>
[[gnu::noinline]] void ConvolveDepthwiseBlock(const ByteDepthwiseRow& given, int64_t first) {
  const ByteDepthwiseRow call = given;
  const ByteResults& results = call.results;
  Quads weights[3][4];
  OPWEAVE_EACH(at, 12)
  weights[at / 4][at % 4] = Quads::Of<int16_t>(Load<Ints>(call.weights + 12 * first + 4 * at * kLanes));
  Ints begun[4] = {};    // With one column.
  Ints halfway[4] = {};  // With two.
  Ints totals[4] = {};
  for (int64_t output = kStride - 3; output < call.outputs; ++output) {
    if (output > 0) StoreChannels(totals, results, output - 1, first);
    const int64_t column = output * kStride + 2 - call.pad_before;
    // What the next row of outputs reads first, and writes.
    OPWEAVE_EACH(at, kStride * kStride)
    PrefetchAt<kSecondLevel>(
        call.rows[2], ((1 + at / kStride) * call.inputs + column - at % kStride) * results.columns + first);
    PrefetchAt<kSecondLevel>(results.y, (call.outputs + output) * results.stride + first);
    Ints pixels[4];
    if constexpr (kStride == 2) {
      LoadColumn(call, column - 1, first, pixels);
      OPWEAVE_EACH(at, 4) halfway[at] = AddQuads(begun[at], Quads::Of<uint16_t>(pixels[at]), weights[1][at]);
    }
    LoadColumn(call, column, first, pixels);
    OPWEAVE_EACH(at, 4) {
      const Quads quads = Quads::Of<uint16_t>(pixels[at]);
      totals[at] = AddQuads(halfway[at], quads, weights[2][at]);
      if constexpr (kStride == 1) halfway[at] = AddQuads(begun[at], quads, weights[1][at]);
      begun[at] = AddQuads(Load<Ints>(results.offsets + first + at * kLanes), quads, weights[0][at]);
    }
  }
  if (call.outputs > 0) StoreChannels(totals, results, call.outputs - 1, first);
}

template <int64_t kBlock = 4 * kLanes>
void ConvolveDepthwise(const ByteDepthwiseRow& call) {
  for (int64_t first = 0; first < call.results.columns; first += kBlock)
    (call.stride == 1 ? ConvolveDepthwiseBlock<1> : ConvolveDepthwiseBlock<2>)(call, first);
}

template <bool kIsWanted>
constexpr decltype(QuantizedMicrokernels::convolve_depthwise) DepthwiseIf() {
  if constexpr (kIsWanted) return ConvolveDepthwise<>;
  return nullptr;
}
// NOLINTEND(misc-definitions-in-headers)
