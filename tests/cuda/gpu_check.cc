// Checks every CUDA kernel against its scalar reference, and then prints its bandwidth. Without a GPU it
// exits with 77, which means skipped. --small leaves out the large cases, as compute-sanitizer needs.
#include <cuda_runtime.h>

#include <algorithm>
#include <cstdio>
#include <string_view>

#include "cuda/bandwidth.h"
#include "opweave/base/error.h"
#include "opweave/cuda_kernels.h"
#include "support/reference_primitives.h"
#include "support/template_cases.h"
// The references need the primitives.
#include "opweave/cuda_references.inc"

namespace opweave::testing {
namespace {

using namespace runtime;

void CheckVariant(const VariantReference& item, const TestStream& stream, bool small) {
  const OperatorRow& row = *item.row;
  std::vector<NamedRunner> runners;
  for (const DeviceWay& way : kDeviceWays) runners.push_back({way.name, DeviceRunner(row, stream, way)});
  if (row.rule != nullptr) {
    CheckTemplate(row, item.variant, runners, small ? Sizes::kSmall : Sizes::kRealistic);
  } else {
    CheckFormula(row, item.variant, item.reference, runners);
  }
  if (cuda::TakeIndexError(stream.get())) Fail("a valid index raised the error flag");
}

void CheckBadIndexIsSkippedAndFlagged(const TestStream& stream) {
  const OperatorRow& row = rows::kScatterNDOfShape;
  const AttributeValue attributes[] = {row.attributes[0].default_value, {}};
  const Tensor output(kFloat32, {2});
  DeviceRunner(row, stream, kDeviceWays[0])(
      {Tensor::From<int64_t>({1}, {2}), Tensor::From<int64_t>({3, 1}, {2, 1, -3}),
       Tensor::From<float>({3}, {5, 6, 7})},
      attributes, {output});
  if (ValuesOf<float>(output) != std::vector<float>{0, 6}) Fail("a bad index changed the output");
  if (!cuda::TakeIndexError(stream.get()) || cuda::TakeIndexError(stream.get()))
    Fail("the flag was not raised once");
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

int Main(bool small) {
  if (cuda::DeviceCount() == 0) {
    std::puts("SKIPPED: there is no NVIDIA GPU or driver, so nothing was checked");
    return 77;
  }
  cudaDeviceProp device{};
  Require(cudaGetDeviceProperties(&device, 0));
  const TestStream stream(cuda::KernelFamilies());
  int checks = 0;
  int failures = 0;
  const auto check = [&](const std::string& name, const std::function<void()>& body) {
    ++checks;
    try {
      body();
    } catch (const Error& error) {
      ++failures;
      std::printf("FAILED %s: %s\n", name.c_str(), error.what());
    }
  };
  for (const VariantReference& item : reference::kCudaVariants) {
    check(Concat(item.row->name, " ", ElementTypeName(item.row->variants[item.variant].main_type)),
          [&] { CheckVariant(item, stream, small); });
  }
  check("a bad index", [&] { CheckBadIndexIsSkippedAndFlagged(stream); });
  if (!small) check("2^31 elements", [&] { CheckMoreThanTwoToTheThirtyOneElements(stream); });
  std::printf("%d of %d checks passed on %s\n", checks - failures, checks, device.name);
  if (failures > 0) return 1;
  PrintBandwidths(reference::kCudaVariants, stream, small ? 1 << 10 : 1 << 26);
  return 0;
}

}  // namespace
}  // namespace opweave::testing

int main(int argc, char** argv) try {
  return opweave::testing::Main(argc > 1 && std::string_view(argv[1]) == "--small");
} catch (const std::exception& error) {
  std::printf("FAILED: %s\n", error.what());
  return 1;
}
