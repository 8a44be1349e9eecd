// The body of row_range.yaml.
#pragma once

#include <opweave/body.h>

#include <algorithm>

namespace example {

template <class T>
void RowRange(opweave::runtime::RoutineCall& call) {
  const auto& x = call.input(0);
  if (x.rank == 0 || x.shape().back() == 0) opweave::Fail("x needs rows of one element or more");
  const int64_t columns = x.shape().back();
  const auto margin = static_cast<T>(call.attributes()[0].real);
  const auto y = call.Output(0, x.element_type, x.shape().first(x.rank - 1));
  call.TeamFor(x).ForRanges(y.size(), [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const T* first = x.as<T>() + row * columns;
      const auto [least, greatest] = std::minmax_element(first, first + columns);
      y.as<T>()[row] = *greatest - *least + margin;
    }
  });
}

}  // namespace example
