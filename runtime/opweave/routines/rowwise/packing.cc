#include "opweave/routines/rowwise/packing.h"

#include <algorithm>
#include <utility>

#include "opweave/microkernels/accumulation.h"
#include "opweave/microkernels/conversion.h"
#include "opweave/microkernels/interleave.h"

namespace opweave::routines {
namespace {

using namespace runtime;

/// Sorts the axes by one of their strides, and joins those that continue each other.
std::span<CopyAxis> MergeCopyAxes(std::span<CopyAxis> axes,
                                  int64_t CopyAxis::*stride = &CopyAxis::target_stride) {
  std::ranges::sort(axes, std::greater(), [stride](const CopyAxis& axis) { return std::abs(axis.*stride); });
  size_t count = 0;
  for (CopyAxis next : axes) {
    if (count > 0 && axes[count - 1].source_stride == next.source_stride * next.length &&
        axes[count - 1].target_stride == next.target_stride * next.length) {
      next.length *= axes[--count].length;
    }
    axes[count++] = next;
  }
  return axes.first(count);
}

template <class Action>
void ForEachPlace(const std::byte* source, std::byte* target, std::span<const CopyAxis> axes,
                  const Action& action) {
  if (axes.empty()) return action(source, target);
  for (int64_t index = 0; index < axes[0].length; ++index)
    ForEachPlace(source + index * axes[0].source_stride, target + index * axes[0].target_stride,
                 axes.subspan(1), action);
}

}  // namespace

void CopyBlock(const std::byte* source, std::byte* target, int64_t width, std::span<CopyAxis> axes,
               InstructionSet instruction_set) {
  axes = MergeCopyAxes(axes);
  const auto is_few = [](const CopyAxis& axis) { return axis.length <= microkernels::kMaxInterleaved; };
  const size_t rank = axes.size();
  if (rank >= 2 && axes.back().target_stride == width) {
    const CopyAxis last = axes.back();
    const CopyAxis before = axes[rank - 2];
    if (is_few(last) && last.length <= before.length && before.source_stride == width &&
        before.target_stride == last.length * width) {
      const auto join = microkernels::InterleaveFor(width, last.length, instruction_set).join;
      return ForEachPlace(source, target, axes.first(rank - 2), [&](const std::byte* from, std::byte* to) {
        join(from, last.source_stride, to, last.length, before.length);
      });
    }
    const auto few = std::find_if(axes.begin(), axes.end() - 1, [&](const CopyAxis& axis) {
      return is_few(axis) && axis.source_stride == width && last.source_stride == axis.length * width;
    });
    if (few != axes.end() - 1) {
      std::iter_swap(few, axes.end() - 2);
      const CopyAxis ways = axes[rank - 2];
      const auto split = microkernels::InterleaveFor(width, ways.length, instruction_set).split;
      return ForEachPlace(source, target, axes.first(rank - 2), [&](const std::byte* from, std::byte* to) {
        split(from, to, ways.target_stride, ways.length, last.length);
      });
    }
  }
  StridedCopy(source, target, width, axes);
}

void ConvertBlock(const std::byte* source, int32_t source_type, std::byte* target, int32_t target_type,
                  std::span<CopyAxis> axes, InstructionSet instruction_set) {
  const auto convert = microkernels::ConversionFor(source_type, target_type, instruction_set);
  axes = MergeCopyAxes(axes);
  if (axes.empty()) return convert(source, 0, target, 0, 1);
  const CopyAxis last = axes.back();
  ForEachPlace(source, target, axes.first(axes.size() - 1), [&](const std::byte* from, std::byte* to) {
    convert(from, last.source_stride, to, last.target_stride, last.length);
  });
}

void AddBlock(const std::byte* source, std::byte* target, int64_t width, std::span<CopyAxis> axes,
              InstructionSet instruction_set) {
  axes = MergeCopyAxes(axes, &CopyAxis::source_stride);
  const auto take_last_if = [&axes](bool suits, CopyAxis otherwise) {
    if (!suits) return otherwise;
    return std::exchange(axes, axes.first(axes.size() - 1)).back();
  };
  const bool has_run = !axes.empty() && axes.back().source_stride == width &&
                       (axes.back().target_stride == 0 || axes.back().target_stride == width);
  const CopyAxis columns = take_last_if(has_run, {1, width, 0});
  const bool keeps_columns = columns.target_stride != 0;
  const CopyAxis rows =
      take_last_if(!axes.empty() && (!keeps_columns || axes.back().target_stride == 0), {1, 0, 0});
  const microkernels::Accumulation& kernels = microkernels::AccumulationFor(width, instruction_set);
  ForEachPlace(source, target, axes, [&](const std::byte* from, std::byte* to) {
    keeps_columns
        ? kernels.add_columns(from, rows.source_stride, to, rows.length, columns.length)
        : kernels.add_rows(from, rows.source_stride, to, rows.target_stride, rows.length, columns.length);
  });
}

}  // namespace opweave::routines
