// Routines that look only at shapes.
#include <algorithm>

#include "opweave/base/error.h"
#include "opweave/routines/arguments.h"
#include "opweave/routines/routines.h"

namespace opweave::routines {

void PassThrough(RoutineCall& call) {
  call.Has(0) ? call.Share(0, 0, call.input(0).shape()) : call.Return(0, call.ValueOf(0));
}

void Reshape(RoutineCall& call) {
  const auto [allow_zero] = call.Integers<1>();
  const TensorView& data = call.input(0);
  const FixedShape asked = IntegerList(call, 1).AsShape();
  const auto refuse = [&](const char* reason) {
    Fail("cannot reshape ", ShapeText(data.shape()), " to ", ShapeText(asked.view()), reason);
  };
  FixedShape shape;
  int64_t* inferred = nullptr;
  for (int64_t dim : asked.view()) {
    if (dim == 0 && allow_zero == 0) {
      if (shape.rank >= data.rank) refuse(": a 0 has no dimension to copy");
      dim = data.dims[shape.rank];
    }
    if (dim == -1) {
      if (inferred != nullptr) refuse(": only one dimension can be -1");
      inferred = shape.dims + shape.rank;
      dim = 1;
    }
    shape.Append(dim);
  }
  const int64_t known = CheckedElementCount(shape.view());
  if (inferred != nullptr && known == 0) refuse(": beside a 0, the -1 could be anything");
  if (inferred != nullptr) *inferred = data.size() / known;
  if (ElementCount(shape.view()) != data.size()) refuse("");
  call.Share(0, 0, shape.view());
}

void Flatten(RoutineCall& call) {
  const auto [axis] = call.Integers<1>();
  const Dims dims = call.input(0).shape();
  const size_t cut = axis == static_cast<int64_t>(dims.size()) ? dims.size() : NormalAxis(axis, dims.size());
  const int64_t shape[] = {ElementCount(dims.first(cut)), ElementCount(dims.subspan(cut))};
  call.Share(0, 0, shape);
}

void Squeeze(RoutineCall& call) {
  const Dims dims = call.input(0).shape();
  const IntegerList listed(call, 1);
  const uint64_t axes = AxisSet(listed, dims.size());
  FixedShape shape;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (Contains(axes, axis) && dims[axis] != 1)
      Fail("cannot squeeze axis ", axis, " of ", ShapeText(dims), ", whose length is not 1");
    if (listed.size() > 0 ? !Contains(axes, axis) : dims[axis] != 1) shape.Append(dims[axis]);
  }
  call.Share(0, 0, shape.view());
}

void Unsqueeze(RoutineCall& call) {
  const Dims dims = call.input(0).shape();
  const IntegerList listed(call, 1);
  const size_t rank = dims.size() + listed.size();
  if (rank > kMaxRank) Fail("rank ", rank, " is above the limit of ", kMaxRank);
  const uint64_t axes = DistinctAxisSet(listed, rank);
  FixedShape shape;
  for (size_t next = 0; shape.rank < rank;) shape.Append(Contains(axes, shape.rank) ? 1 : dims[next++]);
  call.Share(0, 0, shape.view());
}

void ShapeOf(RoutineCall& call) {
  const Dims dims = call.input(0).shape();
  const auto rank = static_cast<int64_t>(dims.size());
  const auto clamped = [rank](int64_t axis) {
    return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const auto [start, end] = call.Integers<2>();
  const int64_t length[] = {std::max<int64_t>(clamped(end) - clamped(start), 0)};
  std::copy_n(dims.begin() + clamped(start), length[0], call.Output(0, kInt64, length).as<int64_t>());
}

void SizeOf(RoutineCall& call) { *call.Output(0, kInt64, {}).as<int64_t>() = call.input(0).size(); }

void OnlyGivenInput(RoutineCall& call) {
  const auto inputs = call.inputs();
  const auto is_given = [](const TensorView& input) { return input.element_type != kUndefinedType; };
  const auto given = std::count_if(inputs.begin(), inputs.end(), is_given);
  if (given != 1) Fail("needs exactly one value, but has ", given);
  call.Return(0, call.ValueOf(std::find_if(inputs.begin(), inputs.end(), is_given) - inputs.begin()));
}

}  // namespace opweave::routines
