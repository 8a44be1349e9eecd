#include "opweave/routines/resampling/elements.h"
#include "opweave/routines/resampling/resize.h"

namespace opweave::routines {
namespace {

using namespace runtime;
using microkernels::Matrix;

/// Sees both tensors as lines of runs. A run is copied whole, and one table places the runs of every line.
class NearestResize {
 public:
  NearestResize(const ops::Context& context, const ResizeProblem& problem)
      : context_(context),
        problem_(problem),
        run_axis_(FirstRunAxis()),
        line_axis_(FirstLineAxis()),
        run_(ElementCount(problem.y.shape().subspan(run_axis_))),
        source_(problem.x.data, problem.x.element_type, ElementCount(problem.x.shape().subspan(line_axis_))),
        target_(problem.y.data, problem.y.element_type, ElementCount(problem.y.shape().subspan(line_axis_))),
        places_(context.Scratch<int32_t>(target_.row_stride / run_)),
        outer_places_(context.Scratch<int32_t>(OuterTableSize())) {
    FillPlaces();
    int32_t* next = outer_places_.data();
    for (size_t axis = 0; axis < line_axis_; ++axis) {
      if (!problem.axes[axis].Changes()) continue;
      tables_[axis] = next;
      for (int64_t out = 0; out < problem.axes[axis].output; ++out) *next++ = NearestAlong(axis, out);
    }
  }

  int64_t lines() const { return problem_.y.size() / target_.row_stride; }

  void Run(int64_t begin, int64_t end) const {
    constexpr int64_t kBatch = 64;
    int64_t position[kMaxRank];
    for (int64_t axis = static_cast<int64_t>(line_axis_) - 1, rest = begin; axis >= 0; --axis) {
      position[axis] = rest % problem_.axes[axis].output;
      rest /= problem_.axes[axis].output;
    }
    for (int64_t first = begin; first < end; first += kBatch) {
      context_.CheckStop();
      int64_t source_lines[kBatch];
      const int64_t count = std::min(kBatch, end - first);
      for (int64_t line = 0; line < count; ++line) source_lines[line] = TakeSourceLine(position);
      const microkernels::Resampling job{.taps = {places_.data(), nullptr, 1, runs(), runs()},
                                         .source = source_,
                                         .target = target_.From(first),
                                         .lines = count,
                                         .source_end = source_.From(0, problem_.x.size()).data,
                                         .source_lines = source_lines};
      run_ == 1 ? PickElements(context_, job) : CopyRuns(job);
    }
  }

 private:
  int64_t runs() const { return target_.row_stride / run_; }

  /// Whether one table can serve the axes from `first` up to `end`.
  bool FitsTable(size_t first, size_t end, int64_t most_outputs) const {
    return ElementCount(problem_.x.shape().subspan(first, end - first)) <= kMostPlaces &&
           ElementCount(problem_.y.shape().subspan(first, end - first)) <= most_outputs;
  }

  /// The last axes that do not change are a run, unless it is so short that picking its elements is quicker.
  size_t FirstRunAxis() const {
    constexpr int64_t kShortestRun = 16;
    const size_t rank = problem_.axes.size();
    size_t axis = rank;
    while (axis > 0 && !problem_.axes[axis - 1].Changes()) --axis;
    const bool is_short = ElementCount(problem_.y.shape().subspan(axis)) < kShortestRun;
    return problem_.x.element_type == kString ||
                   (axis > 0 && is_short && FitsTable(axis - 1, rank, kMostPlaces))
               ? rank
               : axis;
  }

  /// A line reaches from an axis that changes to the runs. Short lines join, so that they fill whole vectors.
  size_t FirstLineAxis() const {
    constexpr int64_t kShortLine = 256;
    size_t axis = run_axis_;
    while (axis > 0 && !problem_.axes[axis - 1].Changes() && FitsTable(axis - 1, run_axis_, kShortLine))
      --axis;
    if (axis > 0 && FitsTable(axis - 1, run_axis_, kMostPlaces)) --axis;
    const bool picks = run_axis_ == problem_.axes.size();
    while (axis > 0 && picks && FitsTable(axis - 1, run_axis_, kShortLine)) --axis;
    return axis;
  }

  int64_t OuterTableSize() const {
    int64_t size = 0;
    for (const ResizeAxis& axis : problem_.axes.first(line_axis_)) size += axis.Changes() ? axis.output : 0;
    return size;
  }

  int32_t NearestAlong(size_t axis, int64_t out) const {
    if (out % 65536 == 65535) context_.CheckStop();
    return static_cast<int32_t>(problem_.axes[axis].NearestTo(problem_.options, out));
  }

  /// Each axis repeats the table of those inside it. The first copy is changed last.
  void FillPlaces() {
    places_[0] = 0;
    int64_t filled = 1;
    int64_t stride = 1;
    for (size_t axis = run_axis_; axis-- > line_axis_;) {
      for (int64_t out = problem_.axes[axis].output - 1; out >= 0; --out) {
        const auto start = static_cast<int32_t>(NearestAlong(axis, out) * stride);
        for (int64_t at = 0; at < filled; ++at) places_[out * filled + at] = start + places_[at];
      }
      filled *= problem_.axes[axis].output;
      stride *= problem_.axes[axis].input;
    }
  }

  /// The line of x for the line of y at this position, which then moves on to the next.
  int64_t TakeSourceLine(int64_t* position) const {
    int64_t line = 0;
    for (size_t axis = 0; axis < line_axis_; ++axis)
      line = line * problem_.axes[axis].input +
             (tables_[axis] != nullptr ? tables_[axis][position[axis]] : position[axis]);
    for (size_t axis = line_axis_; axis-- > 0 && ++position[axis] == problem_.axes[axis].output;)
      position[axis] = 0;
    return line;
  }

  void CopyRuns(const microkernels::Resampling& job) const {
    const int64_t bytes = run_ * source_.width;
    for (int64_t line = 0; line < job.lines; ++line) {
      const std::byte* source = source_.From(job.source_lines[line]).data;
      std::byte* target = job.target.From(line).data;
      for (int64_t at = 0; at < job.taps.outputs; ++at)
        std::copy_n(source + job.taps.places[at] * bytes, bytes, target + at * bytes);
    }
  }

  const ops::Context& context_;
  const ResizeProblem& problem_;
  size_t run_axis_;
  size_t line_axis_;
  int64_t run_;
  Matrix source_;
  Matrix target_;
  ops::Context::Memory<int32_t> places_;
  ops::Context::Memory<int32_t> outer_places_;
  /// For each axis outside the lines, its part of `outer_places_`; null if it does not change.
  const int32_t* tables_[kMaxRank] = {};
};

}  // namespace

void ResizeToNearest(const ops::Context& context, const ResizeProblem& problem) {
  const NearestResize resize(context, problem);
  context.TeamFor(problem.y).ForRanges(resize.lines(),
                                       [&](int64_t begin, int64_t end) { resize.Run(begin, end); });
}

}  // namespace opweave::routines
