#include "opweave/op/arguments.h"

#include "opweave/base/convert.h"
#include "opweave/base/error.h"

namespace opweave::ops {
namespace {

template <class To>
To ReadNumber(const Inputs& inputs, size_t input) {
  RequireOneElement(inputs, input);
  const TensorView& view = inputs[input];
  return VisitElementType(view.element_type, [&]<class T>(std::type_identity<T>) -> To {
    if constexpr (std::is_same_v<T, std::string>) {
      Fail(inputs.NameOf(input), " must be a number");
    } else {
      return scalar::Convert<To>(*view.as<StoredAs<T>>());
    }
  });
}

}  // namespace

IntegerList::IntegerList(const Inputs& inputs, size_t input)
    : view_(inputs[input]), name_(inputs.NameOf(input)), size_(inputs.Has(input) ? view_.size() : 0) {
  if (view_.rank > 1) Fail(name_, " must be a list, not a tensor of shape ", ShapeText(view_.shape()));
}

FixedShape IntegerList::AsShape() const {
  if (size_ > kMaxRank) Fail(name_, " lists ", size_, " numbers, but the highest rank is ", kMaxRank);
  FixedShape shape;
  for (; shape.rank < size_; ++shape.rank) shape.dims[shape.rank] = (*this)[shape.rank];
  return shape;
}

int64_t ListLength(const Inputs& inputs, size_t input) {
  return inputs.Has(input) ? CountOf(inputs[input].shape()) : 0;
}

void RequireOneElement(const Inputs& inputs, size_t input) {
  const Dims shape = inputs[input].shape();
  if (!MayEqual(CountOf(shape), 1))
    Fail(inputs.NameOf(input), " must hold one value, but has shape ", DimsText(shape));
}

int64_t ReadInteger(const Inputs& inputs, size_t input) { return ReadNumber<int64_t>(inputs, input); }
double ReadReal(const Inputs& inputs, size_t input) { return ReadNumber<double>(inputs, input); }

uint64_t AxisSet(const IntegerList& axes, size_t rank) {
  uint64_t set = 0;
  for (size_t index = 0; index < axes.size(); ++index) set |= uint64_t{1} << NormalAxis(axes[index], rank);
  return set;
}

uint64_t DistinctAxisSet(const IntegerList& axes, size_t rank) {
  uint64_t set = 0;
  for (size_t index = 0; index < axes.size(); ++index) {
    const size_t axis = NormalAxis(axes[index], rank);
    if (Contains(set, axis)) Fail("axis ", axis, " is listed twice");
    set |= uint64_t{1} << axis;
  }
  return set;
}

FixedShape ListedAxes(const Inputs& inputs, size_t input, size_t rank, size_t count) {
  const IntegerList listed(inputs, input);
  DistinctAxisSet(listed, rank);
  FixedShape axes;
  for (size_t index = 0; index < (inputs.Has(input) ? listed.size() : count); ++index) {
    const int64_t axis = inputs.Has(input) ? listed[index] : static_cast<int64_t>(index);
    axes.Append(static_cast<int64_t>(NormalAxis(axis, rank)));
  }
  return axes;
}

void CheckSplit(const IntegerList& lengths, int64_t total) {
  int64_t left = IsKnown(total) ? total : INT64_MAX;
  for (size_t index = 0; index < lengths.size() && left >= 0; ++index) {
    if (lengths[index] < 0) Fail("split has the negative length ", lengths[index]);
    left -= lengths[index];
  }
  if (left != 0 && IsKnown(total))
    Fail("the lengths in split add up to ", left < 0 ? "more" : "less", " than the axis has, ", total);
}

}  // namespace opweave::ops
