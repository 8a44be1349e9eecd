#include "opweave/routines/arguments.h"

#include "opweave/base/convert.h"
#include "opweave/base/error.h"

namespace opweave::routines {
namespace {

template <class To>
To ReadNumber(const RoutineCall& call, size_t input) {
  RequireOneElement(call, input);
  const TensorView& view = call.input(input);
  return VisitElementType(view.element_type, [&]<class T>(std::type_identity<T>) -> To {
    if constexpr (std::is_same_v<T, std::string>) {
      Fail(call.NameOf(input), " must be a number");
    } else {
      return scalar::Convert<To>(*view.as<StoredAs<T>>());
    }
  });
}

}  // namespace

IntegerList::IntegerList(const RoutineCall& call, size_t input)
    : view_(call.input(input)), name_(call.NameOf(input)), size_(call.Has(input) ? view_.size() : 0) {
  if (view_.rank > 1) Fail(name_, " must be a list, not a tensor of shape ", ShapeText(view_.shape()));
}

FixedShape IntegerList::AsShape() const {
  if (size_ > kMaxRank) Fail(name_, " lists ", size_, " numbers, but the highest rank is ", kMaxRank);
  FixedShape shape;
  for (; shape.rank < size_; ++shape.rank) shape.dims[shape.rank] = (*this)[shape.rank];
  return shape;
}

void RequireOneElement(const RoutineCall& call, size_t input) {
  const TensorView& view = call.input(input);
  if (view.size() != 1)
    Fail(call.NameOf(input), " must hold one value, but has shape ", ShapeText(view.shape()));
}

int64_t ReadInteger(const RoutineCall& call, size_t input) { return ReadNumber<int64_t>(call, input); }
double ReadReal(const RoutineCall& call, size_t input) { return ReadNumber<double>(call, input); }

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

void CheckSplit(const IntegerList& lengths, int64_t total) {
  int64_t left = total;
  for (size_t index = 0; index < lengths.size() && left >= 0; ++index) {
    if (lengths[index] < 0) Fail("split has the negative length ", lengths[index]);
    left -= lengths[index];
  }
  if (left != 0)
    Fail("the lengths in split add up to ", left < 0 ? "more" : "less", " than the axis has, ", total);
}

}  // namespace opweave::routines
