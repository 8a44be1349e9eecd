#include "opweave/routines/prepacked_weights.h"

#include <algorithm>

#include "opweave/base/strided_copy.h"
#include "opweave/memory/pages.h"
#include "opweave/microkernels/gemm.h"
#include "opweave/routines/thin_products.h"

namespace opweave::routines {

using namespace runtime;
using microkernels::GemmMicrokernel;
using microkernels::Matrix;

PrepackedStrips::PrepackedStrips(const Tensor& packed)
    : strips_(packed.data(), packed.element_type(), packed.shape()[2]),
      depth_(packed.shape()[1]),
      end_(strips_.data + packed.size_bytes()) {}

std::span<const std::byte> PrepackedStrips::Rows(const std::byte* first, int64_t rows) const {
  return {first, static_cast<size_t>(std::min(rows * row_bytes(), end_ - first))};
}

std::span<const std::byte> PrepackedStrips::Ahead(const std::byte* first, int64_t rows,
                                                  int64_t passes) const {
  constexpr int64_t kLatencyBytes = 6 << 10;
  // The first pass needs every row, so the prefetches lead by the other passes' share. A lone pass outruns
  // them, and was measured to be fastest with a whole strip's lead.
  const int64_t most_bytes = std::min(kStripDepth, depth_) * row_bytes();
  const int64_t lead = passes == 1 ? most_bytes : most_bytes - most_bytes / passes + kLatencyBytes;
  return Rows(first + std::min(lead, end_ - first), rows);
}

Tensor PrepackWeights(const Window& b, InstructionSet instruction_set, bool is_disposable) {
  constexpr size_t kPieceBytes = size_t{2} << 20;
  constexpr size_t kLargeBytes = size_t{16} << 20;
  const GemmMicrokernel& kernel = microkernels::GemmFor(b.view().element_type, instruction_set);
  const int64_t depth = b.shape()[0];
  const int64_t columns = b.shape()[1];
  const int64_t strip_columns = std::min(kernel.tile_columns, RoundUp(columns, kernel.lanes));
  const Matrix weights(b.view().data, b.view().element_type, b.stride(0), b.stride(1));
  if (columns <= kNarrowColumns) {
    // An element to spare gives even an empty one an address.
    Tensor transposed(weights.type, {columns * depth + 1});
    CopyAxis axes[] = {{columns, b.stride(1) * weights.width, depth * weights.width},
                       {depth, b.stride(0) * weights.width, weights.width}};
    if (columns * depth > 0) StridedCopy(weights.data, transposed.view().bytes(), weights.width, axes);
    return transposed;
  }
  Tensor packed(weights.type, {DivideUp(columns, strip_columns), depth, strip_columns});
  const auto pack = [&](int64_t top, int64_t bottom, int64_t first_column, int64_t end_column) {
    for (int64_t left = first_column; left < end_column && top < bottom; left += strip_columns) {
      kernel.prepack(weights.From(top, left), bottom - top, std::min(strip_columns, columns - left),
                     packed.view().bytes() + (left * depth + top * strip_columns) * weights.width,
                     strip_columns);
    }
  };
  const bool by_rows = b.stride(0) == columns && b.stride(1) == 1;
  if (!is_disposable || packed.size_bytes() < kLargeBytes ||
      !(by_rows || (b.stride(0) == 1 && b.stride(1) == depth))) {
    pack(0, depth, 0, columns);
    return packed;
  }
  // A few rows reach into every strip.
  const SmallPages small_pages({packed.view().bytes(), by_rows ? packed.size_bytes() : 0});
  const int64_t lines = by_rows ? depth : columns;
  const auto line_bytes = static_cast<size_t>((by_rows ? columns : depth) * weights.width);
  const int64_t piece =
      RoundUp(static_cast<int64_t>(kPieceBytes / line_bytes) + 1, by_rows ? 16 : strip_columns);
  for (int64_t first = 0; first < lines; first += piece) {
    const int64_t end = std::min(first + piece, lines);
    by_rows ? pack(first, end, 0, columns) : pack(0, depth, first, end);
    DiscardPages({b.view().bytes() + first * line_bytes, (end - first) * line_bytes});
  }
  return packed;
}

Window PrepackedColumn(const Tensor& packed, int64_t depth, int64_t column) {
  Window all(packed.view());
  if (packed.shape().size() == 1) return all.Narrow(0, column * depth, depth);
  const int64_t strip_columns = packed.shape().back();
  return all.Select(2, column % strip_columns).Select(0, column / strip_columns);
}

}  // namespace opweave::routines
