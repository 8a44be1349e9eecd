// Routines whose output is a pattern.
#include <algorithm>
#include <cmath>
#include <random>

#include "opweave/base/convert.h"
#include "opweave/base/error.h"
#include "opweave/base/strided_copy.h"
#include "opweave/routines/arguments.h"
#include "opweave/routines/routines.h"

namespace opweave::routines {
namespace {

/// Calls visit(type_identity<T>) for any type but string, which the specs of these routines rule out.
template <class Visitor>
void VisitNumberType(int32_t type, const Visitor& visit) {
  VisitElementType(type, [&]<class T>(std::type_identity<T> tag) {
    if constexpr (!std::is_same_v<T, std::string>) visit(tag);
  });
}

void FillWith(const RoutineCall& call, const TensorView& target, void* element) {
  const TensorView scalar{element, nullptr, nullptr, 0, target.element_type, Device::kCpu};
  CopyView(Window(scalar).BroadcastTo(target.shape()).view(), target, call.TeamFor(target));
}

void FillWithOnes(const RoutineCall& call, const TensorView& target) {
  VisitNumberType(target.element_type, [&]<class T>(std::type_identity<T>) {
    T one = scalar::Convert<T>(1);
    FillWith(call, target, &one);
  });
}

int64_t RangeLength(int64_t start, int64_t limit, int64_t delta) {
  if (delta > 0 ? limit <= start : limit >= start) return 0;
  const auto distance = [](uint64_t from, uint64_t to, bool upward) {
    return upward ? to - from : from - to;
  };
  const uint64_t steps = (distance(start, limit, delta > 0) - 1) / distance(0, delta, delta > 0);
  return static_cast<int64_t>(std::min<uint64_t>(steps, INT64_MAX - 1)) + 1;
}

int64_t RangeLength(double start, double limit, double delta) {
  const double length = std::ceil((limit - start) / delta);
  if (std::isnan(length)) Fail("the range from ", start, " to ", limit, " by ", delta, " has no length");
  return std::max<int64_t>(scalar::Cast<int64_t>(length), 0);
}

/// Draws what numpy.random.uniform draws after numpy.random.seed, which is how ONNX's reference defines it.
double Uniform(std::mt19937& random) {
  const auto high = static_cast<double>(random() >> 5);
  return (high * 0x1p26 + static_cast<double>(random() >> 6)) * 0x1p-53;
}

}  // namespace

void Fill(RoutineCall& call) {
  const FixedShape shape = IntegerList(call, 0).AsShape();
  if (!call.Has(1)) {
    const TensorView target = call.Output(0, kFloat32, shape.view());
    return Clear(target, call.TeamFor(target));
  }
  RequireOneElement(call, 1);
  FillWith(call, call.Output(0, call.input(1).element_type, shape.view()), call.input(1).data);
}

void Range(RoutineCall& call) {
  VisitNumberType(call.input(0).element_type, [&]<class T>(std::type_identity<T>) {
    using Exact = std::conditional_t<std::integral<T>, int64_t, double>;
    const auto read = [&call](size_t input) {
      RequireOneElement(call, input);
      return scalar::Convert<Exact>(*call.input(input).as<T>());
    };
    const Exact start = read(0);
    const Exact delta = read(2);
    if (delta == 0) Fail("delta is 0");
    const int64_t shape[] = {RangeLength(start, read(1), delta)};
    const TensorView target = call.Output(0, kElementTypeOf<T>, shape);
    call.TeamFor(target).ForRanges(shape[0], [&](int64_t begin, int64_t end) {
      // A product may pass the end of int64 on its way to a sum that does not.
      using Wrapping = std::conditional_t<std::integral<T>, uint64_t, double>;
      for (int64_t index = begin; index < end; ++index) {
        target.as<T>()[index] = scalar::Convert<T>(static_cast<Exact>(
            static_cast<Wrapping>(start) + static_cast<Wrapping>(index) * static_cast<Wrapping>(delta)));
      }
    });
  });
}

void Eye(RoutineCall& call) {
  const auto [asked_type, k] = call.Integers<2>();
  const Dims shape = call.input(0).shape();
  if (shape.size() != 2) Fail("the input must be a matrix, but has shape ", ShapeText(shape));
  if (asked_type == kString) Fail("dtype cannot be string");
  const TensorView target =
      call.Output(0, asked_type != kUndefinedType ? asked_type : call.input(0).element_type, shape);
  Clear(target, call.TeamFor(target));
  if (k <= -shape[0] || k >= shape[1] || target.size() == 0) return;
  const int64_t length = k >= 0 ? std::min(shape[0], shape[1] - k) : std::min(shape[0] + k, shape[1]);
  const int64_t stride = shape[1] + 1;
  std::byte* first = target.bytes() + (k >= 0 ? k : -k * shape[1]) * ElementSize(target.element_type);
  FillWithOnes(call, {first, &length, &stride, 1, target.element_type, Device::kCpu});
}

void OneHot(RoutineCall& call) {
  const TensorView& indices = call.input(0);
  const TensorView& values = call.input(2);
  const size_t axis = NormalAxis(call.Integers<1>()[0], indices.rank + 1);
  const int64_t depth = ReadInteger(call, 1);
  if (depth < 0) Fail("depth is negative: ", depth);
  if (values.size() != 2)
    Fail("values must hold the off and the on value, but has shape ", ShapeText(values.shape()));
  FixedShape shape;
  shape.Append(indices.shape().first(axis)).Append(depth).Append(indices.shape().subspan(axis));
  const TensorView target = call.Output(0, values.element_type, shape.view());
  FillWith(call, target, values.data);

  const int64_t inner = AroundAxis(shape.view(), axis).inner;
  const auto width = static_cast<int64_t>(ElementSize(values.element_type));
  VisitNumberType(indices.element_type, [&]<class T>(std::type_identity<T>) {
    for (int64_t at = 0; at < indices.size(); ++at) {
      // ONNX leaves the row of an index that is out of range all off.
      const double index = std::trunc(scalar::Convert<double>(indices.as<T>()[at]));
      if (!(index >= -static_cast<double>(depth) && index < static_cast<double>(depth))) continue;
      const int64_t position = static_cast<int64_t>(index) + (index < 0 ? depth : 0);
      StridedCopy(values.bytes() + width,
                  target.bytes() + ((at / inner * depth + position) * inner + at % inner) * width, width, {});
    }
  });
}

void Triangle(RoutineCall& call) {
  const bool upper = call.Integers<1>()[0] != 0;
  const TensorView& data = call.input(0);
  if (data.rank < 2) Fail("the input must have rank 2 or more, but has shape ", ShapeText(data.shape()));
  const int64_t rows = data.dims[data.rank - 2];
  const int64_t columns = data.dims[data.rank - 1];
  const int64_t k = std::clamp(call.Has(1) ? ReadInteger(call, 1) : 0, -rows, columns);
  const TensorView target = call.Output(0, data.element_type, data.shape());
  if (target.size() == 0) return;
  VisitWidth(ElementSize(data.element_type), [&]<class Word>(std::type_identity<Word>) {
    call.TeamFor(target).ForRanges(target.size() / columns, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        const int64_t cut = std::clamp<int64_t>(row % rows + k + (upper ? 0 : 1), 0, columns);
        const Word* from = data.as<Word>() + row * columns;
        Word* to = target.as<Word>() + row * columns;
        std::fill(upper ? to : to + cut, upper ? to + cut : to + columns, Word{});
        std::copy(upper ? from + cut : from, upper ? from + columns : from + cut, upper ? to + cut : to);
      }
    });
  });
}

void Dropout(RoutineCall& call) {
  const TensorView& data = call.input(0);
  const bool training = call.Has(2) && ReadInteger(call, 2) != 0;
  const double ratio = training ? (call.Has(1) ? ReadReal(call, 1) : 0.5) : 0;
  if (!(ratio >= 0 && ratio < 1)) Fail("ratio must be at least 0 and below 1, not ", ratio);
  std::mt19937 random(ratio == 0 ? 0 : (call.Has(3) ? ReadInteger(call, 3) : std::random_device()()));
  const TensorView mask = call.Wants(1) ? call.Output(1, kBool, data.shape()) : TensorView{};
  if (ratio == 0) {
    if (call.Wants(1)) FillWithOnes(call, mask);
    return call.Share(0, 0, data.shape());
  }
  const TensorView target = call.Output(0, data.element_type, data.shape());
  VisitNumberType(data.element_type, [&]<class T>(std::type_identity<T>) {
    for (int64_t at = 0; at < data.size(); ++at) {
      const bool kept = Uniform(random) >= ratio;
      target.as<T>()[at] =
          scalar::Convert<T>(kept ? scalar::Convert<double>(data.as<T>()[at]) / (1 - ratio) : 0);
      if (call.Wants(1)) mask.as<bool>()[at] = kept;
    }
  });
}

void DropoutWithTypedMask(RoutineCall& call) {
  const TensorView& data = call.input(0);
  if (call.Wants(1)) FillWithOnes(call, call.Output(1, data.element_type, data.shape()));
  call.Share(0, 0, data.shape());
}

}  // namespace opweave::routines
