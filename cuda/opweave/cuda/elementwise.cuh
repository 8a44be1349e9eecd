// Turns a formula into its two kernels: one over packs, with 128-bit accesses, and one over single elements.
#pragma once

#include <cstring>
#include <utility>

#include "opweave/cuda/primitives.cuh"
#include "opweave/cuda/regions.h"

namespace opweave::cuda {

template <class... T>
struct Inputs {};

template <class... T>
struct Outputs {};

/// What a formula with several outputs returns: it hands them to a function.
template <class... V>
OPWEAVE_DEVICE auto Several(V... values) {
  return [=](const auto& take) { take(values...); };
}

/// A region as a kernel reads it. An operand without data is, for an input, the value in `immediate`, and
/// for an output, not wanted.
template <size_t kOperands>
struct Walk {
  uint32_t items;
  uint32_t items_per_thread;
  uint32_t outer_axes;
  Divider length[kMaxKernelAxes - 1];
  int64_t stride[kMaxKernelAxes][kOperands];
  std::byte* data[kOperands];
  uint64_t immediate[kOperands];
};

template <class Formula, class In, class Out, class InIndices, class OutIndices>
struct Elementwise;

template <int N, class Body, class Formula>
__global__ void __launch_bounds__(kMaxBlockSize, 1)
    ElementwiseKernel(const __grid_constant__ Walk<Body::kOperands> walk, const Formula formula) {
  uint32_t item = blockIdx.x * blockDim.x * walk.items_per_thread + threadIdx.x;
#pragma unroll 1
  for (uint32_t done = 0; done < walk.items_per_thread && item < walk.items; ++done, item += blockDim.x) {
    int64_t offset[Body::kOperands] = {};
    uint32_t rest = item;
#pragma unroll 1
    for (uint32_t axis = 0; axis <= walk.outer_axes; ++axis) {
      uint32_t index = rest;
      if (axis < walk.outer_axes) {
        rest = walk.length[axis].Quotient(index);
        index -= rest * walk.length[axis].divisor;
      }
#pragma unroll
      for (size_t operand = 0; operand < Body::kOperands; ++operand)
        offset[operand] += index * walk.stride[axis][operand];
    }
    Body::template Compute<N>(walk, offset, formula);
  }
}

/// Cuts a call into launches. It knows nothing of the formula, so that all formulas share its code.
template <size_t kOperands>
[[gnu::noinline]] void ForEachWalk(const runtime::Pass& pass, const Launch& launch, int pack_length,
                                   const void* formula,
                                   void (*launch_walk)(const void* formula, const Walk<kOperands>&,
                                                       bool packed, const Launch&)) {
  const runtime::Plan plan(pass);
  Walk<kOperands> walk{};
  uint32_t without_data = pass.unused;
  for (size_t input = 0; input < pass.inputs.size(); ++input) {
    if (pass.inputs[input].device != runtime::Device::kCpu) continue;
    std::memcpy(&walk.immediate[input], plan.data[input], plan.width[input]);
    without_data |= 1U << input;
  }
  const auto [block_size, work_per_thread] = launch.tuning;
  const int64_t max_items = std::min<int64_t>(INT32_MAX, MaxBlocks() * block_size * work_per_thread);
  ForEachRegion(plan, pack_length, without_data, max_items, [&](const Region& region) {
    walk.items = 1;
    walk.items_per_thread = launch.tuning.work_per_thread;
    walk.outer_axes = region.rank - 1;
    for (size_t axis = 0; axis < region.rank; ++axis) {
      walk.items *= region.length[axis];
      if (axis < walk.outer_axes) walk.length[axis] = Divider(region.length[axis]);
      for (size_t operand = 0; operand < kOperands; ++operand) {
        const bool has_data = (without_data >> operand & 1U) == 0;
        walk.data[operand] = has_data ? region.data[operand] : nullptr;
        walk.stride[axis][operand] = has_data ? region.stride[axis][operand] : 0;
      }
    }
    launch_walk(formula, walk, region.packed, launch);
  });
}

template <class Formula, class... In, class... Out, size_t... kIn, size_t... kOut>
struct Elementwise<Formula, Inputs<In...>, Outputs<Out...>, std::index_sequence<kIn...>,
                   std::index_sequence<kOut...>> {
  static constexpr size_t kInputs = sizeof...(In);
  static constexpr size_t kOperands = kInputs + sizeof...(Out);
  static constexpr size_t kNarrowest =
      std::min({sizeof(typename Element<In>::Stored)..., sizeof(typename Element<Out>::Stored)...});
  static constexpr size_t kInputBytes = (sizeof(typename Element<In>::Stored) + ...);
  static constexpr size_t kOutputBytes = (sizeof(typename Element<Out>::Stored) + ...);
  /// The narrowest operand fills one access, unless the packs would then not fit in a thread's registers.
  static constexpr int kPackLength =
      std::bit_floor(std::min({16 / kNarrowest, 288 / kInputBytes, 128 / kOutputBytes}));

  template <class T, int N>
  using PackOf = Pack<typename Element<T>::Stored, N>;

  template <class T, int N>
  static OPWEAVE_DEVICE PackOf<T, N> Load(const Walk<kOperands>& walk, size_t operand, int64_t offset) {
    if (N > 1 && walk.stride[0][operand] != 0) return PackOf<T, N>::Load(walk.data[operand] + offset);
    typename Element<T>::Stored value;
    const uint64_t immediate = walk.immediate[operand];
    memcpy(&value, &immediate, sizeof(value));
    if (walk.data[operand] != nullptr) value = PackOf<T, 1>::Load(walk.data[operand] + offset).lanes[0];
    return PackOf<T, N>::Repeat(value);
  }

  template <int N>
  static OPWEAVE_DEVICE void Compute(const Walk<kOperands>& walk, const int64_t* offset,
                                     const Formula& formula) {
    Apply<N>(walk, offset, formula, Load<In, N>(walk, kIn, offset[kIn])..., PackOf<Out, N>()...);
  }

  template <int N>
  static OPWEAVE_DEVICE void Apply(const Walk<kOperands>& walk, const int64_t* offset, const Formula& formula,
                                   PackOf<In, N>... in, PackOf<Out, N>... out) {
#pragma unroll
    for (int lane = 0; lane < N; ++lane) {
      const auto take = [&](auto... results) { ((out.lanes[lane] = Element<Out>::Write(results)), ...); };
      if constexpr (sizeof...(Out) == 1) {
        take(formula(Element<In>::Read(in.lanes[lane])...));
      } else {
        formula(Element<In>::Read(in.lanes[lane])...)(take);
      }
    }
    ((walk.data[kInputs + kOut] != nullptr ? out.Store(walk.data[kInputs + kOut] + offset[kInputs + kOut])
                                           : void()),
     ...);
  }

  static void Run(const runtime::Pass& pass, const Launch& launch) {
    Formula formula{};
    if constexpr (requires { Formula::From(pass.attributes); }) formula = Formula::From(pass.attributes);
    ForEachWalk<kOperands>(pass, launch, kPackLength, &formula, LaunchWalk);
  }

  static void LaunchWalk(const void* formula, const Walk<kOperands>& walk, bool packed,
                         const Launch& launch) {
    LaunchKernel(packed ? ElementwiseKernel<kPackLength, Elementwise, Formula>
                        : ElementwiseKernel<1, Elementwise, Formula>,
                 DivideUp(walk.items, launch.tuning.block_size * launch.tuning.work_per_thread),
                 launch.tuning.block_size, launch.stream, walk, *static_cast<const Formula*>(formula));
  }
};

template <class Formula, class... In, class... Out>
constexpr Kernel MakeKernel(Inputs<In...> /*inputs*/, Outputs<Out...> /*outputs*/) {
  return {.elementwise = Elementwise<Formula, Inputs<In...>, Outputs<Out...>, std::index_sequence_for<In...>,
                                     std::index_sequence_for<Out...>>::Run};
}

/// The kernel that applies a formula to operands of these element types.
template <class Formula, class In, class Out>
inline constexpr Kernel kElementwise = MakeKernel<Formula>(In{}, Out{});

}  // namespace opweave::cuda
