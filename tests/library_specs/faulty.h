// A body that makes the mistake which its attribute names.
#pragma once

#include <opweave/body.h>

#include <csignal>

inline void Faulty(opweave::runtime::RoutineCall& call) {
  const auto [fault] = call.Integers<1>();
  if (fault == 1) call.Output(0, opweave::runtime::kFloat32, {});
  if (fault == 2)
    call.executor()->ParallelFor(8, [](size_t /*index*/) { throw std::out_of_range("a task gave up"); });
  if (fault == 3) std::raise(SIGSEGV);
}
