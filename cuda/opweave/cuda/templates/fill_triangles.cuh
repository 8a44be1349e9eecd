// Fills a matrix with one value below its diagonal, one on it and one above.
#pragma once

#include "opweave/cuda/launch.cuh"
#include "opweave/templates/rules.h"

namespace opweave::cuda {

/// Packs run on from one row into the next, so any width gets whole accesses.
template <class U, int N>
__global__ void __launch_bounds__(kMaxBlockSize)
    FillTrianglesKernel(U* matrix, int64_t elements, int64_t columns, U lower, U diagonal, U upper) {
  ForEachItem((elements + N - 1) / N, [&](int64_t item) {
    const int64_t first = item * N;
    int64_t row = first / columns;
    int64_t column = first - row * columns;
    Pack<U, N> pack;
#pragma unroll
    for (int lane = 0; lane < N; ++lane) {
      pack.lanes[lane] = column < row ? lower : (column == row ? diagonal : upper);
      if (++column == columns) column = 0, ++row;
    }
    if (first + N <= elements) return pack.Store(matrix + first);
#pragma unroll
    for (int lane = 0; lane < N; ++lane) {
      if (first + lane < elements) matrix[first + lane] = pack.lanes[lane];
    }
  });
}

template <class Attributes, class In, class Out>
void FillTriangles(const runtime::TemplateCall& call, const Launch& launch) {
  using U = Word<sizeof(Out)>;
  constexpr int kPackLength = 16 / sizeof(U);
  const int64_t elements = runtime::ElementCount(call.output.shape());
  const auto* values = static_cast<const U*>(call.inputs[1].data);
  const bool packed = IsAligned(call.output.data);
  LaunchOverItems(packed ? FillTrianglesKernel<U, kPackLength> : FillTrianglesKernel<U, 1>,
                  DivideUp(elements, packed ? kPackLength : 1), launch, static_cast<U*>(call.output.data),
                  elements, call.output.dims[1], values[0], values[1], values[2]);
}

}  // namespace opweave::cuda
