// The provider inside the ONNX Runtime of the Python environment. Under AddressSanitizer this finds leaks.
#include <dlfcn.h>
#include <gmock/gmock.h>

#include <array>
#include <atomic>
#include <thread>

#include "onnxruntime/api.h"

namespace opweave::ort {
namespace {

using ::testing::HasSubstr;

template <class Function>
Function* Symbol(const char* library, const char* name) {
  void* handle = dlopen(library, RTLD_NOW);
  if (handle == nullptr) Fail(dlerror());  // NOLINT(concurrency-mt-unsafe)
  return reinterpret_cast<Function*>(dlsym(handle, name));
}

const OrtApiBase* Base() {
  return Symbol<decltype(OrtGetApiBase)>(OPWEAVE_ONNXRUNTIME_LIBRARY, "OrtGetApiBase")();
}

class Hosted : public ::testing::Test {
 protected:
  Hosted() {
    api.Check(api->RegisterExecutionProviderLibrary(environment.get(), "opweave", OPWEAVE_PROVIDER_LIBRARY));
    const OrtEpDevice* const* devices = nullptr;
    size_t count = 0;
    api.Check(api->GetEpDevices(environment.get(), &devices, &count));
    for (size_t index = 0; index < count; ++index) {
      if (std::string_view(api->EpDevice_EpName(devices[index])) == "OpweaveExecutionProvider")
        device = devices[index];
    }
  }

  void TearDown() override {
    api.Check(api->UnregisterExecutionProviderLibrary(environment.get(), "opweave"));
  }

  Owned<OrtSession> MakeSession() const {
    const Owned<OrtSessionOptions> options(api.Get<OrtSessionOptions*>(&OrtApi::CreateSessionOptions),
                                           api->ReleaseSessionOptions);
    api.Check(api->SetIntraOpNumThreads(options.get(), 2));
    api.Check(api->AddSessionConfigEntry(options.get(), "session.disable_cpu_ep_fallback", "1"));
    api.Check(api->AddSessionConfigEntry(options.get(), "session.intra_op.allow_spinning", "0"));
    api.Check(api->SessionOptionsAppendExecutionProvider_V2(options.get(), environment.get(), &device, 1,
                                                            nullptr, nullptr, 0));
    return {api.Get<OrtSession*>(&OrtApi::CreateSession, environment.get(), OPWEAVE_PROVIDER_MODEL,
                                 options.get()),
            api->ReleaseSession};
  }

  /// The first element of the model's result, for an input that is full of `value`.
  float Run(OrtSession* session, float value, std::array<int64_t, 2> shape) const {
    auto* allocator = api.Get<OrtAllocator*>(&OrtApi::GetAllocatorWithDefaultOptions);
    const Owned<OrtValue> x(api.Get<OrtValue*>(&OrtApi::CreateTensorAsOrtValue, allocator, shape.data(),
                                               shape.size(), ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT),
                            api->ReleaseValue);
    std::fill_n(static_cast<float*>(api.Get<void*>(&OrtApi::GetTensorMutableData, x.get())),
                shape[0] * shape[1], value);
    const std::array inputs = {x.get()};
    const std::array names = {"x", "y"};
    const Owned<OrtValue> y(
        api.Get<OrtValue*>(&OrtApi::Run, session, nullptr, names.data(), inputs.data(), 1, &names[1], 1),
        api->ReleaseValue);
    return *static_cast<const float*>(api.Get<const void*>(&OrtApi::GetTensorData, y.get()));
  }

  Api api{*Base()->GetApi(kProviderApiVersion), kProviderApiVersion};
  Owned<OrtEnv> environment{api.Get<OrtEnv*>(&OrtApi::CreateEnv, ORT_LOGGING_LEVEL_FATAL, "test"),
                            api->ReleaseEnv};
  const OrtEpDevice* device = nullptr;
};

TEST_F(Hosted, MakesRunsAndDestroysAThousandSessionsFromSeveralThreads) {
  std::atomic<int> right = 0;
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int round = 0; round < 250; ++round) {
        const Owned<OrtSession> session = MakeSession();
        const auto value = static_cast<float>(round);
        // Now and then a call that is large enough for the host's threads, and one that fails.
        right += Run(session.get(), value, {round % 50 == 0 ? 30'000 : 3, 2}) == 4 * value + 2 ? 1 : 0;
        if (round % 10 == 0) {
          EXPECT_THAT(
              [&] {
                Run(session.get(), value, {3, 5});
              },
              ::testing::ThrowsMessage<Error>(HasSubstr("cannot multiply a [3,5] by b [2,2]")));
        }
      }
    });
  }
  threads.clear();
  EXPECT_EQ(right, 1000);
}

TEST_F(Hosted, TellsAnOlderHostWhichReleaseItNeeds) {
  static const OrtApiBase* const kInstalled = Base();
  const OrtApiBase older{
      [](uint32_t version) noexcept { return version <= 23 ? kInstalled->GetApi(version) : nullptr; },
      []() noexcept { return "1.23.2"; }};
  auto* create =
      Symbol<std::remove_pointer_t<CreateEpApiFactoriesFn>>(OPWEAVE_PROVIDER_LIBRARY, "CreateEpFactories");
  OrtEpFactory* factory = nullptr;
  size_t count = 0;
  EXPECT_THAT([&] { api.Check(create("opweave", &older, nullptr, &factory, 1, &count)); },
              ::testing::ThrowsMessage<Error>(HasSubstr("needs ONNX Runtime 1.24 or later, not 1.23.2")));
}

}  // namespace
}  // namespace opweave::ort
