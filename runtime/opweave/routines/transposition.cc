#include "opweave/routines/transposition.h"

#include <optional>

#include "opweave/base/strided_copy.h"
#include "opweave/microkernels/interleave.h"
#include "opweave/microkernels/transposition.h"

namespace opweave::routines {
namespace {

using namespace runtime;
using microkernels::Matrix;

/// The source is consecutive along `columns`, and the target along `rows`.
struct TransposedMatrices {
  CopyAxis batch;
  CopyAxis rows;
  CopyAxis columns;
};

std::optional<TransposedMatrices> AsTransposedMatrices(const TensorView& source, const TensorView& target,
                                                       int64_t width) {
  CopyAxis axes[kMaxRank];
  const size_t rank = MergedAxes(source, target, axes);
  if (rank == 2) axes[2] = {1, 0, 0};
  if (rank < 2 || rank > 3) return std::nullopt;
  const CopyAxis* rows = std::ranges::find(axes, axes + rank, width, &CopyAxis::target_stride);
  const CopyAxis* columns = std::ranges::find(axes, axes + rank, width, &CopyAxis::source_stride);
  if (rows == axes + rank || columns == axes + rank || rows == columns) return std::nullopt;
  return TransposedMatrices{axes[3 - (rows - axes) - (columns - axes)], *rows, *columns};
}

/// Calls copy(from, to, count) on parts of an axis, which have 16 positions or more if it has.
template <class Copy>
void ShareAxis(const TensorView& source, const TensorView& target, CopyAxis batch, CopyAxis axis, Team team,
               const Copy& copy) {
  constexpr int64_t kStep = microkernels::kLeastTransposed;
  const int64_t steps = std::max<int64_t>(axis.length / kStep, 1);
  team.ForRanges(batch.length * steps, [&](int64_t begin, int64_t end) {
    while (begin < end) {
      const int64_t matrix = begin / steps;
      const int64_t first = begin % steps * kStep;
      begin = std::min(end, (matrix + 1) * steps);
      copy(source.bytes() + matrix * batch.source_stride + first * axis.source_stride,
           target.bytes() + matrix * batch.target_stride + first * axis.target_stride,
           (begin % steps == 0 ? axis.length : begin % steps * kStep) - first);
    }
  });
}

}  // namespace

void CopyTransposing(const TensorView& source, const TensorView& target, InstructionSet instruction_set,
                     Team team) {
  const auto width = static_cast<int64_t>(ElementSize(source.element_type));
  const auto matrices =
      width <= 8 && source.size() > 0 ? AsTransposedMatrices(source, target, width) : std::nullopt;
  if (!matrices) return CopyView(source, target, team);
  const CopyAxis rows = matrices->rows;
  const CopyAxis columns = matrices->columns;
  const bool is_tall = rows.length > columns.length;
  const int64_t ways = std::min(rows.length, columns.length);
  const auto share = [&](const auto& copy) {
    ShareAxis(source, target, matrices->batch, is_tall ? rows : columns, team, copy);
  };
  if (width == 4 && ways >= microkernels::kLeastTransposed) {
    return share([&](const std::byte* from, std::byte* to, int64_t count) {
      TransposeWords(Matrix(from, kFloat32, rows.source_stride / 4),
                     Matrix(to, kFloat32, columns.target_stride / 4), is_tall ? count : ways,
                     is_tall ? ways : count, instruction_set);
    });
  }
  if (ways > microkernels::kMaxInterleaved || rows.length * columns.length < 256 ||
      (is_tall ? rows.source_stride : columns.target_stride) != ways * width)
    return CopyView(source, target, team);
  const auto& kernels = microkernels::InterleaveFor(width, ways, instruction_set);
  share([&](const std::byte* from, std::byte* to, int64_t count) {
    is_tall ? kernels.split(from, to, columns.target_stride, ways, count)
            : kernels.join(from, rows.source_stride, to, ways, count);
  });
}

void CopyTransposing(const Matrix& source, const Matrix& target, int64_t rows, int64_t columns,
                     InstructionSet instruction_set) {
  const int64_t dims[] = {rows, columns};
  const int64_t source_strides[] = {source.row_stride, source.column_stride};
  const int64_t target_strides[] = {target.row_stride, target.column_stride};
  CopyTransposing({source.data, dims, source_strides, 2, source.type, Device::kCpu},
                  {target.data, dims, target_strides, 2, target.type, Device::kCpu}, instruction_set, {});
}

}  // namespace opweave::routines
