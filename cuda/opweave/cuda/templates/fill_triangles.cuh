// Fills a matrix with one value below its diagonal, one on it and one above.
#pragma once

#include "opweave/cuda/launch.cuh"
#include "opweave/op/movement.h"
#include "opweave/op/template_inference.h"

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

/// `lower_to_upper` is on the host.
template <class T>
void LaunchFillTriangles(const runtime::TensorView& lower_to_upper, const runtime::TensorView& y,
                         const Launch& launch) {
  using U = Word<sizeof(T)>;
  constexpr int kPackLength = 16 / sizeof(U);
  const int64_t elements = runtime::ElementCount(y.shape());
  const auto* values = static_cast<const U*>(lower_to_upper.data);
  const bool packed = IsAligned(y.data);
  LaunchOverItems(packed ? FillTrianglesKernel<U, kPackLength> : FillTrianglesKernel<U, 1>,
                  DivideUp(elements, packed ? kPackLength : 1), launch, static_cast<U*>(y.data), elements,
                  y.dims[1], values[0], values[1], values[2]);
}

/// The template that a user's spec names.
template <class Attributes, class In, class Out>
void FillTriangles(runtime::RoutineCall& call, const Launch& launch) {
  LaunchFillTriangles<Out>(call.input(1), ops::MakeInferredOutput(call, runtime::kElementTypeOf<Out>),
                           launch);
}

}  // namespace opweave::cuda
