// The CUDA kernels, run on the host, beside the CPU kernels and through the public interface.
#include <cuda_runtime.h>

#include <cmath>

#include "cuda/device_runner.h"
#include "opweave/abi/exported_row.h"
#include "opweave/abi/imported_row.h"
#include "opweave/base/sample_data.h"
#include "opweave/cuda.h"
#include "opweave/cuda_kernels.h"
#include "opweave/dispatch/operator_tuning.h"
#include "opweave/opweave.h"
#include "probe/cuda_kernels.h"
#include "probe/kernels.h"
#include "support/assertions.h"
#include "support/template_cases.h"

namespace opweave::testing {
namespace {

using namespace runtime;
using cuda::ToDevice;
using cuda::ToHost;

/// Equal bits, or both NaN. Two approximations may each be 4 ULP off, and 16-bit results may round apart.
bool Agree(const Tensor& a, const Tensor& b, int64_t index, bool approximate) {
  if (std::memcmp(ElementAt(a, index), ElementAt(b, index), ElementSize(a.element_type())) == 0) return true;
  if (!IsReal(a.element_type())) return false;
  const double x = RealAt(a, index);
  const double y = RealAt(b, index);
  const double relative = a.element_type() == kFloat64   ? 0x1p-48
                          : a.element_type() == kFloat32 ? 0x1p-19
                                                         : 0x1p-7;
  return (std::isnan(x) && std::isnan(y)) ||
         (approximate && std::abs(x - y) <= relative * std::abs(x) + 1e-7 * relative);
}

void ExpectSameOnBoth(const OperatorRow& row, const TestStream& stream, const OperatorCase& given,
                      const DeviceWay& way) {
  std::vector<Tensor> expected(row.outputs.size());
  BindOperator(row, {}).RunIntoNew(ViewsOf(given.inputs), given.attributes.data(), expected);
  std::vector<Tensor> actual;
  actual.reserve(expected.size());
  for (const Tensor& tensor : expected) actual.emplace_back(tensor.element_type(), tensor.shape());
  DeviceRunner(row, stream, way)(given.inputs, given.attributes.data(), actual);
  const bool approximate = std::string_view(row.tuning->profile) == "compute_bound";
  for (size_t output = 0; output < expected.size(); ++output) {
    if (IdenticalTensors(expected[output], actual[output])) continue;
    for (int64_t index = 0; index < expected[output].size(); ++index) {
      ASSERT_TRUE(Agree(expected[output], actual[output], index, approximate))
          << row.name << ", " << given.description << ", output " << output << ": "
          << TextAt(actual[output], index) << ", not " << TextAt(expected[output], index);
    }
  }
}

TEST(CudaOnHost, EveryKernelAgreesWithTheCpu) {
  kernel::RegisterKernelFunctions();
  probe::kernel::RegisterKernelFunctions();
  cuda::Families families = cuda::KernelFamilies();
  for (const auto& family : probe::cuda::KernelFamilies()) families.push_back(family);
  const TestStream stream(families);
  size_t turn = 0;
  for (const DispatchEntry* entry : KernelDispatchTable().Entries()) {
    const OperatorRow& row = *entry->row;
    if (!row.runs_on_cuda || entry->domain != row.domains[0]) continue;
    // A row formula's sums run in another order. gpu_check holds them to the scalar reference.
    if (row.routine != nullptr && !HasTemplateCases(row)) continue;
    for (const VariantRow& variant : row.variants) {
      // These have no device kernel.
      if (variant.main_type == kString || IsNarrowType(variant.main_type)) continue;
      // Realistic sizes are slow here, so each template gets them in one type unless all are wanted.
      const Sizes sizes =
          Exhaustive() || &variant == row.variants.begin() ? Sizes::kRealistic : Sizes::kSmall;
      for (const OperatorCase& given : row.routine != nullptr ? MakeTemplateCases(row, variant, sizes)
                                                              : MakeOperatorCases(row, variant)) {
        ASSERT_NO_FATAL_FAILURE(
            ExpectSameOnBoth(row, stream, given, kDeviceWays[given.is_large ? 0 : turn++ % 3]));
      }
    }
  }
  EXPECT_GT(turn, 1000);
}

TEST(CudaOnHost, KernelClassesAndNodesTakeDeviceTensorsAndHostScalars) {
  kernel::RegisterKernelFunctions();
  const KernelContext context = cuda::Context();
  const Tensor x = ToDevice(Tensor::From<float>({4}, {1, 2, 3, 4}));
  const Tensor y = kernel::MulAdd(context)(x, x, Tensor::From<float>({}, {10}));
  EXPECT_EQ(y.device(), Device::kCuda);
  const Node rotary{"Rotary", "onnx_extended.ortops.optim.cuda", "", {"x"}, {"y"}, {{"side", int64_t{2}}}};
  EXPECT_THAT(ValuesOf<float>(ToHost(RunNode(rotary, 1, std::vector{y}, context).at(0))),
              ElementsAre(-19, -26, 11, 14));
}

TEST(CudaOnHost, TakesStridedTensorsAndMoreAxesThanAKernelWalks) {
  const Tensor host = SampleTensor(kFloat32, {512}, 1);
  const Tensor device = ToDevice(host);
  const auto reversed_axes = [](const Tensor& memory) {
    return Tensor::Borrow(kFloat32, Shape(9, 2), memory.data(), {1, 2, 4, 8, 16, 32, 64, 128, 256})
        .On(memory.device());
  };
  const auto both = [&](const Tensor& x, const KernelContext& context) {
    return std::array{kernel::NegXplus1(context)(x), kernel::Rotary(context)(x, kernel::Rotary::Side::kLeft)};
  };
  const auto expected = both(reversed_axes(host), {});
  const auto actual = both(reversed_axes(device), cuda::Context());
  for (size_t index = 0; index < 2; ++index)
    EXPECT_TRUE(IdenticalTensors(ToHost(actual[index]), expected[index]));
}

TEST(CudaOnHost, ARoutineFillsAStridedTargetAndReadsStridedHostInputs) {
  const Tensor sizes = Tensor::From<int64_t>({3}, {2, 0, 3});
  const Tensor memory = ToDevice(Tensor::From<float>({3, 2}, {0, 0, 0, 0, 0, 0}));
  Tensor transposed = Tensor::Borrow(kFloat32, {2, 3}, memory.view().data, {1, 2}).On(Device::kCuda);
  kernel::TriMatrix{cuda::Context()}(Tensor::Borrow(kInt64, {2}, sizes.data(), {2}),
                                     Tensor::From<float>({3}, {1, 2, 3}), transposed);
  EXPECT_THAT(ValuesOf<float>(ToHost(memory)), ElementsAre(2, 1, 3, 2, 3, 3));
}

/// A library's side of a call, which runs Transpose2DCastFP16 on the stream that it is given.
int32_t TransposeInALibrary(const format_1::OperatorRow* /*row*/, const format_1::LibraryCall* call) {
  if (call->device != Device::kCuda) return 1;
  const int64_t dims[] = {call->inputs[0].dims[1], call->inputs[0].dims[0]};
  TensorView y{};
  if (call->host.get_output(call->host.context, 0, kFloat16, dims, 2, &y) != 0) return 2;
  const auto backend = cuda::MakeBackend(static_cast<cuda::Stream>(call->stream.handle), call->stream.device);
  BoundOperator(kernel::Transpose2DCastFP16::Row(), *backend, {{256, 1}})
      .Run({call->inputs, 1}, nullptr, {&y, 1});
  return 0;
}

TEST(CudaOnHost, ALibrarysRoutineRunsOnTheDeviceThroughItsTable) {
  const format_1::LibraryTable table = {.rows = {}, .run = TransposeInALibrary};
  const TestStream stream({});
  const Tensor x = ToDevice(Tensor::From<float>({2, 3}, {1, 2, 3, 4, 5, 6}));
  // Format 1 may mark such a row by either member.
  for (const bool has_rule : {false, true}) {
    ExportedRow stored(kernel::Transpose2DCastFP16::Row());
    if (has_rule) std::swap(stored.rule, stored.routine);
    const ImportedRow imported(table, stored);
    Tensor y;
    stream.Bind(imported.row(), {256, 1}).RunIntoNew(std::array{x.view()}, nullptr, {&y, 1});
    EXPECT_EQ(y.device(), Device::kCuda);
    EXPECT_TRUE(IdenticalTensors(ToHost(y), Reals(kFloat16, {3, 2}, {1, 4, 2, 5, 3, 6})));
  }
}

TEST(CudaOnHost, ATensorInTheWrongMemoryIsAnErrorNotACrash) {
  const Tensor host = SampleTensor(kInt64, {64}, 1);
  const Tensor device = ToDevice(host);
  const KernelContext context = cuda::Context();
  EXPECT_EQ(ErrorOf([&] { return kernel::Equal{KernelContext()}(host, device); }),
            "Equal: input y is on cuda, but must be on cpu");
  EXPECT_EQ(ErrorOf([&] { return kernel::Equal{context}(host, device); }),
            "Equal: input x is on cpu, but must be on cuda");
  EXPECT_THAT(ErrorOf([&] { return kernel::TriMatrix{context}(device, Tensor(kFloat32, {3})); }),
              HasSubstr("input shape is on cuda"));
  EXPECT_THAT(ErrorOf([&] { return kernel::Equal{context}(Tensor(kString, {}), Tensor(kString, {})); }),
              HasSubstr("no CUDA kernel for string"));
  EXPECT_THAT(ErrorOf([&] { device.Clone(); }), HasSubstr("on cuda"));
}

TEST(CudaOnHost, TuningValuesSetTheBlockSizeAndTheWorkPerThread) {
  kernel::RegisterKernelFunctions();
  const KernelTuningKey key = CudaTuningKeyOf(kernel::Not::Row(), kBool);
  const Tensor x = ToDevice(SampleTensor(kBool, {int64_t{16} * 64 * 6}, 1));
  GetKernelTuningRegistry().PublishProfiles(std::vector{NamedTuning(key, CudaTuning{64, 2})});
  std::ignore = kernel::Not{cuda::Context()}(x);
  EXPECT_EQ(shim::last_launch.blockDim.x, 64);
  EXPECT_EQ(shim::last_launch.gridDim.x, 3);
  EXPECT_THAT(ErrorOf([&] {
                GetKernelTuningRegistry().PublishProfiles(std::vector{NamedTuning(key, CudaTuning{2048, 1})});
              }),
              HasSubstr("block_size"));
  GetKernelTuningRegistry().PublishProfiles({}, std::vector{key});
}

TEST(CudaOnHost, ALaunchErrorIsReported) {
  const TestStream stream(cuda::KernelFamilies());
  const Tensor x = ToDevice(SampleTensor(kBool, {8}, 1));
  EXPECT_EQ(
      ErrorOf([&] {
        stream.Bind(kernel::Not::Row(), {4096, 1}).Run(std::array{x.view()}, nullptr, std::array{x.view()});
      }),
      "CUDA cannot launch a kernel: invalid configuration argument");
}

}  // namespace
}  // namespace opweave::testing
