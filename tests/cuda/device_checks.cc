#include "cuda/device_checks.h"

#include <cuda_runtime.h>

#include <algorithm>
#include <future>

#include "opweave/base/error.h"
#include "opweave/cuda/driver.h"
#include "opweave/cuda_kernels.h"
#include "opweave/kernels/bitwise_rows.h"
#include "opweave/kernels/movement_rows.h"

namespace opweave::testing {
namespace {

using namespace runtime;

/// Adds 5, 6 and 7 into two zeros.
std::vector<float> ScatterAt(const std::vector<int64_t>& indices, const TestStream& stream,
                             const DeviceWay& way) {
  const OperatorRow& row = rows::kScatterNDOfShape;
  const AttributeValue attributes[] = {row.attributes[0].default_value, {}};
  const Tensor output(kFloat32, {2});
  DeviceRunner(row, stream, way)({Tensor::From<int64_t>({1}, {2}), Tensor::From<int64_t>({3, 1}, indices),
                                  Tensor::From<float>({3}, {5, 6, 7})},
                                 attributes, {output});
  return ValuesOf<float>(output);
}

}  // namespace

void CheckBadIndexIsSkippedAndFlagged(const TestStream& stream) {
  if (ScatterAt({2, 1, -3}, stream, kDeviceWays[0]) != std::vector<float>{0, 6})
    Fail("a bad index changed the output");
  if (!cuda::TakeIndexError(stream.get()) || cuda::TakeIndexError(stream.get()))
    Fail("the flag was not raised once");
}

void CheckBadIndexThrowsForAHost(const TestStream& stream) {
  const TestStream hosted(cuda::KernelFamilies(), cuda::IndexErrors::kThrow);
  std::string message = "no error";
  try {
    ScatterAt({0, 1, 2}, hosted, kDeviceWays[0]);
  } catch (const Error& error) {
    message = error.what();
  }
  if (message != "an index is out of range for shape [2]") Fail("a bad index gave: ", message);
  for (const DeviceWay& way : kDeviceWays) {
    if (ScatterAt({0, 1, -2}, hosted, way) != std::vector<float>{12, 6}) Fail(way.name, ": wrong result");
  }
  if (cuda::TakeIndexError(stream.get())) Fail("the device's flag was raised too");
}

void CheckASecondDevice() {
  // A new thread has no context.
  std::async(std::launch::async, [] {
    const OperatorRow& row = rows::kBitwiseNot;
    const auto backend = cuda::MakeBackend(nullptr, 1);
    const BoundOperator bound(row, *backend, std::vector(row.variants.size(), row.tuning->cuda.defaults));
    Tensor result;
    const Tensor x = cuda::ToDevice(Tensor::From<uint8_t>({2}, {0, 254}), nullptr, 1);
    bound.RunIntoNew(std::array{x.view()}, nullptr, {&result, 1});
    if (ValuesOf<uint8_t>(cuda::ToHost(result)) != std::vector<uint8_t>{255, 1}) Fail("wrong result");
    result = {};
    if (cuda::TakeIndexError(nullptr, 1)) Fail("the flag is raised");
    if (cuda::driver::CurrentContext() != nullptr) Fail("the thread was left with a context");
  }).get();
}

/// A byte's offset rules out packs, so this takes more than 2^31 single items; without it, 2^27 packs.
void CheckMoreThanTwoToTheThirtyOneElements(const TestStream& stream) {
  const int64_t count = (int64_t{1} << 31) + 77;
  const OperatorRow& row = rows::kBitwiseNot;
  const Tensor x = stream.backend().Allocate(kUint8, {count + 1});
  const Tensor y = stream.backend().Allocate(kUint8, {count});
  for (const int offset : {0, 1}) {
    TensorView input = y.view();
    input.data = x.view().bytes() + offset;
    Require(cudaMemsetAsync(input.data, 1 + offset, count, stream.get()));
    Require(cudaMemsetAsync(input.bytes() + count - 30, 9, 1, stream.get()));
    stream.Bind(row, row.tuning->cuda.defaults).Run({&input, 1}, nullptr, std::array{y.view()});
    const Tensor result = cuda::ToHost(y, stream.get());
    const auto values = result.values<uint8_t>();
    if (std::count(values.begin(), values.end(), 254 - offset) != count - 1 || values[count - 30] != 246)
      Fail("wrong result");
  }
}

}  // namespace opweave::testing
