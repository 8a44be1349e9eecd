// Reads and writes numbers whose type is known only at run time, for work that is not worth a copy for each
// type.
#pragma once

#include <vector>

#include "opweave/base/convert.h"
#include "opweave/ops/common/fill.h"

namespace opweave::ops {

/// Converts `count` consecutive elements of a dense tensor of numbers.
template <class To>
void ReadNumbers(const TensorView& view, int64_t first, int64_t count, To* to) {
  VisitNumberType(view.element_type, [&]<class From>(std::type_identity<From>) {
    const auto* from = view.as<StoredAs<From>>() + first;
    for (int64_t at = 0; at < count; ++at) to[at] = scalar::Convert<To>(from[at]);
  });
}

template <class To>
std::vector<To> NumbersOf(const TensorView& view) {
  if (view.element_type == kString) Fail("expected numbers, not strings");
  std::vector<To> numbers(view.size());
  ReadNumbers(view, 0, view.size(), numbers.data());
  return numbers;
}

/// Calls visit(type_identity<T>) for a type of float.
template <class Visitor>
void VisitFloatType(int32_t type, const Visitor& visit) {
  VisitNumberType(type, [&]<class T>(std::type_identity<T> tag) {
    if constexpr (!std::integral<T>) visit(tag);
  });
}

/// Rounds into consecutive elements of a dense tensor of floats.
inline void WriteFloats(const double* from, int64_t count, const TensorView& view, int64_t first) {
  VisitFloatType(view.element_type, [&]<class To>(std::type_identity<To>) {
    for (int64_t at = 0; at < count; ++at) view.as<To>()[first + at] = scalar::Convert<To>(from[at]);
  });
}

}  // namespace opweave::ops
