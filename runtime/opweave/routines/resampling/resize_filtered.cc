#include <optional>

#include "opweave/base/window.h"
#include "opweave/routines/resampling/elements.h"
#include "opweave/routines/resampling/picking.h"
#include "opweave/routines/resampling/resize.h"
#include "opweave/routines/transposition.h"

namespace opweave::routines {
namespace {

using namespace runtime;
using microkernels::Matrix;

/// A pixel of this many elements repays a tile of its own, so that those between two outputs are skipped.
constexpr int64_t kDeepPixel = 32;
/// A filter has so many only with antialiasing.
constexpr int64_t kManyTaps = 6;

/// Resizes the columns of [planes, rows, columns, depth], and perhaps its rows, in tiles that stay in cache.
class PlaneResize {
 public:
  /// `axis` is that of the columns. With `first_axis` equal to it or just before, the rows are resized too,
  /// and that one goes first.
  PlaneResize(const ops::Context& context, const ResizeProblem& problem, const TensorView& x,
              const TensorView& y, size_t axis, std::optional<size_t> first_axis)
      : context_(context),
        computed_(InterpolatedType(problem.x.element_type)),
        computed_width_(static_cast<int64_t>(ElementSize(computed_))),
        folds_(microkernels::ResamplingFor(computed_, context.instruction_set()).sum),
        depth_(ElementCount(x.shape().subspan(axis + 1)) / DepthMergedIntoColumns(x, y, axis)),
        columns_(context, problem.options, problem.axes[axis], computed_, DepthMergedIntoColumns(x, y, axis),
                 RowsResizedTogether(x, y, axis)),
        resizes_rows_first_(first_axis.has_value() && *first_axis != axis),
        source_(x.data, x.element_type, columns_.inputs() * depth_),
        target_(y.data, y.element_type, columns_.outputs() * depth_),
        source_end_(source_.From(0, x.size()).data) {
    const ResizeAxis* rows = first_axis.has_value() ? &problem.axes[axis - 1] : nullptr;
    output_rows_ = rows != nullptr ? rows->output : y.size() / target_.row_stride;
    planes_ = y.size() / target_.row_stride / output_rows_;
    ChooseTile(rows);
    if (rows != nullptr) rows_.emplace(context, problem.options, *rows, computed_, 1, tile_planes_);
  }

  void Run() const {
    const int64_t row_tiles = DivideUp(output_rows_, tile_rows_);
    const int64_t column_tiles = DivideUp(columns_.outputs(), tile_columns_);
    const int64_t elements = planes_ * output_rows_ * std::max(source_.row_stride, target_.row_stride);
    const int64_t tile_work = tile_planes_ * tile_rows_ * tile_columns_ * depth_ * columns_.tap_count();
    const int64_t tiles_per_check = DivideUp(int64_t{1} << 20, tile_work);
    context_.TeamFor(2 * elements, computed_)
        .ForRanges(
            DivideUp(planes_, tile_planes_) * row_tiles * column_tiles, [&](int64_t begin, int64_t end) {
              for (int64_t tile = begin; tile < end; ++tile) {
                if ((tile - begin) % tiles_per_check == 0) context_.CheckStop();
                const int64_t top = tile / column_tiles % row_tiles * tile_rows_;
                const int64_t left = tile % column_tiles * tile_columns_;
                const int64_t plane = tile / column_tiles / row_tiles * tile_planes_;
                const int64_t bottom = std::min(top + tile_planes_ * tile_rows_,
                                                std::min(tile_planes_, planes_ - plane) * output_rows_);
                ResizeTile(plane, {top, bottom}, {left, std::min(left + tile_columns_, columns_.outputs())});
              }
            });
  }

 private:
  /// Some rows and columns of a plane, and where they lie.
  struct Patch {
    Matrix matrix;
    Interval rows;
    Interval columns;
    const void* end;  ///< Of the memory that holds them.
  };

  /// A depth that would leave most of a vector empty becomes part of the columns.
  static int64_t DepthMergedIntoColumns(const TensorView& x, const TensorView& y, size_t axis) {
    const int64_t depth = ElementCount(x.shape().subspan(axis + 1));
    return depth < 8 && std::max(x.dims[axis], y.dims[axis]) * depth <= kMostPlaces ? depth : 1;
  }

  /// Rows of a vector or two would waste many lanes, whereas 16 of any length fill whole vectors.
  static int64_t RowsResizedTogether(const TensorView& x, const TensorView& y, size_t axis) {
    const bool is_short = ElementCount(x.shape().subspan(axis + 1)) == DepthMergedIntoColumns(x, y, axis) &&
                          ElementCount(x.shape().subspan(axis)) <= 64 &&
                          ElementCount(y.shape().subspan(axis)) < 32;
    return is_short ? std::min<int64_t>(16, ElementCount(y.shape().first(axis))) : 1;
  }

  void ChooseTile(const ResizeAxis* rows) {
    constexpr int64_t kRowBytes = 8 << 10;
    constexpr int64_t kTileBytes = 32 << 10;
    const int64_t column_bytes = depth_ * computed_width_ * DivideUp(columns_.inputs(), columns_.outputs());
    const int64_t most_columns = std::max<int64_t>(kRowBytes / column_bytes, depth_ == 1 ? 64 : 1);
    tile_columns_ = DivideUp(columns_.outputs(), DivideUp(columns_.outputs(), most_columns));
    if (depth_ >= kDeepPixel && columns_.inputs() >= 2 * columns_.outputs() * columns_.tap_count())
      tile_columns_ = 1;
    // Where the columns go first, those of the rows that two tiles share are resized twice.
    const int64_t fewest_lines = columns_.tap_count() >= kManyTaps ? 16 : 8;
    const int64_t fewest_rows = rows != nullptr && !resizes_rows_first_ ? 32 : depth_ == 1 ? fewest_lines : 1;
    tile_rows_ = std::min(std::max(kTileBytes / (tile_columns_ * column_bytes), fewest_rows), output_rows_);
    if (rows == nullptr || tile_rows_ < output_rows_ || tile_columns_ < columns_.outputs()) return;
    // Small planes share a tile, as long as several tiles are left to pay for the longer table of taps.
    const int64_t plane_bytes = std::max(rows->input, rows->output) * tile_columns_ * column_bytes;
    tile_planes_ = std::max<int64_t>(std::min(kTileBytes / 4 / plane_bytes, planes_ / 8), 1);
  }

  /// The rows may go on through the next planes.
  void ResizeTile(int64_t plane, Interval rows, Interval columns) const {
    const Interval input_rows = rows_ ? rows_->InputsOf(rows) : rows;
    const Interval input_columns = columns_.InputsOf(columns);
    const int64_t first_row = (rows_ ? plane * rows_->inputs() : 0) + input_rows.begin;
    const Patch source{source_.From(first_row, input_columns.begin * depth_), input_rows, input_columns,
                       source_end_};
    const Patch target{target_.From(plane * output_rows_ + rows.begin, columns.begin * depth_), rows, columns,
                       nullptr};
    if (source_.type == computed_) return ResizeAndRound(source, target);
    WithBuffer(input_rows, input_columns, [&](const Patch& wide) {
      Convert(source, wide);
      ResizeAndRound(wide, target);
    });
  }

  void ResizeAndRound(const Patch& source, const Patch& target) const {
    if (target_.type == computed_) return Resize(source, target);
    WithBuffer(target.rows, target.columns, [&](const Patch& wide) {
      Resize(source, wide);
      Convert(wide, target);
    });
  }

  void Resize(const Patch& source, const Patch& target) const {
    if (!rows_) return ResizeColumns(source, target);
    if (resizes_rows_first_) {
      WithBuffer(target.rows, source.columns, [&](const Patch& between) {
        ResizeRows(source, between);
        ResizeColumns(between, target);
      });
    } else {
      WithBuffer(source.rows, target.columns, [&](const Patch& between) {
        ResizeColumns(source, between);
        ResizeRows(between, target);
      });
    }
  }

  /// The spare elements at its end let the last row be read in whole vectors.
  template <class Use>
  void WithBuffer(Interval rows, Interval columns, const Use& use) const {
    constexpr int64_t kSpare = 32;
    const int64_t stride = RoundUp(columns.size() * depth_, columns_.copies() > 1 ? 1 : 16);
    const int64_t bytes = (rows.size() * stride + kSpare) * computed_width_;
    const auto memory = context_.Scratch<std::byte>(bytes);
    use(Patch{Matrix(memory.data(), computed_, stride), rows, columns, memory.data() + bytes});
  }

  void Convert(const Patch& source, const Patch& target) const {
    ConvertBlock(context_, source.matrix, target.matrix, source.rows.size(), source.columns.size() * depth_,
                 ToInteger::kRoundToEven);
  }

  void ResizeRows(const Patch& source, const Patch& target) const {
    folds_.across({rows_->TapsOf(target.rows), source.matrix.Transposed(), target.matrix.Transposed(),
                   target.columns.size() * depth_, source.end, source.rows.begin});
  }

  void ResizeColumns(const Patch& source, const Patch& target) const {
    if (columns_.copies() > 1) return ResizeShortRows(source, target);
    const microkernels::Taps taps = columns_.TapsOf(target.columns);
    if (depth_ == 1 && SuitsTransposing(source, target)) return ResizeTransposed(source, target);
    if (depth_ == 1)
      return folds_.along(
          {taps, source.matrix, target.matrix, target.rows.size(), source.end, source.columns.begin});
    for (int64_t row = 0; row < target.rows.size(); ++row) {
      folds_.across({taps, Matrix(source.matrix.From(row).data, computed_, 1, depth_),
                     Matrix(target.matrix.From(row).data, computed_, 1, depth_), depth_, source.end,
                     source.columns.begin});
    }
  }

  /// Whether picking the lanes of each tap costs more than transposing its rows.
  bool SuitsTransposing(const Patch& source, const Patch& target) const {
    return columns_.tap_count() >= kManyTaps && target.rows.size() >= 8 &&
           source.columns.size() >= 3 * target.columns.size();
  }

  void ResizeTransposed(const Patch& source, const Patch& target) const {
    const int64_t rows = target.rows.size();
    const int64_t elements = (source.columns.size() + target.columns.size()) * rows;
    const auto memory = context_.Scratch<std::byte>(elements * computed_width_);
    const Matrix from(memory.data(), computed_, 1, rows);
    const Matrix to = from.From(0, source.columns.size());
    CopyTransposing(source.matrix, from, rows, source.columns.size(), context_.instruction_set());
    folds_.across({columns_.TapsOf(target.columns), from, to, rows, to.data, source.columns.begin});
    CopyTransposing(to, target.matrix, rows, target.columns.size(), context_.instruction_set());
  }

  /// Both patches are dense, so several rows pass for one.
  void ResizeShortRows(const Patch& source, const Patch& target) const {
    const auto resize = [&](int64_t first, int64_t together, int64_t groups) {
      const int64_t outputs = together * columns_.outputs();
      folds_.along({columns_.TapsOf({0, outputs}),
                    Matrix(source.matrix.From(first).data, computed_, together * columns_.inputs()),
                    Matrix(target.matrix.From(first).data, computed_, outputs), groups, source.end});
    };
    const int64_t rest = target.rows.size() % columns_.copies();
    resize(0, columns_.copies(), target.rows.size() / columns_.copies());
    if (rest > 0) resize(target.rows.size() - rest, rest, 1);
  }

  const ops::Context& context_;
  ElementType computed_;
  int64_t computed_width_;
  const microkernels::TapFolds& folds_;
  int64_t depth_;
  AxisFilter columns_;
  std::optional<AxisFilter> rows_;
  bool resizes_rows_first_;
  Matrix source_;
  Matrix target_;
  const void* source_end_;
  /// Without a filter for the rows, all are in one plane.
  int64_t planes_;
  int64_t output_rows_;
  int64_t tile_planes_ = 1;
  int64_t tile_rows_;
  int64_t tile_columns_;
};

/// Axes that shrink go first, from the outermost, and the others last, from the innermost. That leaves the
/// fewest lines to the innermost, which is the dearest; and nothing on the way outgrows both x and y.
FixedShape OrderOfResizing(const ResizeProblem& problem) {
  const auto rank = static_cast<int64_t>(problem.axes.size());
  FixedShape order;
  const auto append_if = [&](int64_t logical, bool shrinks) {
    const bool moves = problem.is_channels_last && logical > 0;
    const int64_t index = !moves ? logical : logical == 1 ? rank - 1 : logical - 1;
    const ResizeAxis& axis = problem.axes[index];
    if (axis.Changes() && (axis.output < axis.input) == shrinks) order.Append(index);
  };
  for (int64_t axis = 0; axis < rank; ++axis) append_if(axis, true);
  for (int64_t axis = rank - 1; axis >= 0; --axis) append_if(axis, false);
  return order;
}

/// Whether two axes that are resized in turn share one pass.
bool GoTogether(const ResizeProblem& problem, Dims shape, int64_t first, int64_t second) {
  if (second != first - 1) return second == first + 1;
  // Alone, the rows of a single column are resized as columns, and few rows join those of other planes.
  const ResizeAxis& columns = problem.axes[first];
  return columns.output * ElementCount(shape.subspan(first + 1)) > 1 &&
         (shape[second] >= 16 || columns.TapCount(problem.options) < kManyTaps);
}

void FilterEachAxis(const ops::Context& context, const ResizeProblem& problem) {
  const FixedShape order = OrderOfResizing(problem);
  FixedShape shape;
  shape.Append(problem.x.shape());
  Tensor source;
  for (size_t done = 0; done < order.rank;) {
    const bool is_first = done == 0;
    const int64_t first = order.dims[done++];
    const bool is_pair = done < order.rank && GoTogether(problem, shape.view(), first, order.dims[done]);
    const int64_t second = is_pair ? order.dims[done++] : first;
    for (const int64_t axis : {first, second}) shape.dims[axis] = problem.axes[axis].output;
    const bool is_last = done == order.rank;
    Tensor target =
        is_last ? Tensor() : context.NewTensor(InterpolatedType(problem.x.element_type), shape.view());
    PlaneResize(context, problem, is_first ? problem.x : source.view(), is_last ? problem.y : target.view(),
                std::max(first, second), is_pair ? std::optional<size_t>(first) : std::nullopt)
        .Run();
    source = std::move(target);
  }
}

/// A filter passes over whole rows. Where it would use few of their pixels, those are picked out first.
/// Returns the shape of what is picked.
FixedShape ChoosePickedAxes(const ResizeProblem& problem, std::span<ResizeAxis> axes) {
  const bool is_converted = problem.x.element_type != InterpolatedType(problem.x.element_type);
  const auto outermost = static_cast<size_t>(std::ranges::find_if(axes, &ResizeAxis::Changes) - axes.begin());
  FixedShape shape;
  shape.Append(problem.x.shape());
  bool picks_inside = false;
  for (size_t index = axes.size(); index-- > outermost;) {
    ResizeAxis& axis = axes[index];
    const int64_t used = axis.output * axis.TapCount(problem.options);
    if (picks_inside) {
      // No row is copied that the filter would then skip.
      axis.is_picked = used < axis.input;
    } else if (is_converted ||
               (index > outermost && ElementCount(shape.view().subspan(index + 1)) < kDeepPixel)) {
      // Picking is cheaper than converting, or than filtering rows that leave most of a vector empty.
      axis.is_picked = used <= axis.input / (is_converted || axis.output < 8 ? 2 : 4);
    }
    if (axis.is_picked) shape.dims[index] = used;
    picks_inside = picks_inside || axis.is_picked;
  }
  return shape;
}

}  // namespace

void ResizeWithFilter(const ops::Context& context, const ResizeProblem& problem) {
  if (TryResizingSparsely(context, problem)) return;
  ResizeAxis axes[kMaxRank];
  std::ranges::copy(problem.axes, axes);
  const FixedShape shape = ChoosePickedAxes(problem, std::span(axes, problem.axes.size()));
  if (std::ranges::none_of(axes, &ResizeAxis::is_picked)) return FilterEachAxis(context, problem);
  const Tensor picked = context.NewTensor(problem.x.element_type, shape.view());
  PickAlongAxes(
      context, problem.x, picked.view(), [&](size_t index) { return axes[index].is_picked; },
      [&](size_t index, int64_t at) {
        const int64_t taps = shape.dims[index] / axes[index].output;
        return axes[index].FirstPickedFor(problem.options, at / taps) + at % taps;
      });
  FilterEachAxis(context, {problem.options, std::span(axes, shape.rank), problem.is_channels_last,
                           picked.view(), problem.y});
}

}  // namespace opweave::routines
