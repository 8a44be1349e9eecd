// The tiles of an UnpackedProduct. It follows quantized_tiles-inl.h, on x86 and where the left type is int16.

// NOLINTBEGIN(misc-definitions-in-headers): each copy has a namespace of its own.
/// The totals of a tile. Each two vectors have their columns in the order of WidenRows.
template <int64_t kRows, int64_t kVectors>
struct UnpackedTile {
  template <bool kIsSigned>
  [[gnu::always_inline]] void AddTwoRows(const int16_t* a, int64_t a_stride, const uint8_t* first,
                                         const uint8_t* second) {
    OPWEAVE_EACH(pair, kVectors / 2) {
      Ints weights[2];
      WidenRows<kIsSigned>(first + 2 * pair * kLanes, second + 2 * pair * kLanes, weights);
      OPWEAVE_EACH(row, kRows) {
        const auto inputs = Splat<Ints>(Load<int32_t>(a + row * a_stride));
        OPWEAVE_EACH(half, 2)
        totals[row][2 * pair + half] = AddStep(totals[row][2 * pair + half], inputs, weights[half]);
      }
    }
  }

  [[gnu::always_inline]] void Store(const UnpackedProduct& product, int64_t top, int64_t left) {
    const int32_t* offsets = product.bytes != nullptr ? product.bytes->offsets : product.words->offsets;
    OPWEAVE_EACH(row, kRows) {
      OPWEAVE_EACH(pair, kVectors / 2) PutInOrder(totals[row][2 * pair], totals[row][2 * pair + 1]);
      OPWEAVE_EACH(vector, kVectors)
      totals[row][vector] = WrappingSum(totals[row][vector], Load<Ints>(offsets + left + vector * kLanes));
    }
    if (const ByteResults* bytes = product.bytes) {
      return StoreTileAsBytes(totals,
                              {bytes->y + left, bytes->stride, kVectors * kLanes, nullptr,
                               bytes->scales + left, bytes->zero, bytes->is_signed},
                              top);
    }
    const WordResults& words = *product.words;
    const bool is_scaled = words.scales != nullptr;
    StoreTileAsWords(totals,
                     {static_cast<int32_t*>(words.y) + left, words.stride, kVectors * kLanes, nullptr,
                      is_scaled ? words.scales + left : nullptr, is_scaled ? words.bias + left : nullptr},
                     top);
  }

  Ints totals[kRows][kVectors];
};

/// Some rows from `top`, for the rows of b from `front` to `back`. Between two such parts the totals wait in
/// `product.carried`. The last tile overlaps the one before.
template <bool kIsSigned, int64_t kRows, int64_t kVectors>
[[gnu::noinline]] void MultiplyUnpackedRows(const UnpackedProduct& product, int64_t top, int64_t front,
                                            int64_t back) {
  constexpr int64_t kColumns = kVectors * kLanes;
  const int64_t a_stride = product.a_stride;
  const int64_t b_stride = product.b_stride;
  for (int64_t start = 0; start < product.columns; start += kColumns) {
    const int64_t left = std::min(start, product.columns - kColumns);
    const int64_t carried = top * product.carried_stride() + start * kRows;
    UnpackedTile<kRows, kVectors> tile;
    OPWEAVE_EACH(row, kRows) {
      OPWEAVE_EACH(vector, kVectors)
      tile.totals[row][vector] =
          front == 0 ? Splat<Ints>(product.row_offsets[top + row])
                     : Load<Ints>(product.carried + carried + row * kColumns + vector * kLanes);
    }
    const int16_t* a = product.a + top * a_stride + front;
    const uint8_t* b = product.b + front * b_stride + left;
    // An odd last row meets the 0 that pads a.
    for (int64_t rest = back - front; rest > 0; rest -= 2, a += 2, b += 2 * b_stride)
      tile.template AddTwoRows<kIsSigned>(a, a_stride, b, rest > 1 ? b + b_stride : b);
    if (back == product.depth) {
      tile.Store(product, top, left);
      continue;
    }
    OPWEAVE_EACH(row, kRows) {
      OPWEAVE_EACH(vector, kVectors) {
        const Ints total = tile.totals[row][vector];
        std::memcpy(product.carried + carried + row * kColumns + vector * kLanes, &total, sizeof(total));
      }
    }
  }
}

template <bool kIsSigned, int64_t kRows = kTileRows>
void MultiplyUnpackedFrom(const UnpackedProduct& product, int64_t top, int64_t front, int64_t back) {
  for (; top + kRows <= product.rows; top += kRows) {
    if constexpr (kRows <= 2) {
      if (product.columns >= 4 * kLanes) {
        MultiplyUnpackedRows<kIsSigned, kRows, 4>(product, top, front, back);
        continue;
      }
    }
    MultiplyUnpackedRows<kIsSigned, kRows, 2>(product, top, front, back);
  }
  if constexpr (kRows > 1) MultiplyUnpackedFrom<kIsSigned, kRows - 1>(product, top, front, back);
}

inline void MultiplyUnpacked(const UnpackedProduct& product) {
  if (2 * kLanes > UnpackedProduct::kFewestColumns && product.columns < 2 * kLanes)
    return avx2::MultiplyUnpacked(product);
  // Short rows lie so close that they are one stream.
  const int64_t part =
      UnpackedProduct::kPartDepth * std::max<int64_t>(256 / std::max(product.b_stride, product.columns), 1);
  for (int64_t front = 0; front < product.depth; front += part) {
    const int64_t back = std::min(front + part, product.depth);
    (product.is_signed ? MultiplyUnpackedFrom<true> : MultiplyUnpackedFrom<false>)(product, 0, front, back);
  }
}
// NOLINTEND(misc-definitions-in-headers)
