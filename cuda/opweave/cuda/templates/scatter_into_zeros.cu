// A stable sort brings together the updates of each slice, so that one thread can apply them in index order.
// There is no atomic addition, and so results repeat bit for bit.
#include "opweave/cuda/templates/scatter_into_zeros.cuh"

#include <cub/device/device_radix_sort.cuh>

#include "opweave/cuda/device_scope.cuh"
#include "opweave/cuda/primitives.cuh"

namespace opweave::cuda {
namespace {

using ops::ScatterLayout;
using ops::ScatterOptions;
using runtime::TensorView;
using Reduction = ops::ScatterReduction;

__device__ int index_error_flag = 0;

struct Axes {
  int64_t length[runtime::kMaxRank];
};

/// Gives each update its slice of the output. A skipped one gets `layout.slices`, which sorts last.
__global__ void __launch_bounds__(kMaxBlockSize)
    FindTargetsKernel(const int64_t* indices, const __grid_constant__ Axes axes, ScatterLayout layout,
                      ScatterOptions options, uint64_t* targets, int64_t* sources, int* error_flag) {
  ForEachItem(layout.updates, [&](int64_t update) {
    uint64_t target = 0;
    bool masked = false;
    bool outside = false;
    for (size_t axis = 0; axis < layout.depth; ++axis) {
      const int64_t index = indices[update * layout.depth + axis];
      const int64_t length = axes.length[axis];
      masked = masked || (options.is_masked && index == options.masked_value);
      outside = outside || index < -length || index >= length;
      target = target * length + (index < 0 ? index + length : index);
    }
    if (outside && !masked) *error_flag = 1;
    targets[update] = masked || outside ? layout.slices : target;
    sources[update] = update;
  });
}

OPWEAVE_DEVICE Lane<float> Reduce(Reduction reduction, Lane<float> total, Lane<float> update) {
  if (reduction == Reduction::kAdd) return total + update;
  if (reduction == Reduction::kMul) return total * update;
  return reduction == Reduction::kMin ? Min(total, update) : Max(total, update);
}

/// An item is a pack of one sorted update. Those of a slice's first update do the work for all of them.
template <class T, int N>
__global__ void __launch_bounds__(kMaxBlockSize)
    ApplyUpdatesKernel(const T* updates, T* output, ScatterLayout layout, Reduction reduction,
                       const uint64_t* targets, const int64_t* sources) {
  const int64_t packs = layout.slice_length / N;
  ForEachItem(layout.updates * packs, [&](int64_t item) {
    int64_t position = item / packs;
    const int64_t column = (item - position * packs) * N;
    const uint64_t target = targets[position];
    if (target == static_cast<uint64_t>(layout.slices) || (position > 0 && targets[position - 1] == target))
      return;
    auto totals = Pack<float, N>::Repeat(0);
    Pack<T, N> pack;
    do {
      pack = Pack<T, N>::Load(updates + sources[position] * layout.slice_length + column);
#pragma unroll
      for (int lane = 0; lane < N; ++lane)
        totals.lanes[lane] = Reduce(reduction, totals.lanes[lane], Widen(pack.lanes[lane])).value;
    } while (++position < layout.updates && targets[position] == target);
    if (reduction != Reduction::kNone) {
#pragma unroll
      for (int lane = 0; lane < N; ++lane) pack.lanes[lane] = Narrow<T>(totals.lanes[lane]);
    }
    pack.Store(output + target * layout.slice_length + column);
  });
}

bool IsCapturing(cudaStream_t stream) {
  cudaStreamCaptureStatus status{};
  Check(cudaStreamIsCapturing(stream, &status), "query the stream");
  return status != cudaStreamCaptureStatusNone;
}

void FindTargets(const TensorView& indices, const TensorView& y, const ScatterLayout& layout,
                 const ScatterOptions& options, const Launch& launch, uint64_t* targets, int64_t* sources) {
  Axes axes{};
  std::copy_n(y.dims, layout.depth, axes.length);
  const auto find = [&](int* error_flag) {
    LaunchOverItems(FindTargetsKernel, layout.updates, launch, static_cast<const int64_t*>(indices.data),
                    axes, layout, options, targets, sources, error_flag);
  };
  if (launch.index_errors == IndexErrors::kFlag || IsCapturing(launch.stream)) return find(IndexErrorFlag());
  // A flag of its own, so that no other stream's error is taken for this call's.
  const std::shared_ptr<void> flag = AllocateOnStream(sizeof(int), launch.stream);
  Check(cudaMemsetAsync(flag.get(), 0, sizeof(int), launch.stream), "clear the index flag");
  find(static_cast<int*>(flag.get()));
  if (TakeFlag(static_cast<int*>(flag.get()), launch.stream))
    Fail("an index is out of range for shape ", runtime::ShapeText(y.shape()));
}

/// The updates in order of their slices. The pointers live as long as `memory`.
struct SortedUpdates {
  SortedUpdates(const TensorView& indices, const TensorView& y, const ScatterLayout& layout,
                const ScatterOptions& options, const Launch& launch)
      : memory(AllocateOnStream(4 * layout.updates * sizeof(int64_t), launch.stream)),
        targets(static_cast<uint64_t*>(memory.get())),
        sources(static_cast<int64_t*>(memory.get()) + 2 * layout.updates) {
    uint64_t* unsorted_targets = targets + layout.updates;
    int64_t* unsorted_sources = sources + layout.updates;
    FindTargets(indices, y, layout, options, launch, unsorted_targets, unsorted_sources);
    size_t bytes = 0;
    const auto sort = [&](void* scratch) {
      const int bits = std::bit_width(static_cast<uint64_t>(layout.slices) | 1);
      Check(cub::DeviceRadixSort::SortPairs(scratch, bytes, unsorted_targets, targets, unsorted_sources,
                                            sources, layout.updates, 0, bits, launch.stream),
            "sort the indices");
    };
    sort(nullptr);
    sort(AllocateOnStream(bytes, launch.stream).get());
  }

  std::shared_ptr<void> memory;
  uint64_t* targets;
  int64_t* sources;
};

}  // namespace

int* IndexErrorFlag() {
  void* flag = nullptr;
  Check(cudaGetSymbolAddress(&flag, index_error_flag), "find the index flag on the GPU");
  return static_cast<int*>(flag);
}

bool TakeFlag(int* flag, cudaStream_t stream) {
  int raised = 0;
  Check(cudaMemcpyAsync(&raised, flag, sizeof(raised), cudaMemcpyDeviceToHost, stream),
        "read the index flag");
  Check(cudaMemsetAsync(flag, 0, sizeof(raised), stream), "clear the index flag");
  Check(cudaStreamSynchronize(stream), "finish the stream's work");
  return raised != 0;
}

template <class T>
void LaunchScatter(const ScatterOptions& options, const TensorView& indices, const TensorView& updates,
                   const TensorView& y, const Launch& launch) {
  constexpr int kPackLength = 16 / sizeof(T);
  const ScatterLayout layout(indices.shape(), y.shape());
  const size_t bytes = layout.slices * layout.slice_length * sizeof(T);
  if (bytes > 0) Check(cudaMemsetAsync(y.data, 0, bytes, launch.stream), "clear the output");
  if (layout.updates == 0 || (bytes == 0 && layout.depth == 0)) return;
  const SortedUpdates sorted(indices, y, layout, options, launch);
  const bool packed = layout.slice_length % kPackLength == 0 && IsAligned(updates.data) && IsAligned(y.data);
  LaunchOverItems(packed ? ApplyUpdatesKernel<T, kPackLength> : ApplyUpdatesKernel<T, 1>,
                  layout.updates * layout.slice_length / (packed ? kPackLength : 1), launch,
                  static_cast<const T*>(updates.data), static_cast<T*>(y.data), layout, options.reduction,
                  sorted.targets, sorted.sources);
}

template void LaunchScatter<float>(const ScatterOptions&, const TensorView&, const TensorView&,
                                   const TensorView&, const Launch&);
template void LaunchScatter<Float16>(const ScatterOptions&, const TensorView&, const TensorView&,
                                     const TensorView&, const Launch&);
template void LaunchScatter<Bfloat16>(const ScatterOptions&, const TensorView&, const TensorView&,
                                      const TensorView&, const Launch&);

}  // namespace opweave::cuda
