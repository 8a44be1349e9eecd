// The tiles of quantized_products.h. It is included once for each kind of processor, in a namespace that has
// one width of quantized_vectors.h, the shapes of the tiles, and these functions:
//
//   LoadStep(b)                   The weights of one step, for a vector of columns.
//   AddStep(total, a, b)          Adds the products of a step.
//   AddCodes(partial, codes, a)   The same for unsigned and signed bytes, whose sums must fit in 16 bits.
//   Total(partial)                What those add up to.

// NOLINTBEGIN(misc-definitions-in-headers): each copy has a namespace of its own.
constexpr int64_t kLanes = sizeof(Ints) / sizeof(int32_t);
constexpr int64_t kPanelVectors = kPanelColumns / kLanes;

template <class V>
[[gnu::always_inline]] inline V Load(const void* from) {
  V vector;
  std::memcpy(&vector, from, sizeof(vector));
  return vector;
}

template <class V, class T>
[[gnu::always_inline]] inline V Splat(T value) {
  return value - V{};
}

#include "opweave/microkernels/byte_tiles-inl.h"

#include "opweave/microkernels/byte_depthwise-inl.h"

/// Loads and prefetches further on. When a model decodes one token, its weights are read once, from memory.
template <class V>
[[gnu::always_inline]] inline V Stream(const uint32_t* from) {
  constexpr int64_t kWordsAhead = 1024;
  __builtin_prefetch(from + kWordsAhead);
  return Load<V>(from);
}

/// One block of one vector of columns.
struct BlockColumns {
  BlockColumns() = default;
  [[gnu::always_inline]] BlockColumns(const BlockPanels& b, int64_t block, int64_t vector) {
    const uint32_t* start = b.words + vector / kPanelVectors * b.panel_words() + block * b.block_words() +
                            vector % kPanelVectors * kLanes;
    scale = Stream<Floats>(start);
    minus_zero = b.has_zeros ? -Stream<Floats>(start + kPanelColumns)
                             : Splat<Floats>(-static_cast<float>(1 << (b.bits - 1)));
    codes = start + (b.has_zeros ? 2 : 1) * kPanelColumns;
  }

  [[gnu::always_inline]] Words Word(int64_t index) const {
    return Stream<Words>(codes + index * kPanelColumns);
  }

  template <int kBits>
  [[gnu::always_inline]] Floats Weight(Words word, int64_t element) const {
    const Words code = word >> (element % 4 * 8 + element / 4 * kBits) & ((1U << kBits) - 1);
    return (__builtin_convertvector(reinterpret_cast<Ints>(code), Floats) + minus_zero) * scale;
  }

  Floats scale;
  Floats minus_zero;
  const uint32_t* codes;
};

/// `kSides` vectors of columns from number `first`, and `kRows` rows from `top`.
template <int kBits, bool kIsRounded, int64_t kRows, int64_t kSides>
[[gnu::noinline]] void MultiplyBlockTile(const BlockProduct& product, int64_t top, int64_t first) {
  constexpr int64_t kWordCodes = 32 / kBits;
  // A single row has two totals, to hide the latency of its multiply-adds.
  constexpr int64_t kChains = kIsRounded || kRows > 1 ? 1 : 2;
  BlockPanels b = product.b;
  b.bits = kBits;
  const int64_t depth = b.blocks * b.block;
  Floats totals[kChains][kRows][kSides] = {};
  for (int64_t block = 0; block < b.blocks; ++block) {
    BlockColumns columns[kSides];
    OPWEAVE_EACH(side, kSides) columns[side] = {b, block, first + side};
    if constexpr (kIsRounded) {
      for (int64_t done = 0; done < b.block; done += kRoundedPiece) {
        const auto* a = static_cast<const RoundedPiece*>(product.a) +
                        (top * depth + block * b.block + done) / kRoundedPiece;
        Ints partial[kRows][kSides] = {};
        OPWEAVE_EACH(step, kRoundedPiece / 4) {
          Ints codes[kSides];
          OPWEAVE_EACH(side, kSides) {
            const Words word = columns[side].Word(done / kWordCodes + 4 * step / kWordCodes);
            codes[side] =
                reinterpret_cast<Ints>(word >> (step * kBits % 8) & ((1U << kBits) - 1) * 0x01010101U);
          }
          OPWEAVE_EACH(row, kRows) {
            const auto inputs =
                Splat<Ints>(Load<int32_t>(a[row * (depth / kRoundedPiece)].elements + 4 * step));
            OPWEAVE_EACH(side, kSides) partial[row][side] = AddCodes(partial[row][side], codes[side], inputs);
          }
        }
        OPWEAVE_EACH(row, kRows) {
          const RoundedPiece& piece = a[row * (depth / kRoundedPiece)];
          OPWEAVE_EACH(side, kSides) {
            const Floats sum = MulAdd(columns[side].minus_zero, Splat<Floats>(piece.sum),
                                      __builtin_convertvector(Total(partial[row][side]), Floats));
            totals[0][row][side] = MulAdd(sum, columns[side].scale * piece.scale, totals[0][row][side]);
          }
        }
      }
    } else {
      const float* a = static_cast<const float*>(product.a) + top * depth + block * b.block;
      for (int64_t index = 0; index < b.block / kWordCodes; ++index, a += kWordCodes) {
        OPWEAVE_EACH(side, kSides) {
          const Words word = columns[side].Word(index);
          OPWEAVE_EACH(element, kWordCodes) {
            const Floats weight = columns[side].template Weight<kBits>(word, element);
            Floats(&sums)[kRows][kSides] = totals[element % kChains];
            OPWEAVE_EACH(row, kRows)
            sums[row][side] = MulAdd(Splat<Floats>(a[row * depth + element]), weight, sums[row][side]);
          }
        }
      }
    }
  }
  OPWEAVE_EACH(row, kRows) {
    OPWEAVE_EACH(side, kSides) {
      Floats total = Load<Floats>(product.bias + (first + side) * kLanes);
      OPWEAVE_EACH(chain, kChains) total += totals[chain][row][side];
      std::memcpy(product.y + (top + row) * product.y_stride + (first + side) * kLanes, &total,
                  sizeof(total));
    }
  }
}

template <int kBits, bool kIsRounded>
void MultiplyBlocksOf(const BlockProduct& product) {
  constexpr int64_t kRows = kIsRounded ? kRoundedRows : 2;
  const int64_t tiled = product.rows / kRows * kRows;
  for (int64_t first = 0; first < 2 * kPanelVectors; first += 2) {
    for (int64_t top = 0; top < tiled; top += kRows)
      MultiplyBlockTile<kBits, kIsRounded, kRows, 2>(product, top, first);
  }
  // A single row takes one panel at a time, and so reads the weights as one stream.
  constexpr int64_t kSides = kIsRounded && kPanelVectors == 1 ? 1 : 2;
  for (int64_t first = 0; first < 2 * kPanelVectors; first += kSides) {
    for (int64_t top = tiled; top < product.rows; ++top)
      MultiplyBlockTile<kBits, kIsRounded, 1, kSides>(product, top, first);
  }
}

template <bool kIsRounded>
void MultiplyBlocks(const BlockProduct& product) {
  if (product.b.bits == 2) return MultiplyBlocksOf<2, kIsRounded>(product);
  if (product.b.bits == 4) return MultiplyBlocksOf<4, kIsRounded>(product);
  MultiplyBlocksOf<8, false>(product);
}

template <int kBits = 2>
void UnpackPanel(const BlockPanels& b, float* rows, int64_t stride) {
  if constexpr (kBits < 8) {
    if (b.bits > kBits) return UnpackPanel<2 * kBits>(b, rows, stride);
  }
  for (int64_t block = 0; block < b.blocks; ++block) {
    for (int64_t vector = 0; vector < kPanelVectors; ++vector) {
      const BlockColumns columns(b, block, vector);
      float* to = rows + block * b.block * stride + vector * kLanes;
      for (int64_t index = 0; index < b.block * kBits / 32; ++index) {
        const Words word = columns.Word(index);
        OPWEAVE_EACH(element, 32 / kBits) {
          const Floats weight = columns.Weight<kBits>(word, element);
          std::memcpy(std::exchange(to, to + stride), &weight, sizeof(weight));
        }
      }
    }
  }
}

constexpr QuantizedMicrokernels kKernels = {kName,
                                            kLeftType,
                                            kLanes,
                                            kTileRows,
                                            (kTileVectors * kLanes),
                                            MultiplyIntegers<false>,
                                            PackSteps<kLeftType == kInt16 ? 2 : 4>,
                                            DepthwiseIf<kLeftType != kInt16>(),
                                            MultiplyBlocks<true>,
                                            MultiplyBlocks<false>,
                                            UnpackPanel<>};

/// For a processor whose AddCodes adds in 16 bits.
template <bool kInRuns = true>
constexpr QuantizedMicrokernels kKernelsInRuns = [] {
  QuantizedMicrokernels kernels = kKernels;
  kernels.left_type = kUint8;
  kernels.multiply_integers = MultiplyIntegers<kInRuns>;
  kernels.pack_steps = PackSteps<4>;
  kernels.convolve_depthwise = DepthwiseIf<kInRuns>();
  return kernels;
}();
// NOLINTEND(misc-definitions-in-headers)
