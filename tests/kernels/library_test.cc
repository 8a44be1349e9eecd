// The built-in ONNX Runtime library, opened as any other operator library.
#include <gtest/gtest.h>

#include <algorithm>

#include "opweave/core.h"
#include "support/assertions.h"

namespace opweave::runtime {
namespace {

BoundOperator FromLibrary(std::string_view name, const KernelContext& context) {
  const std::vector<const OperatorRow*>& rows = OpenOperatorLibrary(OPWEAVE_ORT_LIBRARY);
  return BindOperator(
      **std::find_if(rows.begin(), rows.end(), [name](auto* row) { return row->name == name; }), context);
}

TEST(OperatorLibrary, RunsAFormulaThroughItsLoops) {
  const KernelContext context;
  const Tensor x = Tensor::From<float>({3}, {1, 2, 5});
  const TensorView inputs[] = {x.view()};
  Tensor y[1];
  FromLibrary("NegXplus1", context).RunIntoNew(inputs, nullptr, y);
  EXPECT_TRUE(IdenticalTensors(y[0], Tensor::From<float>({3}, {0, -1, -4})));
}

TEST(OperatorLibrary, RunsARowFormulaThroughItsTableOnTheHostsThreads) {
  const KernelContext context({.threads = 3});
  std::vector<float> values(size_t{1} << 18);
  std::vector<float> turned(values.size());
  for (size_t index = 0; index < values.size(); ++index) {
    values[index] = static_cast<float>(index);
    turned[index ^ 1] = index % 2 == 0 ? -values[index] : values[index];
  }
  const Tensor x = Tensor::From<float>({1 << 17, 2}, values);
  const TensorView inputs[] = {x.view(), {}};
  const AttributeValue left;
  Tensor y[1];
  FromLibrary("Rotary", context).RunIntoNew(inputs, &left, y);
  EXPECT_TRUE(IdenticalTensors(y[0], Tensor::From<float>(x.shape(), turned)));
}

TEST(OperatorLibrary, PassesErrorsBackInBothDirections) {
  const KernelContext context;
  const BoundOperator rotary = FromLibrary("Rotary", context);
  const Tensor odd = Tensor::From<float>({3}, {1, 2, 3});
  const Tensor even = Tensor::From<float>({2}, {1, 2});
  const auto run = [&rotary](const Tensor& x, const Tensor& y) {
    const TensorView inputs[] = {x.view(), {}};
    const TensorView outputs[] = {y.view()};
    const AttributeValue left;
    rotary.Run(inputs, &left, outputs);
  };
  EXPECT_THAT([&] { run(odd, even); }, ::testing::ThrowsMessage<Error>(::testing::HasSubstr("even length")));
  EXPECT_THAT([&] { run(even, odd); },
              ::testing::ThrowsMessage<Error>(::testing::HasSubstr("must have shape [2]")));
}

}  // namespace
}  // namespace opweave::runtime
