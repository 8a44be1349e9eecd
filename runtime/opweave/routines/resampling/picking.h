// Copies chosen places along any axes of a dense tensor.
#pragma once

#include <span>

#include "opweave/op/context.h"

namespace opweave::routines {

/// For each axis, the place in x of each place in y; null keeps the axis as it is. `y` is not empty.
void PickAlongAxes(const ops::Context& context, const runtime::TensorView& x, const runtime::TensorView& y,
                   std::span<const int32_t* const> places);

/// The same, with `place_of(axis, out)` in place of a table for each axis that `changes(axis)`.
template <class Changes, class PlaceOf>
void PickAlongAxes(const ops::Context& context, const runtime::TensorView& x, const runtime::TensorView& y,
                   const Changes& changes, const PlaceOf& place_of) {
  int64_t count = 0;
  for (size_t axis = 0; axis < y.rank; ++axis) count += changes(axis) ? y.dims[axis] : 0;
  const auto places = context.Scratch<int32_t>(count);
  const int32_t* tables[runtime::kMaxRank] = {};
  int32_t* next = places.data();
  for (size_t axis = 0; axis < y.rank; ++axis) {
    if (!changes(axis)) continue;
    tables[axis] = next;
    for (int64_t out = 0; out < y.dims[axis]; ++out) {
      if (out % 65536 == 65535) context.CheckStop();
      *next++ = static_cast<int32_t>(place_of(axis, out));
    }
  }
  PickAlongAxes(context, x, y, tables);
}

}  // namespace opweave::routines
