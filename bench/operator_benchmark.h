// The driver behind the generated benchmarks.
#pragma once

#include <benchmark/benchmark.h>

#include "opweave/base/operator_row.h"

namespace opweave::bench {

/// Times one variant on a typical call with `state.range(0)` output elements, into outputs that exist
/// already.
void Dense(benchmark::State& state, const runtime::OperatorRow& row, size_t variant);

/// 64 elements, for the cost of a call, and then 64 Ki, 1 Mi and 16 Mi.
void StandardSizes(benchmark::internal::Benchmark* benchmark);

}  // namespace opweave::bench
