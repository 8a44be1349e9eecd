#include "opweave/routines/reduction.h"

#include <algorithm>

#include "opweave/base/strided_copy.h"
#include "opweave/memory/scratch.h"
#include "opweave/op/outputs.h"
#include "opweave/op/template_inference.h"
#include "opweave/routines/arguments.h"

namespace opweave::routines {
namespace {

/// Data of shape [outer, length, inner] that is folded along its middle axis.
struct Groups {
  const std::byte* data;
  int64_t width;  ///< The bytes of an element.
  int64_t outer;
  int64_t length;
  int64_t inner;
};

struct Folder {
  void Run(const Groups& groups, const FoldStage& stage, const std::byte* peaks, std::byte* totals,
           Team team) const {
    const int64_t piece = groups.inner == 1 ? 16384 : 256;
    const int64_t pieces = DivideUp(groups.length, piece);
    if (pieces <= 1) return RunPieces(groups, stage, groups.length, 1, peaks, totals, team);
    const Scratch<std::byte> partial(groups.outer * pieces * groups.inner * total_width);
    RunPieces(groups, stage, piece, pieces, peaks, partial.data(), team);
    Run({partial.data(), total_width, groups.outer, pieces, groups.inner}, partial_stage, nullptr, totals,
        {});
  }

  void RunPieces(const Groups& groups, const FoldStage& stage, int64_t piece, int64_t pieces,
                 const std::byte* peaks, std::byte* totals, Team team) const {
    constexpr int64_t kStrip = 2048;
    const int64_t strips = DivideUp(groups.inner, kStrip);
    const auto peaks_from = [&](int64_t group) {
      return peaks != nullptr ? peaks + group * total_width : nullptr;
    };
    team.ForRanges(groups.outer * pieces * strips, [&](int64_t begin, int64_t end) {
      const Groups& g = groups;
      if (g.inner == 1 && pieces == 1) {
        return stage.rows(g.data + begin * g.length * g.width, end - begin, g.length, peaks_from(begin),
                          totals + begin * total_width);
      }
      for (int64_t unit = begin; unit < end; ++unit) {
        const int64_t left = unit % strips * kStrip;
        const int64_t top = unit / strips % pieces * piece;
        const int64_t block = unit / strips / pieces;
        const int64_t rows = std::min(piece, g.length - top);
        const std::byte* x = g.data + ((block * g.length + top) * g.inner + left) * g.width;
        const std::byte* own_peaks = peaks_from(block * g.inner + left);
        std::byte* to = totals + (unit / strips * g.inner + left) * total_width;
        g.inner == 1 ? stage.rows(x, 1, rows, own_peaks, to)
                     : stage.columns(x, rows, g.inner, std::min(kStrip, g.inner - left), own_peaks, to);
      }
    });
  }

  int64_t total_width;
  FoldStage partial_stage;
};

/// Returns false unless the axes to reduce are neighbours, apart from axes of length 1.
bool FindGroups(Dims dims, uint64_t axes, Groups& groups) {
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (dims[axis] == 1) continue;
    if (Contains(axes, axis) && groups.inner != 1) return false;
    (Contains(axes, axis) ? groups.length : (groups.length != 1 ? groups.inner : groups.outer)) *= dims[axis];
  }
  return true;
}

/// A copy with the axes to reduce moved behind the others.
Tensor WithAxesLast(const TensorView& data, uint64_t axes, Team team) {
  size_t order[kMaxRank];
  size_t count = 0;
  for (const bool reduced : {false, true}) {
    for (size_t axis = 0; axis < data.rank; ++axis) {
      if (Contains(axes, axis) == reduced) order[count++] = axis;
    }
  }
  Window moved(data);
  moved.Permute({order, count});
  Tensor copy(data.element_type, Shape(moved.shape().begin(), moved.shape().end()));
  CopyView(moved.view(), copy.view(), team);
  return copy;
}

}  // namespace

void Reduce(RoutineCall& call, const ReductionKernels& kernels) {
  const int64_t no_axes_means_none = call.Integers<2>()[1];
  const TensorView& data = call.input(0);
  const IntegerList listed(call, 1);
  const uint64_t axes =
      listed.size() > 0 || no_axes_means_none != 0 ? AxisSet(listed, data.rank) : ~uint64_t{0};
  int64_t group_size = 1;
  for (size_t axis = 0; axis < data.rank; ++axis) group_size *= Contains(axes, axis) ? data.dims[axis] : 1;
  ops::OutputFacts::Entry result;
  ops::OutputFacts facts({&result, 1}, 1);
  ops::InferReduction(call, call.attributes(), facts);
  const TensorView target = call.Output(0, data.element_type, result.shape.view());
  const int64_t count = target.size();
  if (count == 0) return;

  const Team team = call.TeamFor(data);
  const auto width = static_cast<int64_t>(ElementSize(data.element_type));
  Groups groups{data.bytes(), width, 1, 1, 1};
  Tensor moved;
  if (!FindGroups(data.shape(), axes, groups)) {
    moved = WithAxesLast(data, axes, team);
    groups = {moved.view().bytes(), width, count, group_size, 1};
  }
  if (group_size == 1) std::swap(groups.outer, groups.inner);

  const bool uses_peaks = kernels.peak_terms.rows != nullptr;
  const Scratch<std::byte> totals(count * kernels.total_width * (uses_peaks ? 2 : 1));
  std::byte* const peaks = uses_peaks ? totals.data() + count * kernels.total_width : nullptr;
  if (uses_peaks)
    Folder{kernels.total_width, kernels.peak_totals}.Run(groups, kernels.peak_terms, nullptr, peaks, team);
  Folder{kernels.total_width, kernels.totals}.Run(groups, kernels.terms, peaks, totals.data(), team);
  call.TeamFor(target).ForRanges(count, [&](int64_t begin, int64_t end) {
    const int64_t offset = begin * kernels.total_width;
    kernels.finish(totals.data() + offset, (uses_peaks ? peaks : totals.data()) + offset, group_size,
                   end - begin, target.bytes() + begin * width);
  });
}

}  // namespace opweave::routines
