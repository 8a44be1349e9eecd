#include "opweave/rowwise/terms.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "opweave/base/error.h"
#include "opweave/base/scalar_math.h"
#include "opweave/op/arguments.h"

namespace opweave::rowwise {
namespace {

using namespace runtime;
using ops::IsKnown;
using ops::kUnknown;

TermValue WithShape(Dims shape, int32_t memory = kNoTerm) {
  TermValue value{.memory = memory, .origin = Shape(shape.size())};
  for (const int64_t length : shape) value.axes.push_back({length, static_cast<int32_t>(value.axes.size())});
  return value;
}

/// Keeps `length` places of an axis, `step` apart.
void NarrowAxis(TermValue& window, WindowAxis& axis, int64_t start, int64_t length, int64_t step = 1) {
  if (axis.source != kNowhere && length != 0) window.origin[axis.source] += start * axis.step;
  axis = {length, axis.source, length > 1 ? axis.step * step : axis.step};
}

std::optional<int64_t> CountAlong(Shape shape, uint64_t axes) {
  for (size_t axis = 0; axis < shape.size(); ++axis)
    shape[axis] = ops::Contains(axes, axis) ? shape[axis] : 1;
  return IsKnown(shape) ? std::optional(CheckedElementCount(shape)) : std::nullopt;
}

void SplitLastAxis(TermValue& window, int64_t outer, int64_t inner) {
  const WindowAxis last = window.axes.back();
  window.axes.back() = {outer, last.source, outer > 1 ? last.step * inner : last.step};
  window.axes.push_back({inner, last.source, last.step});
}

}  // namespace

Shape TermValue::shape() const {
  Shape lengths(axes.size());
  std::ranges::transform(axes, lengths.begin(), &WindowAxis::length);
  return lengths;
}

TermValues::TermValues(const Program& program, const ops::Inputs& inputs, const AttributeValue* attributes)
    : program_(program), inputs_(inputs), attributes_(attributes) {
  values_.reserve(program.terms.size());
  for (const Term& term : program.terms) {
    const Shape shape = values_.emplace_back(Evaluate(term, static_cast<int32_t>(values_.size()))).shape();
    if (!has_ranks_) return;
    if (shape.size() > kMaxRank) Fail(term.text, " has rank ", shape.size(), ", and the limit is ", kMaxRank);
    if (IsKnown(shape)) CheckedElementCount(shape);
  }
}

TermValue TermValues::Evaluate(const Term& term, int32_t self) {
  switch (term.kind) {
      // clang-format off
    case TermKind::kNumber: return {.number = term.number};
    case TermKind::kAttribute: return {.number = attributes_[term.number].integer};
    case TermKind::kLength: return {.number = Length(term)};
    case TermKind::kAdd: case TermKind::kSubtract: case TermKind::kMultiply: case TermKind::kDivide:
    case TermKind::kFloorDivide: case TermKind::kRemainder: case TermKind::kLeast: case TermKind::kGreatest:
      return {.number = Arithmetic(term)};
    case TermKind::kCopies: return {.number = Copies(term)};
    case TermKind::kBroadcast: return Broadcast(term);
    case TermKind::kReduced: return Reduced(term);
    case TermKind::kFlatten: return Flattened(term);
    case TermKind::kConcat: case TermKind::kInterleave: return Joined(term);
    case TermKind::kSqueeze: return Squeezed(term);
    case TermKind::kSameAxes: return RequireSameAxes(term), TermValue{};
    case TermKind::kRankAtMost: return RequireRank(term), TermValue{};
    case TermKind::kBroadcastsTo: return RequireBroadcastsTo(term), TermValue{};
    case TermKind::kPartLengths: return RequirePartLengths(term), TermValue{};
    case TermKind::kFirst: return First(term);
    case TermKind::kInput: return WithShape(inputs_.Has(term.number) ? inputs_[term.number].shape() : Dims(), self);
    case TermKind::kOutput: case TermKind::kTemporary: return WithShape(Argument(term, 0).shape(), self);
    case TermKind::kScalar: return {.number = Argument(term, 0).number, .memory = self};
    case TermKind::kPosition: return Positions(term, self);
    case TermKind::kIndex: return Indexed(term);
    case TermKind::kPart: return Part(term);
    case TermKind::kUnflatten: return Unflattened(term);
    case TermKind::kPlaceOfPart: return PlaceOfPart(term);
    case TermKind::kEither: return Argument(term, Argument(term, 0).number == 1 ? 1 : 2);
    default: return {};  // Items and axes mean something only beside a tensor.
      // clang-format on
  }
}

std::optional<int64_t> TermValues::Arithmetic(const Term& term) const {
  const std::optional<int64_t> left = Argument(term, 0).number;
  const std::optional<int64_t> right = Argument(term, 1).number;
  if (!left || !right) return std::nullopt;
  const int64_t a = *left;
  const int64_t b = *right;
  int64_t result = 0;
  bool overflows = false;
  switch (term.kind) {
      // clang-format off
    case TermKind::kLeast: return std::min(a, b);
    case TermKind::kGreatest: return std::max(a, b);
    case TermKind::kAdd: overflows = __builtin_add_overflow(a, b, &result); break;
    case TermKind::kSubtract: overflows = __builtin_sub_overflow(a, b, &result); break;
    case TermKind::kMultiply: overflows = __builtin_mul_overflow(a, b, &result); break;
      // clang-format on
    default:
      if (b == 0) Fail("an index or an axis divides ", a, " by 0");
      if (term.kind == TermKind::kRemainder) return scalar::Remainder(a, b);
      return term.kind == TermKind::kDivide ? scalar::Quotient(a, b) : scalar::FloorDivide(a, b);
  }
  if (overflows) Fail("an index or an axis overflows, with ", a, " and ", b);
  return result;
}

std::optional<int64_t> TermValues::Length(const Term& term) const {
  const std::optional<uint64_t> axes = AxesOf(term.arguments[1], term.arguments[0]);
  return axes ? CountAlong(Argument(term, 0).shape(), *axes) : std::nullopt;
}

std::optional<int64_t> TermValues::Copies(const Term& term) const {
  const std::optional<int64_t> copies =
      CountAlong(Argument(term, 0).shape(), BroadcastAxes(term.arguments[1], term.arguments[0]));
  if (term.number != 0 && copies == 0 && ops::CountOf(Argument(term, 1).shape()) > 0)
    Fail("this gradient does not serve a call that broadcasts an input to an empty shape");
  return copies;
}

uint64_t TermValues::BroadcastAxes(int32_t narrow, int32_t wide) const {
  const std::vector<WindowAxis>& own = values_[narrow].axes;
  const size_t rank = values_[wide].axes.size();
  uint64_t axes = 0;
  for (size_t from_end = 1; from_end <= rank; ++from_end) {
    if (from_end > own.size() || own[own.size() - from_end].length == 1)
      axes |= uint64_t{1} << (rank - from_end);
  }
  return axes;
}

std::optional<Shape> TermValues::ListOf(int32_t term) const {
  const int64_t position = program_.terms[term].number;
  if (program_.terms[term].kind == TermKind::kAttribute) {
    const std::span<const int64_t> listed = ListAttribute<int64_t>(attributes_[position]);
    return Shape(listed.begin(), listed.end());
  }
  if (!inputs_.CanRead(position)) return std::nullopt;
  const ops::IntegerList listed(inputs_, position);
  Shape numbers(listed.size());
  for (size_t index = 0; index < numbers.size(); ++index) numbers[index] = listed[index];
  return numbers;
}

std::optional<uint64_t> TermValues::AxesOf(int32_t axes, int32_t tensor) const {
  const Term& term = program_.terms[axes];
  if (term.kind == TermKind::kBroadcastAxes) return BroadcastAxes(term.arguments[0], tensor);
  const Shape shape = values_[tensor].shape();
  const uint64_t all = shape.size() < 64 ? (uint64_t{1} << shape.size()) - 1 : ~uint64_t{0};
  if (term.kind == TermKind::kNonemptyAxes) {
    const std::optional<uint64_t> set = AxesOf(term.arguments[0], tensor);
    const size_t empty = std::ranges::find(shape, 0) - shape.begin();
    bool has_rows = set && empty < shape.size();
    for (size_t axis = 0; has_rows && axis < shape.size(); ++axis)
      has_rows = ops::Contains(*set, axis) || shape[axis] > 0;
    if (has_rows)
      Fail("axis ", empty, " of ", ops::DimsText(shape), " is empty, so ", term.text, " has no result");
    return set;
  }
  std::optional<Shape> listed = Shape();
  if (term.kind == TermKind::kListedAxes) {
    listed = ListOf(term.arguments[0]);
    if (!listed) return std::nullopt;
    if (listed->empty() && Argument(term, 1).number == 0) return all;
  } else {
    for (const int32_t argument : term.arguments) {
      const std::optional<int64_t> number = values_[argument].number;
      if (!number) return std::nullopt;
      listed->push_back(*number);
    }
  }
  uint64_t set = 0;
  for (const int64_t axis : *listed)
    set |= uint64_t{1} << WithPlace(Describe(tensor), [&] { return NormalAxis(axis, shape.size()); });
  return term.kind == TermKind::kAxesFrom ? all & ~(set - 1) : set;
}

TermValue TermValues::Broadcast(const Term& term) const {
  FixedShape shape;
  for (const int32_t part : term.arguments) {
    if (ops::BroadcastDims(shape, values_[part].shape())) continue;
    const auto conflicts = [&](int32_t other) {
      FixedShape pair;
      return !ops::BroadcastDims(pair.Append(values_[other].shape()), values_[part].shape());
    };
    const int32_t* other = std::find_if(term.arguments.begin(), term.arguments.end() - 1, conflicts);
    Fail("cannot broadcast ", Describe(*other), " with ", Describe(part));
  }
  return WithShape(shape.view());
}

TermValue TermValues::Reduced(const Term& term) const {
  const std::optional<uint64_t> axes = AxesOf(term.arguments[1], term.arguments[0]);
  Shape shape = Argument(term, 0).shape();
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (!axes || ops::Contains(*axes, axis)) shape[axis] = axes ? 1 : kUnknown;
  }
  return WithShape(shape);
}

TermValue TermValues::Squeezed(const Term& term) {
  const Shape whole = Argument(term, 0).shape();
  if (Argument(term, 2).number != 0) return WithShape(whole);
  const std::optional<uint64_t> axes = AxesOf(term.arguments[1], term.arguments[0]);
  has_ranks_ = axes.has_value();
  Shape shape;
  for (size_t axis = 0; axes && axis < whole.size(); ++axis) {
    if (!ops::Contains(*axes, axis)) {
      shape.push_back(whole[axis]);
    } else if (!ops::MayEqual(whole[axis], 1)) {
      Fail("output ", term.text, " cannot lose axis ", axis, " of ", ops::DimsText(whole),
           ", which is not reduced");
    }
  }
  return WithShape(shape);
}

TermValue TermValues::Joined(const Term& term) const {
  Shape shape = WithRank(term, 1).shape();
  const size_t shared = shape.size() - (term.kind == TermKind::kConcat ? 1 : 0);
  int64_t total = 0;
  for (const int32_t part : term.arguments) {
    const Shape own = values_[part].shape();
    if (own.size() != shape.size() || !ops::MayEqual(Dims(own).first(shared), Dims(shape).first(shared))) {
      Fail(term.text, ": ", Describe(term.arguments[0]), " and ", Describe(part), " must have the same shape",
           shared < shape.size() ? " but for the last axis" : "");
    }
    for (size_t axis = 0; axis < shared; ++axis) shape[axis] = ops::Merged(shape[axis], own[axis]);
    if (!IsKnown(total) || !IsKnown(own.back())) {
      total = kUnknown;
    } else if (__builtin_add_overflow(total, own.back(), &total)) {
      Fail(term.text, " is too long");
    }
  }
  shape.back() = IsKnown(total) ? total : LengthOfRejoined(term);
  return WithShape(shape);
}

/// As many parts as a split made are as long as what it split, even if that length is only a symbol.
int64_t TermValues::LengthOfRejoined(const Term& join) const {
  const Term& part = program_.terms[join.arguments[0]];
  const bool rejoins =
      part.kind == TermKind::kPart && Argument(part, 2).number == std::ssize(join.arguments) &&
      std::ranges::all_of(join.arguments, [&](int32_t other) { return other == join.arguments[0]; });
  return rejoins ? Argument(part, 0).axes.back().length : kUnknown;
}

TermValue TermValues::Flattened(const Term& term) const {
  Shape shape = WithRank(term, 2).shape();
  const Dims joined = Dims(shape).last(2);
  shape[shape.size() - 2] = IsKnown(joined) ? CheckedElementCount(joined) : kUnknown;
  shape.pop_back();
  return WithShape(shape);
}

void TermValues::RequireSameAxes(const Term& term) const {
  // Broadcasting lines the last axes up.
  const auto from_end = [this](int32_t reduced) -> std::optional<uint64_t> {
    const Term& reduction = program_.terms[reduced];
    const std::optional<uint64_t> axes = AxesOf(reduction.arguments[1], reduction.arguments[0]);
    return axes && *axes != 0 ? *axes << (64 - values_[reduced].axes.size()) : axes;
  };
  const auto describe = [this](int32_t reduced) {
    return Concat(program_.terms[reduced].text, " of ",
                  ops::DimsText(Argument(program_.terms[reduced], 0).shape()));
  };
  const std::optional<uint64_t> first = from_end(term.arguments[0]);
  for (const int32_t other : term.arguments) {
    if (!first || from_end(other).value_or(*first) == *first) continue;
    Fail(describe(term.arguments[0]), " and ", describe(other), " reduce over different axes");
  }
}

void TermValues::RequireRank(const Term& term) const {
  if (std::ssize(Argument(term, 0).axes) > term.number)
    Fail(Describe(term.arguments[0]), " may have at most ", term.number,
         term.number == 1 ? " axis" : " axes");
}

void TermValues::RequireBroadcastsTo(const Term& term) const {
  const Shape target = Argument(term, 1).shape();
  if (!ops::MayBroadcastTo(Argument(term, 0).shape(), target))
    Fail("cannot broadcast ", Describe(term.arguments[0]), " to ", ops::DimsText(target));
}

void TermValues::RequirePartLengths(const Term& term) const {
  const Term& list = program_.terms[term.arguments[0]];
  const char* name = program_.terms[term.arguments[1]].text;
  const Shape shape = Argument(term, 1).shape();
  const int64_t count = Argument(term, 2).number.value_or(1);
  if (!shape.empty() && !IsKnown(shape.back())) return;
  if (shape.empty() || shape.back() % count != 0) {
    Fail(name, " must have a last axis ", count == 2 ? "of even length" : Concat("that divides by ", count),
         ", but has shape ", ops::DimsText(shape));
  }
  const std::optional<Shape> listed = inputs_.Has(list.number) ? ListOf(term.arguments[0]) : std::nullopt;
  const Shape lengths(count, shape.back() / count);
  if (listed && *listed != lengths) {
    Fail(list.text, " must be ", ShapeText(lengths), " for ", name, " of shape ", ops::DimsText(shape),
         ", not ", ShapeText(*listed));
  }
}

TermValue TermValues::First(const Term& term) const {
  const std::optional<uint64_t> axes = AxesOf(term.arguments[1], term.arguments[0]);
  TermValue window = Argument(term, 0);
  bool is_empty = false;
  for (size_t axis = 0; axis < window.axes.size(); ++axis) {
    if (axes && !ops::Contains(*axes, axis)) continue;
    is_empty |= std::exchange(window.axes[axis].length, axes ? 1 : kUnknown) == 0;
  }
  if (!is_empty) return window;
  for (WindowAxis& axis : window.axes) axis.source = kNowhere;
  return {.axes = window.axes, .memory = term.arguments[2]};
}

TermValue TermValues::Positions(const Term& term, int32_t self) const {
  const uint64_t axes = AxesOf(term.arguments[1], term.arguments[0]).value_or(0);
  TermValue value = WithShape(Argument(term, 0).shape(), self);
  for (size_t axis = 0; axis < value.axes.size(); ++axis) {
    if (!ops::Contains(axes, axis)) value.axes[axis].source = kNowhere;
  }
  return value;
}

TermValue TermValues::Indexed(const Term& term) const {
  const std::span<const int32_t> items(term.arguments.begin() + 1, term.arguments.end());
  const size_t taken = std::ranges::count_if(items, [this](int32_t item) {
    return program_.terms[item].kind != TermKind::kEllipsis &&
           program_.terms[item].kind != TermKind::kNewAxis;
  });
  const TermValue& whole = WithRank(term, taken);
  TermValue window{.memory = whole.memory, .origin = whole.origin};
  auto next = whole.axes.begin();
  for (const int32_t item : items) {
    const TermKind kind = program_.terms[item].kind;
    if (kind == TermKind::kNewAxis) {
      window.axes.push_back({1});
    } else if (kind == TermKind::kEllipsis) {
      for (size_t left = whole.axes.size() - taken; left > 0; --left) window.axes.push_back(*next++);
    } else if (kind == TermKind::kSlice) {
      Slice(program_.terms[item], window.axes.emplace_back(*next++), window);
    } else {
      WindowAxis axis = *next++;
      const std::optional<int64_t> index = values_[item].number;
      if (!index || !IsKnown(axis.length)) continue;
      if (*index < -axis.length || *index >= axis.length) {
        Fail(term.text, ": index ", *index, " is out of range for axis ", next - whole.axes.begin() - 1,
             " of ", Describe(term.arguments[0]));
      }
      NarrowAxis(window, axis, *index < 0 ? *index + axis.length : *index, 1);
    }
  }
  window.axes.insert(window.axes.end(), next, whole.axes.end());
  return window;
}

/// By Python's rules, which clamp the bounds.
void TermValues::Slice(const Term& slice, WindowAxis& axis, TermValue& window) const {
  const auto is_absent = [&](size_t bound) {
    return program_.terms[slice.arguments[bound]].kind == TermKind::kNewAxis;
  };
  const auto is_known = [&](size_t bound) { return is_absent(bound) || Argument(slice, bound).number; };
  const int64_t step = Argument(slice, 2).number.value_or(1);
  if (step == 0) Fail("the step of a slice cannot be 0");
  if (!IsKnown(axis.length) || !is_known(0) || !is_known(1) || !is_known(2)) {
    const bool keeps_length = is_absent(0) && is_absent(1) && is_known(2) && (step == 1 || step == -1);
    axis.length = keeps_length ? axis.length : kUnknown;
    return;
  }
  const int64_t lowest = step > 0 ? 0 : -1;
  const int64_t highest = lowest + axis.length;
  const auto bound = [&](size_t which, int64_t otherwise) {
    const std::optional<int64_t> given = Argument(slice, which).number;
    return given ? std::clamp(*given < 0 ? *given + axis.length : *given, lowest, highest) : otherwise;
  };
  const int64_t start = bound(0, step > 0 ? lowest : highest);
  const int64_t span = bound(1, step > 0 ? highest : lowest) - start;
  const bool is_empty = span == 0 || (span > 0) != (step > 0);
  NarrowAxis(window, axis, start, is_empty ? 0 : (span - (step > 0 ? 1 : -1)) / step + 1, step);
}

TermValue TermValues::Part(const Term& term) const {
  TermValue window = WithRank(term, 1);
  WindowAxis& last = window.axes.back();
  const int64_t count = Argument(term, 2).number.value_or(1);
  if (!IsKnown(last.length)) return last.length = kUnknown, window;
  if (last.length % count != 0)
    Fail(term.text, ": the last axis of ", Describe(term.arguments[0]), " does not divide into ", count,
         " equal parts");
  NarrowAxis(window, last, Argument(term, 1).number.value_or(0) * (last.length / count), last.length / count);
  return window;
}

TermValue TermValues::Unflattened(const Term& term) const {
  TermValue window = WithRank(term, 1);
  const int64_t length = window.axes.back().length;
  const std::optional<int64_t> inner = Argument(term, 1).number;
  if (inner && (*inner < 1 || (IsKnown(length) && length % *inner != 0)))
    Fail(term.text, ": the last axis of ", Describe(term.arguments[0]), " does not divide into blocks of ",
         *inner);
  SplitLastAxis(window, inner && IsKnown(length) ? length / *inner : kUnknown, inner.value_or(kUnknown));
  return window;
}

TermValue TermValues::PlaceOfPart(const Term& term) const {
  TermValue window = Argument(term, 0);
  const Term& join = program_.terms[term.arguments[1]];
  const Shape part = Argument(join, term.number).shape();
  if (!IsKnown(part) || !IsKnown(window.shape())) return WithShape(part);
  if (join.kind == TermKind::kFlatten) {
    SplitLastAxis(window, part[part.size() - 2], part.back());
  } else if (join.kind == TermKind::kInterleave) {
    NarrowAxis(window, window.axes.back(), term.number, part.back(),
               static_cast<int64_t>(join.arguments.size()));
  } else if (join.kind == TermKind::kConcat) {
    int64_t start = 0;
    for (int64_t before = 0; before < term.number; ++before)
      start += Argument(join, before).axes.back().length;
    NarrowAxis(window, window.axes.back(), start, part.back());
  } else if (window.axes.size() < part.size()) {
    const uint64_t dropped = AxesOf(join.arguments[1], join.arguments[0]).value_or(0);
    for (int64_t axis = 0; axis < std::ssize(part); ++axis) {
      if (ops::Contains(dropped, axis)) window.axes.insert(window.axes.begin() + axis, {1});
    }
  }
  return window;
}

const TermValue& TermValues::WithRank(const Term& term, size_t least) const {
  if (Argument(term, 0).axes.size() < least)
    Fail(term.text, ": ", Describe(term.arguments[0]), " needs at least ", least,
         least == 1 ? " axis" : " axes");
  return Argument(term, 0);
}

std::string TermValues::Describe(int32_t term) const {
  return Concat(program_.terms[term].text, " ", ops::DimsText(values_[term].shape()));
}

}  // namespace opweave::rowwise
