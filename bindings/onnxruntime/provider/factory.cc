// The entry points that ONNX Runtime looks for in a provider's library.
#include <span>

#include "onnxruntime/provider/provider.h"
#include "opweave/kernels.h"
#include "opweave/tuning/cache.h"

namespace opweave::ort {
namespace {

/// It serves the CPU device and brings no allocator, so the host copies nothing for it.
class Factory final : public OrtEpFactory {
 public:
  explicit Factory(Api api) : OrtEpFactory{}, api_(api) {
    ort_version_supported = kProviderApiVersion;
    GetName = [](const OrtEpFactory*) noexcept { return kProviderName; };
    GetVendor = [](const OrtEpFactory*) noexcept { return "opweave"; };
    GetVendorId = [](const OrtEpFactory*) noexcept { return uint32_t{0}; };
    GetVersion = [](const OrtEpFactory*) noexcept { return OPWEAVE_VERSION; };
    IsStreamAware = [](const OrtEpFactory*) noexcept { return false; };
    GetSupportedDevices = ChooseDevice;
    CreateEp = MakeProvider;
    ReleaseEp = [](OrtEpFactory*, OrtEp* provider) noexcept { delete static_cast<Provider*>(provider); };
    // The host calls these three without asking whether they are there.
    CreateAllocator = [](OrtEpFactory*, const OrtMemoryInfo*, const OrtKeyValuePairs*,
                         OrtAllocator** allocator) noexcept { return GiveNone(allocator); };
    ReleaseAllocator = [](OrtEpFactory*, OrtAllocator*) noexcept {};
    CreateDataTransfer = [](OrtEpFactory*, OrtDataTransferImpl** transfer) noexcept {
      return GiveNone(transfer);
    };
  }

 private:
  template <class T>
  static OrtStatus* GiveNone(T** result) {
    *result = nullptr;
    return nullptr;
  }

  static OrtStatus* ChooseDevice(OrtEpFactory* self, const OrtHardwareDevice* const* devices, size_t count,
                                 OrtEpDevice** chosen, size_t most_chosen, size_t* chosen_count) noexcept {
    const Api api = static_cast<Factory*>(self)->api_;
    *chosen_count = 0;
    for (const OrtHardwareDevice* device : std::span(devices, count)) {
      if (most_chosen == 0 || api->HardwareDevice_Type(device) != OrtHardwareDeviceType_CPU) continue;
      OrtStatus* failure = api->GetEpApi()->CreateEpDevice(self, device, nullptr, nullptr, chosen);
      *chosen_count = failure == nullptr ? 1 : 0;
      return failure;
    }
    return nullptr;
  }

  static OrtStatus* MakeProvider(OrtEpFactory* self, const OrtHardwareDevice* const* /*devices*/,
                                 const OrtKeyValuePairs* const* /*metadata*/, size_t /*device_count*/,
                                 const OrtSessionOptions* options, const OrtLogger* logger,
                                 OrtEp** provider) noexcept {
    const Api api = static_cast<Factory*>(self)->api_;
    return api.StatusOf(
        [&] { *provider = std::make_unique<Provider>(api, ReadOptions(api, options), logger).release(); });
  }

  Api api_;
};

}  // namespace

extern "C" [[gnu::visibility("default")]] OrtStatus* CreateEpFactories(const char* /*registered_name*/,
                                                                       const OrtApiBase* base,
                                                                       const OrtLogger* logger,
                                                                       OrtEpFactory** factories,
                                                                       size_t most_factories, size_t* count) {
  return WithApi(base, kProviderApiVersion, [&](Api api) {
    if (most_factories == 0) Fail("ONNX Runtime has no room for opweave's provider");
    kernel::RegisterKernelFunctions();
    if (const std::optional<std::string> warning = runtime::LoadTuningCache().warning) {
      api.Check(api->Logger_LogMessage(logger, ORT_LOGGING_LEVEL_WARNING, warning->c_str(), "factory.cc",
                                       __LINE__, kProviderName));
    }
    factories[0] = new Factory(api);
    *count = 1;
  });
}

extern "C" [[gnu::visibility("default")]] OrtStatus* ReleaseEpFactory(OrtEpFactory* factory) {
  delete static_cast<Factory*>(factory);
  return nullptr;
}

}  // namespace opweave::ort
