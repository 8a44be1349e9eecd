// Transposes a matrix while converting it between float32 and a 16-bit float.
#pragma once

#include "opweave/cuda/primitives.cuh"
#include "opweave/op/movement.h"
#include "opweave/op/template_inference.h"

namespace opweave::cuda {

/// A row of a tile is at least 128 bytes in either type.
inline constexpr int kTileSide = 64;

/// Each block takes tiles through shared memory, so that both its reads and its writes run along rows. A
/// thread reads kIn elements at a time and writes kOut.
template <class In, class Out, int kIn, int kOut>
__global__ void __launch_bounds__(kMaxBlockSize)
    TransposeCastKernel(const In* from, Out* to, int64_t rows, int64_t columns) {
  // The extra column spreads each column of the tile over the banks.
  __shared__ float tile[kTileSide][kTileSide + 1];
  const int64_t tiles_across = (columns + kTileSide - 1) / kTileSide;
  const int64_t tiles = tiles_across * ((rows + kTileSide - 1) / kTileSide);
  for (int64_t index = blockIdx.x; index < tiles; index += gridDim.x) {
    const int64_t top = index / tiles_across * kTileSide;
    const int64_t left = index % tiles_across * kTileSide;
#pragma unroll 4
    for (unsigned at = threadIdx.x * kIn; at < kTileSide * kTileSide; at += blockDim.x * kIn) {
      const unsigned row = at / kTileSide;
      const unsigned column = at % kTileSide;
      if (top + row >= rows || left + column >= columns) continue;
      const auto pack = Pack<In, kIn>::Load(from + (top + row) * columns + left + column);
#pragma unroll
      for (int lane = 0; lane < kIn; ++lane) tile[row][column + lane] = Widen(pack.lanes[lane]);
    }
    __syncthreads();
    for (unsigned at = threadIdx.x * kOut; at < kTileSide * kTileSide; at += blockDim.x * kOut) {
      const unsigned column = at / kTileSide;
      const unsigned row = at % kTileSide;
      if (top + row >= rows || left + column >= columns) continue;
      Pack<Out, kOut> pack;
#pragma unroll
      for (int lane = 0; lane < kOut; ++lane) pack.lanes[lane] = Narrow<Out>(tile[row + lane][column]);
      pack.Store(to + (left + column) * rows + top + row);
    }
    __syncthreads();
  }
}

template <class In, class Out>
void LaunchTransposeCast(const runtime::TensorView& x, const runtime::TensorView& y, const Launch& launch) {
  constexpr int kIn = 16 / sizeof(In);
  constexpr int kOut = 16 / sizeof(Out);
  const int64_t rows = x.dims[0];
  const int64_t columns = x.dims[1];
  const bool packed_in = columns % kIn == 0 && IsAligned(x.data);
  const bool packed_out = rows % kOut == 0 && IsAligned(y.data);
  const auto kernel =
      packed_in
          ? (packed_out ? TransposeCastKernel<In, Out, kIn, kOut> : TransposeCastKernel<In, Out, kIn, 1>)
          : (packed_out ? TransposeCastKernel<In, Out, 1, kOut> : TransposeCastKernel<In, Out, 1, 1>);
  const int64_t tiles = DivideUp(rows, kTileSide) * DivideUp(columns, kTileSide);
  LaunchKernel(kernel, DivideUp(tiles, launch.tuning.work_per_thread), launch.tuning.block_size,
               launch.stream, static_cast<const In*>(x.data), static_cast<Out*>(y.data), rows, columns);
}

/// The template that a user's spec names.
template <class Attributes, class In, class Out>
void TransposeCast(runtime::RoutineCall& call, const Launch& launch) {
  LaunchTransposeCast<In, Out>(call.input(0), ops::MakeInferredOutput(call, runtime::kElementTypeOf<Out>),
                               launch);
}

}  // namespace opweave::cuda
