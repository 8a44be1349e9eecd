// Fills a matrix with one value below its diagonal, one on it and one above.
#if defined(OPWEAVE_SIMD_TEMPLATES_FILL_TRIANGLES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OPWEAVE_SIMD_TEMPLATES_FILL_TRIANGLES_INL_H
#undef OPWEAVE_SIMD_TEMPLATES_FILL_TRIANGLES_INL_H
#else
#define OPWEAVE_SIMD_TEMPLATES_FILL_TRIANGLES_INL_H
#endif

#include <algorithm>

#include "opweave/simd/templates/runs-inl.h"
#include "opweave/templates/rules.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {

template <class U>
void FillTrianglesWithBits(const runtime::TemplateCall& call) {
  const int64_t rows = call.output.dims[0];
  const int64_t columns = call.output.dims[1];
  const auto* values = static_cast<const U*>(call.inputs[1].data);
  auto* matrix = static_cast<U*>(call.output.data);
  // Shares are ranges of elements, so that any proportions divide evenly.
  call.team.ForRanges(rows * columns, [&](int64_t begin, int64_t end) HWY_ATTR {
    const auto fill = [&](int64_t first, int64_t last, U value) HWY_ATTR {
      first = std::max(first, begin);
      FillRun(matrix + std::min(first, end), std::min(last, end) - first, value, call.stream);
    };
    if (begin == end) return;
    for (int64_t row = begin / columns; row < columns && row * columns < end; ++row) {
      const int64_t diagonal = row * columns + row;
      fill(row * columns, diagonal, values[0]);
      fill(diagonal, diagonal + 1, values[1]);
      fill(diagonal + 1, (row + 1) * columns, values[2]);
    }
    if (rows > columns) fill(columns * columns, end, values[0]);
    if (call.stream) hwy::FlushStream();
  });
}

template <class Attributes, class In, class Out>
void FillTriangles(const runtime::TemplateCall& call) {
  FillTrianglesWithBits<Word<Out>>(call);
}

}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
