// Turns the sweeps of a row formula into one kernel, in which a thread, a warp or a block takes each row.
#pragma once

#include "opweave/cuda/elementwise.cuh"
#include "opweave/cuda/row_launches.h"
#include "opweave/rowwise/call_types.h"

namespace opweave::cuda {

// clang-format off
struct FoldSum {
  static constexpr double kIdentity = 0;
  template <class V> static OPWEAVE_DEVICE V Of(V a, V b) { return a + b; }
};
struct FoldProd {
  static constexpr double kIdentity = 1;
  template <class V> static OPWEAVE_DEVICE V Of(V a, V b) { return a * b; }
};
struct FoldMin {
  static constexpr double kIdentity = kInfinity;
  template <class V> static OPWEAVE_DEVICE V Of(V a, V b) { return Min(b, a); }
};
struct FoldMax {
  static constexpr double kIdentity = -kInfinity;
  template <class V> static OPWEAVE_DEVICE V Of(V a, V b) { return Max(b, a); }
};
// clang-format on
struct FoldPlace : FoldMax {};

/// An operand that is computed as a T, and lies in memory as whatever float the call gives.
template <class T>
struct AnyFloat {
  using Computed = T;
};

template <class T>
struct Element<AnyFloat<T>> : Element<T> {};

template <class T>
concept IsAnyFloat = requires {
  typename T::Computed;
};

/// A float result whose place each call chooses: one of type T, an unrounded temporary, or none.
template <class T>
struct Redirected {
  using Rounded = T;
};

template <class T>
struct Element<Redirected<T>> : Element<T> {};

template <class T>
concept IsRedirected = requires {
  typename T::Rounded;
};

/// A thread's place among those that share a row.
struct TeamMember {
  int64_t row;
  bool has_row;  ///< A team past the last row does no work, but must still reach each barrier.
  int size;
  int rank;
  std::byte* locals;
  int64_t chunk = 0;
};

/// A thread's share of a fold.
template <class Fold, class T>
class Folded {
 public:
  using Type = T;

  static constexpr bool kTakesVotes = std::is_same_v<Fold, FoldPlace>;
  using Term = Lane<std::conditional_t<kTakesVotes, int32_t, T>>;

  OPWEAVE_DEVICE void Add(Term term, int64_t place) {
    if constexpr (kTakesVotes) {
      partial_ = Fold::Of(partial_, Lane<T>(rowwise::KeyOfVote(term.value, place)));
    } else {
      partial_ = Fold::Of(partial_, term);
    }
  }

  /// Moves the partial sum into the total. Doing so now and then keeps the error of a long sum small.
  OPWEAVE_DEVICE void FlushPartial() {
    total_ = Fold::Of(total_, partial_);
    partial_ = Identity();
  }

  /// Every thread of the block must call it. The first of each team gets the team's total.
  OPWEAVE_DEVICE T Gather(const TeamMember& member) {
    FlushPartial();
    if (member.size == 1) return total_.value;
    for (int distance = kWarpSize / 2; distance > 0; distance /= 2)
      total_ = Fold::Of(total_, Lane<T>(__shfl_xor_sync(~0U, +total_.value, distance)));
    if (member.size == kWarpSize) return total_.value;
    __shared__ T of_warp[kMaxBlockSize / kWarpSize];
    if (member.rank % kWarpSize == 0) of_warp[member.rank / kWarpSize] = total_.value;
    __syncthreads();
    for (int warp = 1; member.rank == 0 && warp < member.size / kWarpSize; ++warp)
      total_ = Fold::Of(total_, Lane<T>(of_warp[warp]));
    __syncthreads();
    return total_.value;
  }

 private:
  static OPWEAVE_DEVICE Lane<T> Identity() { return scalar::Cast<T>(double{Fold::kIdentity}); }

  Lane<T> total_ = Identity();
  Lane<T> partial_ = Identity();
};

template <class... F>
struct Folds {};

/// How far each of a step's operands lies from its start.
template <size_t kOperands>
struct Offsets {
  /// These offsets, moved to the flat position `index` within the axes from `begin` to `end`.
  OPWEAVE_DEVICE Offsets Moved(const DeviceStep& step, const DeviceOperand* operands, int begin, int end,
                               int64_t index) const {
    Offsets moved = *this;
#pragma unroll 1
    for (int axis = end - 1; axis >= begin; --axis) {
      int64_t along = index;
      if (axis > begin) {
        // A division in 64 bits takes several times as long.
        const int64_t length = step.length[axis];
        index = ((index | length) >> 32) == 0 ? static_cast<uint32_t>(index) / static_cast<uint32_t>(length)
                                              : index / length;
        along -= index * length;
      }
#pragma unroll
      for (size_t operand = 0; operand < kOperands; ++operand)
        moved.of[operand] += along * operands[operand].stride[axis];
    }
    return moved;
  }

  int64_t of[kOperands];
};

template <class T>
OPWEAVE_DEVICE auto* AddressOf(const DeviceOperand& operand, const TeamMember& member, int64_t offset) {
  std::byte* const base = operand.kind == DeviceOperand::Kind::kLocal ? member.locals : operand.data;
  return reinterpret_cast<typename Element<T>::Stored*>(base + (operand.offset + offset));
}

template <class T>
OPWEAVE_DEVICE auto ReadOperand(const DeviceOperand& operand, const TeamMember& member, int64_t offset) {
  using Stored = typename Element<T>::Stored;
  if constexpr (std::is_arithmetic_v<Stored>) {
    if (operand.kind == DeviceOperand::Kind::kPosition)
      return Element<T>::Read(static_cast<Stored>(operand.offset + offset));
  }
  if (operand.kind != DeviceOperand::Kind::kImmediate)
    return Element<T>::Read(*AddressOf<T>(operand, member, offset));
  Stored value;
  const int64_t bits = operand.offset;
  memcpy(&value, &bits, sizeof(value));
  return Element<T>::Read(value);
}

template <IsAnyFloat T>
OPWEAVE_DEVICE auto ReadOperand(const DeviceOperand& operand, const TeamMember& member, int64_t offset) {
  using Computed = typename T::Computed;
  if (operand.type == runtime::kFloat16) return Cast<Computed>(ReadOperand<Float16>(operand, member, offset));
  if (operand.type == runtime::kBfloat16)
    return Cast<Computed>(ReadOperand<Bfloat16>(operand, member, offset));
  if (operand.type == runtime::kFloat32) return Cast<Computed>(ReadOperand<float>(operand, member, offset));
  return ReadOperand<Computed>(operand, member, offset);
}

template <class T, class V>
OPWEAVE_DEVICE void WriteOperand(const DeviceOperand& operand, const TeamMember& member, int64_t offset,
                                 V value) {
  if (operand.kind != DeviceOperand::Kind::kDiscarded)
    *AddressOf<T>(operand, member, offset) = Element<T>::Write(value);
}

template <IsAnyFloat T, class V>
OPWEAVE_DEVICE void WriteOperand(const DeviceOperand& operand, const TeamMember& member, int64_t offset,
                                 V value) {
  if (operand.type == runtime::kFloat16)
    return WriteOperand<Float16>(operand, member, offset, Cast<Float16>(value));
  if (operand.type == runtime::kBfloat16)
    return WriteOperand<Bfloat16>(operand, member, offset, Cast<Bfloat16>(value));
  if (operand.type == runtime::kFloat32)
    return WriteOperand<float>(operand, member, offset, Cast<float>(value));
  WriteOperand<double>(operand, member, offset, Cast<double>(value));
}

template <IsRedirected T, class V>
OPWEAVE_DEVICE void WriteOperand(const DeviceOperand& operand, const TeamMember& member, int64_t offset,
                                 V value) {
  if constexpr (runtime::kIsHalf<typename T::Rounded>) {
    if (operand.type == runtime::kFloat32) return WriteOperand<float>(operand, member, offset, value);
  }
  WriteOperand<typename T::Rounded>(operand, member, offset, value);
}

/// How many terms a thread folds between calls of FlushPartial.
inline constexpr int kPartialSumLength = 256;

template <class Formula, class In, class Out, class Totals, class InIndices, class OutIndices,
          class FoldIndices>
struct SweepBody;

template <class F, class... In, class... Out, class... Total, size_t... kIn, size_t... kOut, size_t... kFold>
struct SweepBody<F, Inputs<In...>, Outputs<Out...>, Folds<Total...>, std::index_sequence<kIn...>,
                 std::index_sequence<kOut...>, std::index_sequence<kFold...>> {
  using Formula = F;
  static constexpr bool kSumsBack = false;
  static constexpr size_t kFirstOut = sizeof...(In);
  static constexpr size_t kFirstFold = kFirstOut + sizeof...(Out);
  static constexpr size_t kOperands = kFirstFold + sizeof...(Total);

  static Formula From(const AttributeValue* attributes) {
    if constexpr (requires { Formula::From(attributes); }) {
      return Formula::From(attributes);
    } else {
      return {};
    }
  }

  static OPWEAVE_DEVICE void Run(const Formula& formula, const DeviceStep& step,
                                 const DeviceOperand* operands, const TeamMember& member) {
    if (!step.runs) return;
    const auto row = Offsets<kOperands>{}.Moved(step, operands, 0, step.first_kept, member.row);
#pragma unroll 1
    for (int64_t kept = 0; kept < step.kept; ++kept)
      RunShared(formula, step, operands, member,
                row.Moved(step, operands, step.first_kept, step.first_shared, kept), Total()...);
    if (member.size > 1) __syncthreads();
  }

  static OPWEAVE_DEVICE void RunShared(const Formula& formula, const DeviceStep& step,
                                       const DeviceOperand* operands, const TeamMember& member,
                                       const Offsets<kOperands>& start, Total... totals) {
    int done = 0;
#pragma unroll 1
    for (int64_t index = member.rank; member.has_row && index < step.shared; index += member.size) {
      const Offsets<kOperands> at = start.Moved(step, operands, step.first_shared, step.rank, index);
      const auto take = [&](decltype(Element<Out>::Read({}))... stored, typename Total::Term... terms) {
        (WriteOperand<Out>(operands[kFirstOut + kOut], member, at.of[kFirstOut + kOut], stored), ...);
        (totals.Add(terms, index), ...);
      };
      if constexpr (kOperands - kFirstOut == 1) {
        take(formula(ReadOperand<In>(operands[kIn], member, at.of[kIn])...));
      } else {
        formula(ReadOperand<In>(operands[kIn], member, at.of[kIn])...)(take);
      }
      if (++done % kPartialSumLength == 0) (totals.FlushPartial(), ...);
    }
    (Finish(totals, operands[kFirstFold + kFold], member, start.of[kFirstFold + kFold]), ...);
  }

  template <class Share>
  static OPWEAVE_DEVICE void Finish(Share& share, const DeviceOperand& operand, const TeamMember& member,
                                    int64_t offset) {
    const auto total = share.Gather(member);
    if (member.has_row && member.rank == 0) *AddressOf<typename Share::Type>(operand, member, offset) = total;
  }
};

template <class Formula, class In, class Out, class Totals>
struct Sweep;

/// Applies a formula to operands of these types, stores its first results and folds the rest.
template <class Formula, class... In, class... Out, class... Total>
struct Sweep<Formula, Inputs<In...>, Outputs<Out...>, Folds<Total...>>
    : SweepBody<Formula, Inputs<In...>, Outputs<Out...>, Folds<Total...>, std::index_sequence_for<In...>,
                std::index_sequence_for<Out...>, std::index_sequence_for<Total...>> {};

/// Adds its first operand into its second, which is broadcast to it.
template <class T>
struct SumBack {
  struct Formula {};
  static constexpr bool kSumsBack = true;
  static constexpr size_t kOperands = 2;

  static Formula From(const AttributeValue* /*attributes*/) { return {}; }

  /// If a row has enough totals, each thread takes some alone. Otherwise the team shares each sum.
  static OPWEAVE_DEVICE void Run(const Formula& /*formula*/, const DeviceStep& step,
                                 const DeviceOperand* operands, const TeamMember& member) {
    if (!step.runs) return;
    const bool is_alone = step.kept >= member.size;
    TeamMember team = member;
    if (is_alone) team.size = 1, team.rank = 0;
    const auto row = Offsets<kOperands>{{0, member.chunk * step.chunk_stride}}.Moved(
        step, operands, 0, step.first_kept, member.row);
#pragma unroll 1
    for (int64_t kept = is_alone ? member.rank : 0; kept < step.kept; kept += is_alone ? member.size : 1) {
      const auto start = row.Moved(step, operands, step.first_kept, step.first_shared, kept);
      Folded<FoldSum, T> share;
      int done = 0;
#pragma unroll 1
      for (int64_t index = team.rank; member.has_row && index < step.shared; index += team.size) {
        const int64_t at = start.Moved(step, operands, step.first_shared, step.rank, index).of[0];
        share.Add(*AddressOf<T>(operands[0], member, at), index);
        if (++done % kPartialSumLength == 0) share.FlushPartial();
      }
      const T sum = share.Gather(team);
      if (member.has_row && team.rank == 0) *AddressOf<T>(operands[1], member, start.of[1]) += sum;
    }
    if (member.size > 1) __syncthreads();
  }
};

template <class... Sweeps>
struct RowArguments {
  /// Neighbouring teams take neighbouring rows.
  OPWEAVE_DEVICE void RunTask(TeamMember member, int64_t task,
                              const typename Sweeps::Formula&... formulas) const {
    const bool has_task = task < group.tasks;
    if constexpr ((Sweeps::kSumsBack || ...)) {
      const int64_t per_chunk = group.tasks / group.chunks;
      member.chunk = has_task ? task / per_chunk : 0;
      const int64_t first = task % per_chunk * group.summed_rows + member.chunk;
#pragma unroll 1
      for (int64_t turn = 0; turn < group.summed_rows; turn += group.chunks) {
        member.has_row = has_task && turn + member.chunk < group.summed_rows;
        member.row = member.has_row ? first + turn : 0;
        RunRow(member, formulas...);
      }
    } else {
      member.has_row = has_task;
      member.row = has_task ? task : 0;
      RunRow(member, formulas...);
    }
  }

  OPWEAVE_DEVICE void RunRow(const TeamMember& member, const typename Sweeps::Formula&... formulas) const {
    int step = 0;
    int operand = 0;
    ((Sweeps::Run(formulas, steps[step++], operands + operand, member), operand += Sweeps::kOperands), ...);
  }

  DeviceGroup group;
  DeviceStep steps[sizeof...(Sweeps)];
  DeviceOperand operands[(Sweeps::kOperands + ...)];
};

template <class Arguments, class... Formulas>
__global__ void __launch_bounds__(kMaxBlockSize, 1)
    RowKernel(const __grid_constant__ Arguments arguments, Formulas... formulas) {
  const DeviceGroup& group = arguments.group;
  const int teams = static_cast<int>(blockDim.x) / group.team_size;
  const int team = static_cast<int>(threadIdx.x) / group.team_size;
  const int64_t first = int64_t{blockIdx.x} * teams;
  TeamMember member{0, false, group.team_size, static_cast<int>(threadIdx.x) % group.team_size, nullptr};
  if (first + team < group.tasks) member.locals = group.locals + (first + team) * group.local_bytes;
#pragma unroll 1
  for (int64_t task = first; task < group.tasks; task += int64_t{gridDim.x} * teams)
    arguments.RunTask(member, task + team, formulas...);
}

/// The routine of a row formula with these sweeps.
template <class... Sweeps>
void RowFormula(runtime::RoutineCall& call, const Launch& launch) {
  void (*const kernel)(RowArguments<Sweeps...>, typename Sweeps::Formula...) =
      RowKernel<RowArguments<Sweeps...>, typename Sweeps::Formula...>;
  RowArguments<Sweeps...> arguments{};
  ForEachRowLaunch(
      call, launch.tuning, MaxBlocks(), arguments.steps, arguments.operands,
      [&](const DeviceGroup& group, int64_t blocks, int threads) {
        arguments.group = group;
        LaunchKernel(kernel, blocks, threads, launch.stream, arguments, Sweeps::From(call.attributes())...);
      },
      [&](void* memory, size_t bytes) {
        Check(cudaMemsetAsync(memory, 0, bytes, launch.stream), "clear the totals");
      });
}

/// The routine of a formula that mixes floats.
template <auto kInFloat32, auto kInFloat64>
void MixingFloats(runtime::RoutineCall& call, const Launch& launch) {
  (rowwise::CommonFloatType(call) == runtime::kFloat64 ? kInFloat64 : kInFloat32)(call, launch);
}

}  // namespace opweave::cuda
