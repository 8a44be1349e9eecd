// The tiles that multiply bytes by bytes. It is a part of quantized_tiles-inl.h.

// NOLINTBEGIN(misc-definitions-in-headers): each copy has a namespace of its own.
OPWEAVE_PRIMITIVE Ints SignBits(bool are_set) { return Splat<Ints>(are_set ? ~0x7F7F7F7F : 0); }

OPWEAVE_PRIMITIVE Ints WrappingSum(Ints a, Ints b) {
  return reinterpret_cast<Ints>(reinterpret_cast<Words>(a) + reinterpret_cast<Words>(b));
}

/// Packs 16 columns from `left` in steps of two rows.
inline void PackPairs(const WeightRows& rows, int64_t left, int64_t step_bytes) {
  using Row [[gnu::vector_size(16)]] = uint8_t;
  using Shorts [[gnu::vector_size(16)]] = uint16_t;
  // So many unsigned bytes add up within 16 bits.
  constexpr int64_t kMostAdded = 256;
  const uint8_t lift = rows.is_signed ? 0x80 : 0;
  Row padding = {};
  for (int64_t at = 0; at < 16; ++at)
    padding[at] = (rows.padding != nullptr ? rows.padding[left + at] : 0) + 0x80;
  const uint8_t* from = rows.first + left;
  const int64_t stride = rows.stride;
  int8_t* to = rows.steps + 2 * left;
  for (int64_t front = 0; front < rows.depth; front += kMostAdded) {
    const int64_t depth = std::min(kMostAdded, rows.depth - front);
    // The sums of the even columns are what the odd ones leave of `both`.
    Shorts both = {};
    Shorts odd = {};
    const auto read = [&](const uint8_t* start) __attribute__((always_inline)) {
      const Row row = Load<Row>(start) ^ lift;
      both += reinterpret_cast<Shorts>(row);
      odd += reinterpret_cast<Shorts>(row) >> 8;
      return row;
    };
    for (int64_t done = 0; done < depth; done += 2, to += step_bytes) {
      const Row a = read(from + (front + done) * stride) ^ 0x80;
      const Row b = (done + 1 < depth ? read(from + (front + done + 1) * stride) : padding) ^ 0x80;
      const Row low = __builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
      const Row high =
          __builtin_shufflevector(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
      std::memcpy(to, &low, sizeof(low));
      std::memcpy(to + sizeof(low), &high, sizeof(high));
    }
    const Shorts even = both - (odd << 8);
    const Shorts sums[] = {__builtin_shufflevector(even, odd, 0, 8, 1, 9, 2, 10, 3, 11),
                           __builtin_shufflevector(even, odd, 4, 12, 5, 13, 6, 14, 7, 15)};
    OPWEAVE_EACH(half, 2) {
      using Totals [[gnu::vector_size(32)]] = uint32_t;
      Totals totals;
      std::memcpy(&totals, rows.sums + left + 8 * half, sizeof(totals));
      totals += __builtin_convertvector(sums[half], Totals) - static_cast<uint32_t>(0x80 * depth);
      std::memcpy(rows.sums + left + 8 * half, &totals, sizeof(totals));
    }
  }
}

template <int64_t kElements>
void PackSteps(const WeightRows& given) {
  using Pairs [[gnu::vector_size(sizeof(Ints) / 2)]] = uint16_t;
  static constexpr int32_t kLaneNumbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  const WeightRows rows = given;
  const int64_t step_bytes = RoundUp(rows.columns, kLanes) * kElements;
  // They are added up as unsigned bytes.
  const int32_t lift = rows.is_signed ? 0x80 : 0;
  int64_t left = 0;
  for (; kElements == 2 && left + 16 <= rows.columns; left += 16) PackPairs(rows, left, step_bytes);
  for (; left < rows.columns; left += kLanes) {
    const int64_t count = rows.columns - left;
    const Ints is_column = Load<Ints>(kLaneNumbers) < static_cast<int32_t>(std::min(count, kLanes));
    const Ints padding = (rows.padding != nullptr ? Load<Ints>(rows.padding + left) : Ints{}) + 0x80;
    int8_t* to = rows.steps + left * kElements;
    Ints sum = {};
    const uint8_t* from = rows.first + left;
    const auto pack_step = [&](int64_t elements, int64_t columns) __attribute__((always_inline)) {
      Words word = {};
      OPWEAVE_EACH(element, kElements) {
        Ints lifted = padding;
        if (element < elements) {
          lifted = WidenBytes(from + element * rows.stride, columns) ^ lift;
          sum += lifted;
        }
        word |= reinterpret_cast<Words>(lifted) << 8 * element;
      }
      const Ints step = (reinterpret_cast<Ints>(word) ^ SignBits(true)) & is_column;
      const auto pairs = __builtin_convertvector(step, Pairs);
      kElements == 2 ? std::memcpy(to, &pairs, sizeof(pairs)) : std::memcpy(to, &step, sizeof(step));
      to += step_bytes;
    };
    int64_t depth = rows.depth;
    // A whole vector may be read as long as it ends within the last row.
    for (; depth > kElements && (depth - kElements) * rows.stride + count >= kLanes;
         depth -= kElements, from += kElements * rows.stride)
      pack_step(kElements, kLanes);
    for (; depth > kElements; depth -= kElements, from += kElements * rows.stride)
      pack_step(kElements, count);
    pack_step(depth, count);
    sum = WrappingSum(Load<Ints>(rows.sums + left),
                      (sum - static_cast<int32_t>(0x80 * rows.depth)) & is_column);
    std::memcpy(rows.sums + left, &sum, sizeof(sum));
  }
}

/// The totals before any product. It also prefetches what a later tile stores and reads.
template <int64_t kRows, int64_t kVectors>
OPWEAVE_PRIMITIVE void StartTile(const IntegerStrip& strip, int64_t top, Ints (&totals)[kRows][kVectors]) {
  const ByteResults* bytes = strip.bytes;
  const int32_t* offsets = bytes != nullptr ? bytes->offsets : strip.words->offsets;
  OPWEAVE_EACH(vector, kVectors) {
    OPWEAVE_EACH(row, kRows) totals[row][vector] = Load<Ints>(offsets + vector * kLanes);
  }
  for (const ZeroTerm& term : strip.zero_terms) {
    if (term.of_columns == nullptr) continue;
    OPWEAVE_EACH(row, kRows) {
      OPWEAVE_EACH(vector, kVectors)
      totals[row][vector] = reinterpret_cast<Ints>(reinterpret_cast<Words>(totals[row][vector]) -
                                                   Load<Words>(term.of_columns + vector * kLanes) *
                                                       static_cast<uint32_t>(term.of_rows[top + row]));
    }
  }
  if (kRows < kTileRows) return;
  if (bytes == nullptr) {
    const WordResults& words = *strip.words;
    if (words.ahead == 0) return;
    OPWEAVE_EACH(row, kRows) {
      for (int64_t line = 0; line < 4 * kVectors * kLanes; line += 64)
        PrefetchAt(words.y, 4 * (top + row) * words.stride + line + words.ahead);
    }
    return;
  }
  OPWEAVE_EACH(row, kRows) {
    const int64_t ahead = (top + row + 2 * kTileRows) * bytes->stride;
    PrefetchAt(bytes->y, ahead);
    if (bytes->residual != nullptr) PrefetchAt(bytes->residual, ahead);
  }
}

template <int64_t kRows, int64_t kVectors>
OPWEAVE_PRIMITIVE void TakeOffZeros(const int32_t* zeros, Ints (&totals)[kRows][kVectors]) {
  OPWEAVE_EACH(row, kRows) {
    const auto sum = reinterpret_cast<Words>(Splat<Ints>(totals[row][kVectors - 1][kLanes - 1]));
    OPWEAVE_EACH(vector, kVectors)
    totals[row][vector] = reinterpret_cast<Ints>(reinterpret_cast<Words>(totals[row][vector]) -
                                                 Load<Words>(zeros + vector * kLanes) * sum);
  }
}

/// One vector of a row, before its zero point is added and it is saturated.
OPWEAVE_PRIMITIVE Floats Rescaled(Ints total, const ByteResults& results, int64_t vector) {
  return __builtin_convertvector(total, Floats) * Load<Floats>(results.scales + vector * kLanes);
}

/// The same with the residual, and with the zero point. `count` may be over a vector.
OPWEAVE_PRIMITIVE Floats WithResidual(Floats value, const ByteResults& results, int64_t start,
                                      int64_t count) {
  constexpr float kRounder = 0x1.8p23F;
  const auto least = Splat<Floats>(static_cast<float>(-results.zero));
  const Floats most = least + 255;
  const Floats above = value > least ? value : least;
  const Floats own = (above < most ? above : most) + kRounder - kRounder;
  const Ints other = WidenBytes(results.residual + start, count) ^ (SignBits(results.is_signed) & 0xFF);
  return MulAdd(own, Splat<Floats>(results.own_factor),
                MulAdd(__builtin_convertvector(other, Floats), Splat<Floats>(results.residual_factor),
                       Splat<Floats>(results.shift)));
}

/// Four vectors pack into one, so narrow rows go in pairs.
template <int64_t kRows, int64_t kVectors>
OPWEAVE_PRIMITIVE void StoreTileAsBytes(const Ints (&totals)[kRows][kVectors], const ByteResults results,
                                        int64_t top) {
  constexpr int64_t kTogether = kVectors <= 2 && kRows % 2 == 0 ? 2 : 1;
  constexpr int64_t kShare = 4 / kTogether;
  OPWEAVE_EACH(group, kRows / kTogether) {
    const int64_t start = (top + group * kTogether) * results.stride;
    Floats values[kTogether][kVectors];
    OPWEAVE_EACH(row, kTogether) {
      OPWEAVE_EACH(vector, kVectors)
      values[row][vector] = Rescaled(totals[group * kTogether + row][vector], results, vector);
    }
    if (results.residual != nullptr) {
      OPWEAVE_EACH(row, kTogether) {
        OPWEAVE_EACH(vector, kVectors)
        values[row][vector] =
            WithResidual(values[row][vector], results, start + row * results.stride + vector * kLanes,
                         vector + 1 < kVectors ? kLanes : results.columns - vector * kLanes);
      }
    }
    Ints wholes[4];
    OPWEAVE_EACH(at, 4) wholes[at] = Rounded(values[at / kShare][at % kShare % kVectors]);
    const Ints bytes = InOrder(PackBytes(wholes, results.residual != nullptr ? int16_t{0} : results.zero)) ^
                       SignBits(results.is_signed);
    if constexpr (kTogether == 2) {
      StoreHalves(bytes, results.y + start, results.y + start + results.stride, results.columns);
    } else {
      StoreBytes(bytes, results.y + start, results.columns);
    }
  }
}

template <int64_t kRows, int64_t kVectors>
OPWEAVE_PRIMITIVE void StoreTileAsWords(const Ints (&totals)[kRows][kVectors], const WordResults results,
                                        int64_t top) {
  if (results.scales == nullptr && results.columns == kVectors * kLanes) {
    auto* to = static_cast<int32_t*>(results.y) + top * results.stride;
    OPWEAVE_EACH(row, kRows) {
      OPWEAVE_EACH(vector, kVectors) {
        const Ints total = totals[row][vector];
        std::memcpy(to + row * results.stride + vector * kLanes, &total, sizeof(total));
      }
    }
    return;
  }
  OPWEAVE_EACH(row, kRows) {
    Ints words[kVectors];
    OPWEAVE_EACH(vector, kVectors) words[vector] = totals[row][vector];
    if (results.scales != nullptr) {
      OPWEAVE_EACH(vector, kVectors)
      words[vector] = reinterpret_cast<Ints>(__builtin_convertvector(words[vector], Floats) *
                                                 Load<Floats>(results.scales + vector * kLanes) +
                                             Load<Floats>(results.bias + vector * kLanes));
    }
    uint8_t* to = static_cast<uint8_t*>(results.y) + 4 * (top + row) * results.stride;
    OPWEAVE_EACH(vector, kVectors - 1) {
      const Ints whole = words[vector];
      std::memcpy(to + 4 * vector * kLanes, &whole, sizeof(whole));
    }
    constexpr int64_t kLast = (kVectors - 1) * kLanes;
    StoreBytes(words[kVectors - 1], to + 4 * kLast, 4 * (results.columns - kLast));
  }
}

/// Where the products of a step go.
enum class Into {
  kTotals,
  kTotalsOfWidened,  ///< The weights are already of the left type, and have lost their zeros.
  kRunSums,          ///< Of 16 bits.
  kTotalsAsOwnRun,   ///< Through such sums.
};

template <Into kInto, int64_t kVectors>
OPWEAVE_PRIMITIVE void LoadWeights(const int8_t*& b, const int16_t* zeros, Ints (&weights)[kVectors]) {
  using Shorts [[gnu::vector_size(sizeof(Ints))]] = int16_t;
  constexpr int64_t kBytes = kInto == Into::kTotals ? kStepBytes : sizeof(Ints);
  OPWEAVE_EACH(vector, kVectors)
  weights[vector] = kInto == Into::kTotals ? LoadStep(b + vector * kBytes) : Load<Ints>(b + vector * kBytes);
  b += kVectors * kBytes;
  if (zeros != nullptr) {
    OPWEAVE_EACH(vector, kVectors)
    weights[vector] = reinterpret_cast<Ints>(reinterpret_cast<Shorts>(weights[vector]) -
                                             Load<Shorts>(zeros + 2 * vector * kLanes));
  }
}

template <Into kInto, int64_t kRows, int64_t kVectors>
OPWEAVE_PRIMITIVE void AddTileStep(const std::byte* const (&a)[kRows], int64_t at, const int8_t*& b,
                                   Ints (&sums)[kRows][kVectors], const int16_t* zeros = nullptr) {
  Ints weights[kVectors];
  LoadWeights<kInto>(b, zeros, weights);
  OPWEAVE_EACH(row, kRows) {
    const auto inputs = Splat<Ints>(Load<int32_t>(a[row] + at));
    OPWEAVE_EACH(vector, kVectors) {
      Ints& sum = sums[row][vector];
      if constexpr (kInto == Into::kTotals || kInto == Into::kTotalsOfWidened) {
        sum = AddStep(sum, inputs, weights[vector]);
      } else if constexpr (kInto == Into::kRunSums) {
#if HWY_ARCH_X86_64  // Only there are runs used.
        OPWEAVE_ADD_IN_PLACE("w", sum, AddCodes(Ints{}, inputs, weights[vector]));
#endif
      } else {
        sum = WrappingSum(sum, Total(AddCodes(Ints{}, inputs, weights[vector])));
        OPWEAVE_KEEP_IN_REGISTER(sum);
      }
    }
  }
}

template <int64_t kRows, int64_t kVectors>
OPWEAVE_PRIMITIVE void AddRuns(const IntegerStrip& strip, const std::byte* const (&a)[kRows],
                               Ints (&totals)[kRows][kVectors]) {
  const int8_t* b = strip.b;
  const int64_t* offsets = strip.a_offsets;
  const StepRun* run = strip.runs.data();
  const StepRun* const end = run + strip.runs.size();
  for (; run != end && run->steps == 1; ++run)
    AddTileStep<Into::kTotalsAsOwnRun>(a, offsets[run->segment] + 4 * int64_t{run->first_step}, b, totals);
  if (run == end) return;
  // The sums of a longer run fill the registers, so the totals wait in memory.
  Ints waiting[kRows][kVectors];
  OPWEAVE_EACH(row, kRows) { OPWEAVE_EACH(vector, kVectors) waiting[row][vector] = totals[row][vector]; }
  for (; run != end; ++run) {
    asm("" : "+m"(waiting));
    Ints sums[kRows][kVectors] = {};
    int64_t at = offsets[run->segment] + 4 * int64_t{run->first_step};
    const int64_t last = at + 4 * int64_t{run->steps - 1};
    AddTileStep<Into::kRunSums>(a, at, b, sums);
    while (at != last) AddTileStep<Into::kRunSums>(a, at += 4, b, sums);
    OPWEAVE_EACH(row, kRows) {
      OPWEAVE_EACH(vector, kVectors)
      waiting[row][vector] = WrappingSum(waiting[row][vector], Total(sums[row][vector]));
    }
  }
  asm("" : "+m"(waiting));
  OPWEAVE_EACH(row, kRows) { OPWEAVE_EACH(vector, kVectors) totals[row][vector] = waiting[row][vector]; }
}

/// With each step, it prefetches `next_step` more bytes of the weights, from `next` bytes into the strip.
template <Into kInto, int64_t kRows, int64_t kVectors>
OPWEAVE_PRIMITIVE void AddSegments(const IntegerStrip& strip, const std::byte* const (&a)[kRows],
                                   const int8_t* b, int64_t next, int64_t next_step, const int16_t* zeros,
                                   Ints (&totals)[kRows][kVectors]) {
  for (int64_t segment = 0; segment < strip.segments; ++segment) {
    int64_t at = strip.a_offsets[segment];
    const int64_t end = at + 4 * strip.steps;
    if constexpr (kRows == 1 && kLeftType == kInt16) {
      // A step of one row is so brief that the loop's own work would count.
#pragma GCC unroll 4
      for (; at != end; at += 4) AddTileStep<kInto>(a, at, b, totals, zeros);
    }
    for (; at != end; at += 4, next += next_step) {
      PrefetchAt<kSecondLevel>(strip.b, next);
      AddTileStep<kInto>(a, at, b, totals, zeros);
    }
  }
}

/// `widened` is null, or has the weights for Into::kTotalsOfWidened.
template <bool kInRuns, int64_t kRows, int64_t kVectors>
[[gnu::noinline]] void MultiplyIntegerTile(const IntegerStrip& strip, const int8_t* widened, int64_t top,
                                           int64_t next, int64_t next_step) {
  Ints totals[kRows][kVectors];
  StartTile(strip, top, totals);
  const std::byte* a[kRows];
  OPWEAVE_EACH(row, kRows) a[row] = strip.a_rows[top + row];
  if constexpr (kInRuns) {
    AddRuns(strip, a, totals);
  } else if (kLeftType == kInt16 && kRows == kTileRows && widened != nullptr) {
    AddSegments<Into::kTotalsOfWidened>(strip, a, widened, next, next_step, nullptr, totals);
  } else if (kLeftType == kInt16 && strip.zero_pairs != nullptr) {
    AddSegments<Into::kTotals>(strip, a, strip.b, next, next_step, strip.zero_pairs, totals);
  } else {
    AddSegments<Into::kTotals>(strip, a, strip.b, next, next_step, nullptr, totals);
  }
  if (strip.zeros_by_last_column != nullptr) TakeOffZeros(strip.zeros_by_last_column, totals);
  strip.bytes != nullptr ? StoreTileAsBytes(totals, *strip.bytes, top)
                         : StoreTileAsWords(totals, *strip.words, top);
}

/// Whether the totals are stored as they are, from one segment, in whole vectors.
inline bool IsBare(const IntegerStrip& strip) {
  return strip.segments == 1 && strip.words != nullptr && strip.words->scales == nullptr &&
         strip.words->columns == strip.columns && strip.zeros_by_last_column == nullptr &&
         strip.zero_terms[0].of_columns == nullptr && strip.zero_terms[1].of_columns == nullptr;
}

/// All whole tiles of a bare strip. If it is shallow, starting a general tile would cost as much as its
/// steps.
template <int64_t kVectors>
[[gnu::noinline]] void MultiplyBareTiles(const IntegerStrip& strip, const int8_t* widened) {
  const WordResults results = *strip.words;
  const int64_t begin = strip.a_offsets[0];
  const int64_t end = begin + 4 * strip.steps;
  const std::byte* const* a_rows = strip.a_rows;
  auto* to = static_cast<int32_t*>(results.y);
  for (int64_t left = strip.rows; left >= kTileRows; left -= kTileRows) {
    Ints totals[kTileRows][kVectors];
    const std::byte* a[kTileRows];
    OPWEAVE_EACH(row, kTileRows) {
      a[row] = *a_rows++;
      OPWEAVE_EACH(vector, kVectors) totals[row][vector] = Load<Ints>(results.offsets + vector * kLanes);
    }
    const int8_t* b = widened;
    for (int64_t at = begin; at != end; at += 4) AddTileStep<Into::kTotalsOfWidened>(a, at, b, totals);
#pragma GCC unroll 16
    for (const auto& row : totals) {
      for (int64_t line = 0; line < 4 * kVectors * kLanes; line += 64) PrefetchAt(to, line + results.ahead);
      OPWEAVE_EACH(vector, kVectors) {
        const Ints total = row[vector];
        std::memcpy(to + vector * kLanes, &total, sizeof(total));
      }
      to += results.stride;
    }
  }
}

/// The next strip lies right after this one, and each whole tile prefetches a share of it.
template <bool kInRuns, int64_t kVectors = kTileVectors>
void MultiplyIntegers(const IntegerStrip& strip) {
  if constexpr (kVectors > 1) {
    if (strip.columns < kVectors * kLanes) return MultiplyIntegers<kInRuns, kVectors - 1>(strip);
  }
  const int64_t steps = strip.segments * strip.steps;
  const int64_t next_step = DivideUp(kVectors * kStepBytes, std::max<int64_t>(strip.rows / kTileRows, 4));
  int64_t next = steps * kVectors * kStepBytes;
  // If many tiles share a shallow strip, it is widened once for them all.
  constexpr int64_t kMostWidenedSteps =
      kLeftType == kInt16 && !kInRuns ? 16384 / (kVectors * sizeof(Ints)) : 1;
  Ints wide[kMostWidenedSteps][kVectors];
  const int8_t* widened = nullptr;
  if (kMostWidenedSteps > 1 && steps <= kMostWidenedSteps && strip.rows >= 4 * kTileRows) {
    const int8_t* b = strip.b;
    for (int64_t step = 0; step < steps; ++step) LoadWeights<Into::kTotals>(b, strip.zero_pairs, wide[step]);
    widened = reinterpret_cast<const int8_t*>(wide);
  }
  int64_t top = 0;
  if constexpr (kMostWidenedSteps > 1) {
    constexpr int64_t kShallowSteps = 64;
    if (widened != nullptr && steps <= kShallowSteps && IsBare(strip)) {
      MultiplyBareTiles<kVectors>(strip, widened);
      top = strip.rows / kTileRows * kTileRows;
    }
  }
  for (; top + kTileRows <= strip.rows; top += kTileRows, next += steps * next_step)
    MultiplyIntegerTile<kInRuns, kTileRows, kVectors>(strip, widened, top, next, next_step);
  for (; top + 2 <= strip.rows; top += 2)
    MultiplyIntegerTile<kInRuns, 2, kVectors>(strip, nullptr, top, 0, 0);
  if (top < strip.rows) MultiplyIntegerTile<kInRuns, 1, kVectors>(strip, nullptr, top, 0, 0);
}
// NOLINTEND(misc-definitions-in-headers)
