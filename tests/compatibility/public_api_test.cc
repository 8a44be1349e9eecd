// A program against the C++ API of docs/api.md. Add to it, but change nothing that it does.
#include <opweave/opweave.h>

#include "opweave/platform/files.h"
#include "opweave/tuning/cache_format.h"
#include "support/assertions.h"

namespace {

namespace kernel = opweave::kernel;
using namespace opweave::runtime;
using ::testing::ElementsAre;

static_assert(std::is_base_of_v<std::invalid_argument, opweave::Error>);
static_assert(std::is_base_of_v<std::runtime_error, opweave::Cancelled>);
static_assert(kernel::Not::CanRunInPlace());

std::vector<float> FloatsOf(const Tensor& tensor) {
  return {tensor.values<float>().begin(), tensor.values<float>().end()};
}

TEST(PublicApi, TensorsAndKernels) {
  const KernelContext context(
      {.threads = 2, .executor = nullptr, .instruction_set = InstructionSet::kBaseline});
  const float memory[] = {1, 0, 2, 0};
  const Tensor x = Tensor::Borrow(kFloat32, {2}, memory, {2});
  EXPECT_TRUE(!x.is_dense() && !x.is_writable() && x.device() == Device::kCpu && x.data() == memory);
  Tensor sum(x.element_type(), x.shape());
  kernel::Add{context}(x, kernel::Neg(context)(Tensor::From<float>({}, {3})), sum);
  sum.mutable_values<float>()[0] *= 2;
  EXPECT_THAT(FloatsOf(sum.Clone().Reshaped({1, sum.size()})), ElementsAre(-4, -1));
  EXPECT_EQ(sum.size_bytes(), 8);
}

TEST(PublicApi, OutputsInMemoryThatIsGivenOnceTheirShapeIsKnown) {
  kernel::RegisterKernelFunctions();
  const Graph graph{.inputs = {{"x"}},
                    .outputs = {{"negated"}, {"joined"}, {"flat"}, {"declined"}},
                    .initializers = {},
                    .nodes = {{"Neg", "", "", {"x"}, {"negated"}},
                              {"Concat", "", "", {"x", "negated"}, {"joined"}, {{"axis", int64_t{0}}}},
                              {"Mul", "", "", {"negated", "x"}, {"product"}},
                              {"Flatten", "", "", {"product"}, {"flat"}},
                              {"Add", "", "", {"x", "x"}, {"declined"}}}};
  const RuntimeSession session(Model{.opsets = {{"", 21}}, .graph = graph});
  std::map<size_t, Tensor> given;
  const RunOptions options{.allocate = [&](size_t output, int32_t type, Dims shape) {
    EXPECT_FALSE(given.contains(output));
    return output == 3 ? Tensor() : given[output] = Tensor(type, Shape(shape.begin(), shape.end()));
  }};
  const std::vector<Tensor> results = session.Run({{"x", Tensor::From<float>({2}, {1, -2})}}, {}, options);
  for (size_t output = 0; output < 3; ++output) EXPECT_EQ(results[output].data(), given.at(output).data());
  EXPECT_THAT(FloatsOf(given.at(0)), ElementsAre(-1, 2));
  EXPECT_THAT(FloatsOf(given.at(1)), ElementsAre(1, -2, -1, 2));
  EXPECT_THAT(given.at(2).shape(), ElementsAre(2, 1));
  EXPECT_THAT(FloatsOf(given.at(2)), ElementsAre(-1, -4));
  EXPECT_THAT(FloatsOf(results[3]), ElementsAre(2, -4));
  EXPECT_EQ(session.metadata().version, 0);
}

TEST(PublicApi, NodesModelsAndAKernelOfOnesOwn) {
  kernel::RegisterKernelFunctions();
  RegisterKernelFn("public.api", "Same", 1, [](const Node&, int64_t, const KernelContext&) -> NodeFunction {
    return [](std::span<const Tensor* const> inputs, std::span<Tensor> outputs) {
      outputs[0] = inputs[0]->Clone();
    };
  });
  EXPECT_NE(KernelDispatchTable().Find("public.api", "Same", 1), nullptr);
  const Tensor x = Tensor::From<float>({1}, {5});
  const Node negate{
      .op_type = "Neg", .domain = "", .name = "", .inputs = {"x"}, .outputs = {"t"}, .attributes = {}};
  EXPECT_THAT(FloatsOf(RunNode(negate, 21, std::vector{x})[0]), ElementsAre(-5));

  const Graph graph{.inputs = {{"x"}},
                    .outputs = {{"y"}},
                    .initializers = {},
                    .nodes = {negate, {"Same", "public.api", "", {"t"}, {"y"}}}};
  const Limits limits{.nesting = 3, .inlined_nodes = 10, .memory_bytes = 1 << 20};
  const RuntimeSession session(Model{.opsets = {{"", 21}, {"public.api", 1}}, .graph = graph},
                               KernelContext(), SessionOptions{.fuse = false, .limits = limits, .stop = {}});
  std::vector<NodeTime> profile;
  EXPECT_THAT(FloatsOf(session.Run({{"x", x}}, {"y"}, RunOptions{.profile = &profile})[0]), ElementsAre(-5));
  EXPECT_EQ(profile.size(), 2);
  EXPECT_TRUE(session.RunOnValues({{"x", Value(x)}})[0].is_tensor());
  EXPECT_THROW(
      session.Run({{"x", x}}, {},
                  {.stop = {.token = {}, .deadline = std::chrono::steady_clock::time_point(), .poll = {}}}),
      opweave::Cancelled);
  EXPECT_THROW(LoadModel("absent.onnx", limits), opweave::Error);
  EXPECT_THROW(ParseModel("absent", "folder", limits), opweave::Error);
  EXPECT_THROW(LoadOperatorLibrary("absent.so"), opweave::Error);
  EXPECT_EQ(LoadTuningCache("absent.json").warning, std::nullopt);
}

TEST(StoredFiles, ATuningCacheOfFormat1StillApplies) {
  kernel::RegisterKernelFunctions();
  const auto stored =
      ParseTuningCache(opweave::platform::ReadFile(OPWEAVE_STORED_FILES "/tuning_format_1.json"));
  ASSERT_EQ(stored.size(), 1);
  EXPECT_EQ(stored[0].execution.processor.model, 85);
  GetKernelTuningRegistry().PublishCalibrated(stored);
  const KernelTuningKey key{"opweave", "Not", "baseline", kBool, Device::kCpu, 1};
  const KernelTuningRegistrySnapshot snapshot = GetKernelTuningRegistry().Snapshot();
  const KernelTuningParameters& values = *snapshot.Resolve(key, stored[0].execution);
  EXPECT_EQ(values.Get<int64_t>("parallel_min_bytes"), 12345);
  EXPECT_EQ(values.Get<int64_t>("streaming_min_bytes"), INT64_MAX);
  EXPECT_EQ(values.Get<int64_t>("task_bytes"), 4096);
}

}  // namespace
