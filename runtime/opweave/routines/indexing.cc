// Gathers and scatters. Each turns its indices into checked positions, and then moves runs of elements.
#include <algorithm>
#include <atomic>
#include <cmath>

#include "opweave/base/convert.h"
#include "opweave/base/error.h"
#include "opweave/base/scalar_math.h"
#include "opweave/base/scratch.h"
#include "opweave/base/strided_copy.h"
#include "opweave/routines/arguments.h"
#include "opweave/routines/routines.h"

namespace opweave::routines {
namespace {

[[noreturn]] void FailIndex(int64_t index, size_t axis, int64_t length) {
  Fail("index ", index, " is out of range for axis ", axis, ", whose length is ", length);
}

/// Element `at` of the indices as a position on an axis of the data.
inline int64_t PositionAt(const TensorView& indices, int64_t at, size_t axis, int64_t length) {
  const int64_t index =
      indices.element_type == kInt32 ? indices.as<int32_t>()[at] : indices.as<int64_t>()[at];
  if (index < -length || index >= length) FailIndex(index, axis, length);
  return index < 0 ? index + length : index;
}

/// Where runs of the data start, in units of `run` elements.
struct Runs {
  Runs(int64_t run_count, int64_t run_length) : count(run_count), run(run_length), starts(run_count) {}

  int64_t count;
  int64_t run;
  Scratch<int64_t> starts;
};

/// Copies the runs of each of `blocks` blocks of the data, end to end.
void CopyRuns(RoutineCall& call, const Runs& runs, int64_t blocks, Dims shape) {
  const TensorView& data = call.input(0);
  const TensorView target = call.Output(0, data.element_type, shape);
  if (target.size() == 0) return;
  const int64_t block_length = data.size() / blocks;
  VisitWidth(ElementSize(data.element_type), [&]<class Word>(std::type_identity<Word>) {
    call.TeamFor(target).ForRanges(blocks * runs.count, [&](int64_t begin, int64_t end) {
      const int64_t run = runs.run;
      const int64_t* starts = runs.starts.data();
      for (Word* to = target.as<Word>() + begin * run; begin < end;) {
        const Word* block = data.as<Word>() + begin / runs.count * block_length;
        const int64_t first = begin % runs.count;
        const int64_t last = std::min(runs.count, first + end - begin);
        if (run == 1) {
          for (int64_t index = first; index < last; ++index) *to++ = block[starts[index]];
        } else {
          for (int64_t index = first; index < last; ++index)
            to = std::copy_n(block + starts[index] * run, run, to);
        }
        begin += last - first;
      }
    });
  });
}

void GatherAlong(RoutineCall& call, size_t axis, Dims shape) {
  const AroundAxis data(call.input(0).shape(), axis);
  const Runs runs(call.input(1).size(), data.inner);
  for (int64_t at = 0; at < runs.count; ++at)
    runs.starts[at] = PositionAt(call.input(1), at, axis, data.length);
  CopyRuns(call, runs, data.outer, shape);
}

/// Indices that each replace one coordinate of their own position.
class ElementIndices {
 public:
  /// Checks them all.
  ElementIndices(const RoutineCall& call, int64_t axis)
      : data_(call.input(0)),
        indices_(call.input(1)),
        axis_(NormalAxis(axis, data_.rank)),
        team_(call.TeamFor(indices_)) {
    bool fits = indices_.rank == data_.rank;
    for (size_t other = 0; fits && other < data_.rank; ++other)
      fits = other == axis_ || indices_.dims[other] <= data_.dims[other];
    if (!fits)
      Fail("indices ", ShapeText(indices_.shape()), " do not fit data ", ShapeText(data_.shape()),
           " off axis ", axis_);
    indices_.element_type == kInt32 ? Check<int32_t>() : Check<int64_t>();
  }

  /// Calls visit(at, position) with each index's place among the indices, and its element's among the data.
  template <class Visit>
  void ForEach(const Visit& visit) const {
    if (indices_.size() > 0) indices_.element_type == kInt32 ? Walk<int32_t>(visit) : Walk<int64_t>(visit);
  }

 private:
  template <class Index>
  void Check() {
    const int64_t length = data_.dims[axis_];
    const Index* indices = indices_.as<Index>();
    team_.ForRanges(indices_.size(), [&](int64_t begin, int64_t end) {
      const auto any_outside = [&](int64_t least) {
        // Without a branch, so that the compiler vectorises it: the sign bit gathers both ways to be outside.
        uint64_t signs = 0;
        for (int64_t at = begin; at < end; ++at) {
          const auto index = static_cast<uint64_t>(int64_t{indices[at]});
          signs |= (index - least) | (length - 1 - index);
        }
        return static_cast<int64_t>(signs) < 0;
      };
      if (!any_outside(0)) return;
      has_negative_ = true;
      if (!any_outside(-length)) return;
      for (int64_t at = begin; at < end; ++at) PositionAt(indices_, at, axis_, length);
    });
  }

  template <class Index, class Visit>
  void Walk(const Visit& visit) const {
    const Window layout(data_);
    const int64_t columns = indices_.shape().back();
    team_.ForRanges(indices_.size() / columns, [&](int64_t begin, int64_t end) {
      const Index* indices = indices_.as<Index>();
      const int64_t column_stride = axis_ + 1 == data_.rank ? 0 : 1;
      const int64_t stride = layout.stride(axis_);
      const int64_t length = data_.dims[axis_];
      const bool wraps = has_negative_;
      for (int64_t row = begin; row < end; ++row) {
        int64_t origin = 0;
        int64_t rest = row;
        for (size_t other = data_.rank - 1; other-- > 0; rest = other > 0 ? rest / indices_.dims[other] : 0) {
          if (other != axis_) origin += rest % indices_.dims[other] * layout.stride(other);
        }
        const int64_t last = (row + 1) * columns;
        if (wraps) {
          for (int64_t at = row * columns; at < last; ++at, origin += column_stride)
            visit(at, origin + (indices[at] + (indices[at] < 0 ? length : 0)) * stride);
        } else {
#pragma GCC unroll 4
          for (int64_t at = row * columns; at < last; ++at, origin += column_stride)
            visit(at, origin + indices[at] * stride);
        }
      }
    });
  }

  const TensorView& data_;
  const TensorView& indices_;
  size_t axis_;
  Team team_;
  std::atomic<bool> has_negative_ = false;
};

/// Rows of indices that each name a slice of the data, within a batch.
struct SliceIndices {
  SliceIndices(const RoutineCall& call, int64_t batch_dims) : data(call.input(0)), indices(call.input(1)) {
    if (batch_dims < 0 || batch_dims >= indices.rank || indices.shape().back() > data.rank - batch_dims ||
        !SameShape(indices.shape().first(batch_dims), data.shape().first(batch_dims))) {
      Fail("indices ", ShapeText(indices.shape()), " do not fit data ", ShapeText(data.shape()),
           batch_dims != 0 ? Concat(" with batch_dims ", batch_dims) : "");
    }
    first_axis = batch_dims;
    depth = indices.shape().back();
    const Dims outer = indices.shape().first(indices.rank - 1);
    const Dims slice = data.shape().subspan(first_axis + depth);
    shape.Append(outer).Append(slice);
    rows = ElementCount(outer);
    slice_length = ElementCount(slice);
  }

  void Locate(const Runs& runs) const {
    const int64_t rows_per_batch = rows / std::max<int64_t>(ElementCount(data.shape().first(first_axis)), 1);
    for (int64_t row = 0, at = 0; row < rows; ++row) {
      int64_t start = first_axis > 0 ? row / rows_per_batch : 0;
      for (size_t axis = first_axis; axis < first_axis + depth; ++axis)
        start = start * data.dims[axis] + PositionAt(indices, at++, axis, data.dims[axis]);
      runs.starts[row] = start;
    }
  }

  const TensorView& data;
  const TensorView& indices;
  size_t first_axis;
  size_t depth;
  int64_t rows;
  int64_t slice_length;
  FixedShape shape;  ///< Of the slices together.
};

/// In the order of the spec's choices.
enum class Merge { kReplace, kAdd, kMul, kMax, kMin, kMean };

template <class T>
T Merged(Merge merge, T old, T update) {
  if constexpr (std::integral<T>) {
    if (merge == Merge::kAdd)
      return static_cast<T>(static_cast<uint64_t>(old) + static_cast<uint64_t>(update));
    if (merge == Merge::kMul) return scalar::WrappingProduct(old, update);
  } else {
    if (merge == Merge::kAdd) return old + update;
    if (merge == Merge::kMul) return old * update;
    if (std::isnan(old)) return old;
  }
  return (merge == Merge::kMax ? old > update : old < update) ? old : update;
}

template <class Visit>
void ForEachUpdate(const Runs& runs, const Visit& visit) {
  for (int64_t index = 0, update = 0; index < runs.count; ++index) {
    const int64_t start = runs.starts[index] * runs.run;
    for (int64_t at = start; at < start + runs.run; ++at) visit(at, update++);
  }
}

template <class T>
void MergeRuns(Merge merge, const Runs& runs, const TensorView& target, const StoredAs<T>* updates) {
  auto* const to = target.as<StoredAs<T>>();
  if constexpr (kIsHalf<T>) {
    const Scratch<float> totals(target.size());
    ForEachUpdate(runs, [&](int64_t at, int64_t) { totals[at] = to[at].ToFloat(); });
    ForEachUpdate(runs, [&](int64_t at, int64_t update) {
      totals[at] = Merged(merge, totals[at], updates[update].ToFloat());
    });
    ForEachUpdate(runs, [&](int64_t at, int64_t) { to[at] = T::From(totals[at]); });
  } else if constexpr (std::is_same_v<T, bool>) {
    ForEachUpdate(runs, [&](int64_t at, int64_t update) {
      to[at] = Merged<int>(merge, to[at] != 0, updates[update] != 0) != 0 ? 1 : 0;
    });
  } else if constexpr (std::is_same_v<T, std::string>) {
    ForEachUpdate(runs, [&](int64_t at, int64_t update) {
      if (merge == Merge::kAdd) {
        to[at] += updates[update];
      } else if (merge == Merge::kMax ? updates[update] > to[at] : updates[update] < to[at]) {
        to[at] = updates[update];
      }
    });
  } else {
    ForEachUpdate(runs, [&](int64_t at, int64_t update) { to[at] = Merged(merge, to[at], updates[update]); });
  }
}

/// The mean of each element and its updates. That of integers is exact, and rounded down.
template <class T>
void AverageRuns(const Runs& runs, const TensorView& target, const T* updates) {
  using Total = std::conditional_t<std::integral<T>, __int128, double>;
  const auto exact = [](T x) { return static_cast<Total>(scalar::Widened(x)); };
  T* const to = target.as<T>();
  const Scratch<Total> totals(target.size());
  const Scratch<int64_t> counts(target.size());
  ForEachUpdate(runs, [&](int64_t at, int64_t) { totals[at] = exact(to[at]), counts[at] = 1; });
  ForEachUpdate(runs,
                [&](int64_t at, int64_t update) { totals[at] += exact(updates[update]), ++counts[at]; });
  ForEachUpdate(runs, [&](int64_t at, int64_t) {
    if constexpr (std::integral<T>) {
      to[at] = static_cast<T>(totals[at] / counts[at] - (totals[at] % counts[at] < 0 ? 1 : 0));
    } else {
      to[at] = scalar::Convert<T>(totals[at] / static_cast<double>(counts[at]));
    }
  });
}

/// Copies the data, and applies the updates in order.
void ScatterRuns(RoutineCall& call, const Runs& runs, Merge merge, Dims updates_shape) {
  const TensorView& data = call.input(0);
  const TensorView& updates = call.input(2);
  if (!SameShape(updates.shape(), updates_shape))
    Fail("updates must have shape ", ShapeText(updates_shape), ", not ", ShapeText(updates.shape()));
  if (data.element_type == kString && (merge == Merge::kMul || merge == Merge::kMean))
    Fail("strings have no product and no mean");
  if (data.element_type == kBool && merge == Merge::kMean) Fail("bools have no mean");
  const TensorView target = call.Output(0, data.element_type, data.shape());
  CopyView(data, target, call.TeamFor(target));
  if (merge != Merge::kReplace) {
    return VisitElementType(data.element_type, [&]<class T>(std::type_identity<T>) {
      if constexpr (!std::is_same_v<T, std::string> && !std::is_same_v<T, bool>) {
        if (merge == Merge::kMean) return AverageRuns(runs, target, updates.as<T>());
      }
      MergeRuns<T>(merge, runs, target, updates.as<StoredAs<T>>());
    });
  }
  VisitWidth(ElementSize(data.element_type), [&]<class Word>(std::type_identity<Word>) {
    ForEachUpdate(runs,
                  [&](int64_t at, int64_t update) { target.as<Word>()[at] = updates.as<Word>()[update]; });
  });
}

}  // namespace

void Gather(RoutineCall& call) {
  const Dims dims = call.input(0).shape();
  const size_t axis = NormalAxis(call.Integers<1>()[0], dims.size());
  FixedShape shape;
  shape.Append(dims.first(axis)).Append(call.input(1).shape()).Append(dims.subspan(axis + 1));
  GatherAlong(call, axis, shape.view());
}

void GatherColumns(RoutineCall& call) {
  const Dims dims = call.input(0).shape();
  const size_t axis = NormalAxis(-1, dims.size());
  FixedShape shape;
  (axis == 0 ? shape.Append(1) : shape.Append(dims.first(axis))).Append(call.input(1).size());
  GatherAlong(call, axis, shape.view());
}

void GatherElements(RoutineCall& call) {
  const ElementIndices indices(call, call.Integers<1>()[0]);
  const TensorView target = call.Output(0, call.input(0).element_type, call.input(1).shape());
  VisitWidth(ElementSize(target.element_type), [&]<class Word>(std::type_identity<Word>) {
    indices.ForEach([to = target.as<Word>(), from = call.input(0).as<Word>()](int64_t at, int64_t position) {
      to[at] = from[position];
    });
  });
}

void GatherSlices(RoutineCall& call) {
  const SliceIndices slices(call, call.Integers<1>()[0]);
  const Runs runs(slices.rows, slices.slice_length);
  slices.Locate(runs);
  CopyRuns(call, runs, 1, slices.shape.view());
}

void ScatterElements(RoutineCall& call) {
  const auto [axis, merge] = call.Integers<2>();
  const Runs runs(call.input(1).size(), 1);
  ElementIndices(call, axis).ForEach([&runs](int64_t at, int64_t position) { runs.starts[at] = position; });
  ScatterRuns(call, runs, static_cast<Merge>(merge), call.input(1).shape());
}

void ScatterSlices(RoutineCall& call) {
  const SliceIndices slices(call, 0);
  const Runs runs(slices.rows, slices.slice_length);
  slices.Locate(runs);
  ScatterRuns(call, runs, static_cast<Merge>(call.Integers<1>()[0]), slices.shape.view());
}

}  // namespace opweave::routines
