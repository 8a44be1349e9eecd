#include "opweave/routines/resampling/picking.h"

#include <cstring>

#include "opweave/memory/byte_copy.h"
#include "opweave/routines/resampling/elements.h"
#include "opweave/routines/resampling/tap_table.h"

namespace opweave::routines {
namespace {

using namespace runtime;
using microkernels::Matrix;

/// Sees both tensors as lines of runs. A run is copied whole, and one table places the runs of every line.
class Picker {
 public:
  Picker(const ops::Context& context, const TensorView& x, const TensorView& y,
         std::span<const int32_t* const> tables)
      : context_(context),
        x_(x),
        y_(y),
        tables_(tables),
        run_axis_(FirstRunAxis()),
        line_axis_(FirstLineAxis()),
        run_(ElementCount(y.shape().subspan(run_axis_))),
        source_(x.data, x.element_type, ElementCount(x.shape().subspan(line_axis_))),
        target_(y.data, y.element_type, ElementCount(y.shape().subspan(line_axis_))),
        place_bytes_(run_ * source_.width),
        places_(context.Scratch<int32_t>(target_.row_stride / run_)) {
    FillPlaces();
    JoinNeighbours();
  }

  int64_t lines() const { return y_.size() / target_.row_stride; }

  void Run(int64_t begin, int64_t end) const {
    constexpr int64_t kBatch = 64;
    int64_t position[kMaxRank];
    for (int64_t axis = static_cast<int64_t>(line_axis_) - 1, rest = begin; axis >= 0; --axis) {
      position[axis] = rest % y_.dims[axis];
      rest /= y_.dims[axis];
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
                                         .source_end = source_.From(0, x_.size()).data,
                                         .source_lines = source_lines};
      run_ == 1 ? PickElements(context_, job) : CopyRuns(job);
    }
  }

 private:
  static constexpr int64_t kWidestWord = 16;

  int64_t runs() const { return target_.row_stride / run_; }

  /// Whether one table can serve the axes from `first` up to `end`.
  bool FitsTable(size_t first, size_t end, int64_t most_outputs) const {
    return ElementCount(x_.shape().subspan(first, end - first)) <= kMostPlaces &&
           ElementCount(y_.shape().subspan(first, end - first)) <= most_outputs;
  }

  /// The last axes that do not change are a run, unless it is so short that picking its elements is quicker.
  size_t FirstRunAxis() const {
    constexpr int64_t kShortestRun = 16;
    const size_t rank = x_.rank;
    size_t axis = rank;
    while (axis > 0 && !Changes(axis - 1)) --axis;
    const bool is_short = ElementCount(y_.shape().subspan(axis)) < kShortestRun;
    return x_.element_type == kString || (axis > 0 && is_short && FitsTable(axis - 1, rank, kMostPlaces))
               ? rank
               : axis;
  }

  /// A line reaches from an axis that changes to the runs. Short lines join, so that they fill whole vectors.
  size_t FirstLineAxis() const {
    constexpr int64_t kShortLine = 256;
    constexpr int64_t kLongLine = 1 << 18;
    size_t axis = run_axis_;
    while (axis > 0 && !Changes(axis - 1) && FitsTable(axis - 1, run_axis_, kShortLine)) --axis;
    if (axis > 0 && FitsTable(axis - 1, run_axis_, kMostPlaces)) --axis;
    const bool picks = run_axis_ == x_.rank;
    while (axis > 0 && picks && FitsTable(axis - 1, run_axis_, IsTiny(axis) ? kLongLine : kShortLine)) --axis;
    return axis;
  }

  /// Whether a line that starts at this axis would cost more to find than to copy.
  bool IsTiny(size_t axis) const { return ElementCount(y_.shape().subspan(axis)) < 32; }

  bool Changes(size_t axis) const { return tables_[axis] != nullptr; }

  int64_t PlaceAlong(size_t axis, int64_t out) const { return Changes(axis) ? tables_[axis][out] : out; }

  /// Each axis repeats the table of those inside it. The first copy is changed last.
  void FillPlaces() {
    places_[0] = 0;
    int64_t filled = 1;
    int64_t stride = 1;
    for (size_t axis = run_axis_; axis-- > line_axis_;) {
      for (int64_t out = y_.dims[axis] - 1; out >= 0; --out) {
        if (out % 65536 == 65535) context_.CheckStop();
        const auto start = static_cast<int32_t>(PlaceAlong(axis, out) * stride);
        for (int64_t at = 0; at < filled; ++at) places_[out * filled + at] = start + places_[at];
      }
      filled *= y_.dims[axis];
      stride *= x_.dims[axis];
    }
  }

  /// Where few elements are picked, in pairs or fours as a filter's taps are, each group becomes a run.
  void JoinNeighbours() {
    if (x_.element_type == kString || run_ > 1 || target_.row_stride > source_.row_stride) return;
    const auto comes_in_pairs = [&] {
      bool holds = runs() % 2 == 0;
      for (int64_t at = 0; holds && at < runs(); at += 2) holds = places_[at + 1] == places_[at] + run_;
      return holds;
    };
    while (run_ * source_.width < kWidestWord && comes_in_pairs()) {
      run_ *= 2;
      for (int64_t at = 0; at < runs(); ++at) places_[at] = places_[2 * at];
    }
  }

  /// The line of x for the line of y at this position, which then moves on to the next.
  int64_t TakeSourceLine(int64_t* position) const {
    int64_t line = 0;
    for (size_t axis = 0; axis < line_axis_; ++axis)
      line = line * x_.dims[axis] + PlaceAlong(axis, position[axis]);
    for (size_t axis = line_axis_; axis-- > 0 && ++position[axis] == y_.dims[axis];) position[axis] = 0;
    return line;
  }

  void CopyRuns(const microkernels::Resampling& job) const {
    const auto copy = [&](auto bytes) {
      const int32_t* const places = job.taps.places;
      const int64_t count = job.taps.outputs;
      const int64_t unit = place_bytes_;
      for (int64_t line = 0; line < job.lines; ++line) {
        const std::byte* source = source_.From(job.source_lines[line]).data;
        std::byte* target = job.target.From(line).data;
#pragma GCC unroll 4
        for (int64_t at = 0; at < count; ++at)
          CopyBytes(source + places[at] * unit, bytes, target + at * bytes);
      }
    };
    // A length that the compiler knows makes each copy one move.
    switch (const int64_t bytes = run_ * source_.width) {
      case 2:
        return copy(std::integral_constant<int64_t, 2>());
      case 4:
        return copy(std::integral_constant<int64_t, 4>());
      case 8:
        return copy(std::integral_constant<int64_t, 8>());
      case kWidestWord:
        return copy(std::integral_constant<int64_t, kWidestWord>());
      default:
        return copy(bytes);
    }
  }

  const ops::Context& context_;
  const TensorView& x_;
  const TensorView& y_;
  std::span<const int32_t* const> tables_;
  size_t run_axis_;
  size_t line_axis_;
  int64_t run_;
  Matrix source_;
  Matrix target_;
  int64_t place_bytes_;  ///< From one place in a line of x to the next.
  ops::Context::Memory<int32_t> places_;
};

}  // namespace

void PickAlongAxes(const ops::Context& context, const TensorView& x, const TensorView& y,
                   std::span<const int32_t* const> places) {
  const Picker picker(context, x, y, places);
  // Scattered elements each cost a line of the cache.
  const int64_t read = std::min(x.size(), 16 * y.size());
  context.TeamFor(std::max(y.size(), read / 2), y.element_type)
      .ForRanges(picker.lines(), [&](int64_t begin, int64_t end) { picker.Run(begin, end); });
}

}  // namespace opweave::routines
