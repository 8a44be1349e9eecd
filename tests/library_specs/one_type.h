// Bodies whose specs have a type variable of one type, in each form that such a body may take.
#pragma once

#include <opweave/body.h>

namespace one_type {

inline void Give(opweave::runtime::RoutineCall& call, size_t number) {
  *call.Output(0, opweave::runtime::kInt64, {}).as<int64_t>() = static_cast<int64_t>(number);
}

struct Plain {
  static void Run(opweave::runtime::RoutineCall& call) { Give(call, 1); }
};

template <class T>
void Template(opweave::runtime::RoutineCall& call) {
  Give(call, sizeof(T));
}

template <class T, class U>
void Pair(opweave::runtime::RoutineCall& call) {
  Give(call, 10 * sizeof(T) + sizeof(U));
}

}  // namespace one_type
