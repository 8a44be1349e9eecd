// The tiles that multiply bytes by bytes. It is a part of quantized_tiles-inl.h.

// NOLINTBEGIN(misc-definitions-in-headers): each copy has a namespace of its own.
OPWEAVE_PRIMITIVE Ints SignBits(bool are_set) { return Splat<Ints>(are_set ? ~0x7F7F7F7F : 0); }

/// The totals have their offsets.
template <int64_t kRows, int64_t kVectors>
OPWEAVE_PRIMITIVE void StoreTileAsBytes(const Ints (&totals)[kRows][kVectors], const ByteResults results,
                                        int64_t top) {
  constexpr float kRounder = 0x1.8p23F;
  const Ints signs = SignBits(results.is_signed);
  const auto least = Splat<Floats>(static_cast<float>(-results.zero));
  const Floats most = least + 255;
  OPWEAVE_EACH(row, kRows) {
    const int64_t start = (top + row) * results.stride;
    Floats values[kVectors];
    OPWEAVE_EACH(vector, kVectors)
    values[vector] =
        __builtin_convertvector(totals[row][vector], Floats) * Load<Floats>(results.scales + vector * kLanes);
    if (results.residual != nullptr) {
      OPWEAVE_EACH(vector, kVectors) {
        const Floats above = values[vector] > least ? values[vector] : least;
        const Floats own = (above < most ? above : most) + kRounder - kRounder;
        const Ints other =
            WidenBytes(results.residual + start + vector * kLanes, results.columns - vector * kLanes) ^
            (signs & 0xFF);
        values[vector] = MulAdd(own, Splat<Floats>(results.own_factor),
                                MulAdd(__builtin_convertvector(other, Floats),
                                       Splat<Floats>(results.residual_factor), Splat<Floats>(results.shift)));
      }
    }
    Ints wholes[4];
    OPWEAVE_EACH(vector, 4) wholes[vector] = Rounded(values[vector % kVectors]);
    const Ints bytes = PackBytes(wholes, results.residual != nullptr ? int16_t{0} : results.zero);
    StoreBytes(InOrder(bytes) ^ signs, results.y + start, results.columns);
  }
}

template <int64_t kVectors = kTileVectors>
void StoreTotalsAsBytes(const int32_t* totals, int64_t width, int64_t rows, const ByteResults& results) {
  if constexpr (kVectors > 1) {
    if (width < kVectors * kLanes) return StoreTotalsAsBytes<kVectors - 1>(totals, width, rows, results);
  }
  for (int64_t row = 0; row < rows; ++row, totals += width) {
    Ints sums[1][kVectors];
    OPWEAVE_EACH(vector, kVectors)
    sums[0][vector] = reinterpret_cast<Ints>(Load<Words>(totals + vector * kLanes) +
                                             Load<Words>(results.offsets + vector * kLanes));
    StoreTileAsBytes(sums, results, row);
  }
}

template <int64_t kRows, int64_t kVectors>
[[gnu::noinline]] void MultiplyIntegerTile(const IntegerStrip& strip, int64_t top) {
  Ints totals[kRows][kVectors];
  OPWEAVE_EACH(vector, kVectors) {
    const Ints offset = strip.bytes != nullptr ? Load<Ints>(strip.bytes->offsets + vector * kLanes) : Ints{};
    OPWEAVE_EACH(row, kRows) totals[row][vector] = offset;
  }
  const int8_t* b = strip.b;
  const std::byte* a[kRows];
  OPWEAVE_EACH(row, kRows) a[row] = strip.a_rows[top + row];
  for (int64_t segment = 0; segment < strip.segments; ++segment) {
    int64_t at = strip.a_offsets[segment];
    for (const int64_t end = at + 4 * strip.steps; at != end; at += 4, b += kVectors * kStepBytes) {
      Ints weights[kVectors];
      OPWEAVE_EACH(vector, kVectors) weights[vector] = LoadStep(b + vector * kStepBytes);
      OPWEAVE_EACH(row, kRows) {
        const auto inputs = Splat<Ints>(Load<int32_t>(a[row] + at));
        OPWEAVE_EACH(vector, kVectors)
        totals[row][vector] = AddStep(totals[row][vector], inputs, weights[vector]);
      }
    }
  }
  if (strip.bytes != nullptr) return StoreTileAsBytes(totals, *strip.bytes, top);
  int32_t* to = strip.totals + top * strip.totals_stride;
  const int64_t stride = strip.totals_stride;
  OPWEAVE_EACH(row, kRows) {
    OPWEAVE_EACH(vector, kVectors) {
      const Ints total = totals[row][vector];
      std::memcpy(to + row * stride + vector * kLanes, &total, sizeof(total));
    }
  }
}

template <int64_t kVectors = kTileVectors>
void MultiplyIntegers(const IntegerStrip& strip) {
  if constexpr (kVectors > 1) {
    if (strip.columns < kVectors * kLanes) return MultiplyIntegers<kVectors - 1>(strip);
  }
  int64_t top = 0;
  for (; top + kTileRows <= strip.rows; top += kTileRows)
    MultiplyIntegerTile<kTileRows, kVectors>(strip, top);
  if (top + 3 <= strip.rows) MultiplyIntegerTile<3, kVectors>(strip, std::exchange(top, top + 3));
  for (; top < strip.rows; ++top) MultiplyIntegerTile<1, kVectors>(strip, top);
}

/// The three pixels of a column of the input, for one step of a dot product.
OPWEAVE_PRIMITIVE void LoadColumn(const ByteDepthwiseRow& call, int64_t column, int64_t first,
                                  Ints (&pixels)[4]) {
  const int64_t channels = call.results.columns;
  Ints rows[3];
  if (column >= 0 && column < call.inputs) {
    OPWEAVE_EACH(row, 3) rows[row] = LoadBytes(call.rows[row] + column * channels + first, channels - first);
  } else {
    rows[0] = rows[1] = rows[2] = reinterpret_cast<Ints>(Splat<Words>(call.padding * 0x01010101U));
  }
  if (call.flips) {
    for (Ints& row : rows) row ^= SignBits(true);
  }
  Interleave(rows[0], rows[1], rows[2], pixels);
}

/// Each column of the input is read once, and goes into the totals of every output that covers it.
template <int64_t kStride>
[[gnu::noinline]] void ConvolveDepthwiseBlock(const ByteDepthwiseRow& given, int64_t first) {
  const ByteDepthwiseRow call = given;
  const ByteResults& results = call.results;
  Ints weights[3][4];
  OPWEAVE_EACH(at, 12) weights[at / 4][at % 4] = Load<Ints>(call.weights + 12 * first + 4 * at * kLanes);
  Ints begun[4] = {};    // With one column.
  Ints halfway[4] = {};  // With two.
  for (int64_t output = kStride - 3; output < call.outputs; ++output) {
    const int64_t column = output * kStride + 2 - call.pad_before;
    Ints pixels[4];
    if constexpr (kStride == 2) {
      LoadColumn(call, column - 1, first, pixels);
      OPWEAVE_EACH(at, 4) halfway[at] = AddStep(begun[at], pixels[at], weights[1][at]);
    }
    LoadColumn(call, column, first, pixels);
    Ints wholes[4];
    OPWEAVE_EACH(at, 4) {
      const Ints total = AddStep(halfway[at], pixels[at], weights[2][at]);
      wholes[at] = Rounded(__builtin_convertvector(total, Floats) *
                           Load<Floats>(results.scales + first + at * kLanes));
      if constexpr (kStride == 1) halfway[at] = AddStep(begun[at], pixels[at], weights[1][at]);
      begun[at] = AddStep(Load<Ints>(results.offsets + first + at * kLanes), pixels[at], weights[0][at]);
    }
    if (output >= 0)
      StoreBytes(PackBytes(wholes, results.zero) ^ SignBits(results.is_signed),
                 results.y + output * results.stride + first, results.columns - first);
  }
}

inline void ConvolveDepthwise(const ByteDepthwiseRow& call) {
  for (int64_t first = 0; first < call.results.columns; first += 4 * kLanes)
    (call.stride == 1 ? ConvolveDepthwiseBlock<1> : ConvolveDepthwiseBlock<2>)(call, first);
}
// NOLINTEND(misc-definitions-in-headers)
