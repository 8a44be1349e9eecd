// The loops that a formula's spec has for its `narrow_types`. Each has its operator's name, and takes the
// types of the first input and the output. They work an element at a time.
#pragma once

#include "opweave/base/operator_row.h"

namespace opweave::narrow {

using runtime::LoopCall;

void CastElements(const LoopCall& call, int32_t from, int32_t to, size_t output, size_t first_attribute);
void FindNans(const LoopCall& call, int32_t type);
void FindInfinities(const LoopCall& call, int32_t type);

template <int32_t kFrom, int32_t kTo>
void Cast(const LoopCall& call) {
  CastElements(call, kFrom, kTo, 1, 1);
}

template <int32_t kFrom, int32_t kTo>
void CastLike(const LoopCall& call) {
  CastElements(call, kFrom, kTo, 2, 0);
}

template <int32_t kFrom, int32_t kTo>
void IsNaN(const LoopCall& call) {
  FindNans(call, kFrom);
}

template <int32_t kFrom, int32_t kTo>
void IsInf(const LoopCall& call) {
  FindInfinities(call, kFrom);
}

}  // namespace opweave::narrow
