#include "operator_benchmark.h"

#include "opweave/base/sample_data.h"
#include "opweave/call/sample_call.h"
#include "opweave/opweave.h"

namespace opweave::bench {
namespace {

using namespace runtime;

/// A whole call of a kernel class, with its checks. The second input has `y_shape`.
void SmallCall(benchmark::State& state, const Shape& y_shape) {
  const kernel::Greater greater{KernelContext()};
  const Shape shape = y_shape == Shape{8} ? Shape{8, 8} : Shape{64};
  const Tensor x = SampleTensor(kFloat32, shape, 1);
  const Tensor y = SampleTensor(kFloat32, y_shape, 2);
  Tensor z(kBool, shape);
  for ([[maybe_unused]] const auto iteration : state) greater(x, y, z);
}

BENCHMARK_CAPTURE(SmallCall, equal_shapes, Shape{64});
BENCHMARK_CAPTURE(SmallCall, scalar, Shape{});
BENCHMARK_CAPTURE(SmallCall, row, Shape{8});

}  // namespace

void Dense(benchmark::State& state, const OperatorRow& row, size_t variant) {
  const KernelContext context;
  const auto bound = BindOperator(row, context);
  const SampleCall call(bound, row.variants[variant], state.range(0));
  for ([[maybe_unused]] const auto iteration : state) call.Run(bound);
  state.SetBytesProcessed(state.iterations() * call.bytes());
}

void StandardSizes(benchmark::internal::Benchmark* benchmark) {
  benchmark->Arg(64)->Arg(1 << 16)->Arg(1 << 20)->Arg(1 << 24)->UseRealTime();
}

}  // namespace opweave::bench
