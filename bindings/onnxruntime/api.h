// ONNX Runtime's C API, with errors as exceptions and with owned objects.
#pragma once

#include <onnxruntime_c_api.h>

#include <cstdlib>
#include <memory>
#include <string>

#include "opweave/base/error.h"
#include "opweave/library/hosted.h"

namespace opweave::ort {

/// The first version with shape inference and parallel-for. Newer headers declare more, which must not be
/// used.
inline constexpr uint32_t kApiVersion = 17;
/// The first version that tells a provider whether a value's rank is known.
inline constexpr uint32_t kProviderApiVersion = 24;

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

/// One process may hold several ONNX Runtimes, so no global refers to one.
class Api {
 public:
  Api(const OrtApi& functions, int release) : functions_(&functions), release_(release) {}

  /// The host's version, as 24 for 1.24.
  int release() const { return release_; }

  const OrtApi* operator->() const { return functions_; }

  /// These two take ownership of the status.
  bool Succeeded(OrtStatus* status) const {
    if (status != nullptr) functions_->ReleaseStatus(status);
    return status == nullptr;
  }
  void Check(OrtStatus* status) const {
    const Owned<OrtStatus> owned(status, functions_->ReleaseStatus);
    if (status != nullptr) Fail(functions_->GetErrorMessage(status));
  }

  /// Calls a function whose last parameter is its result.
  template <class Result, class Function, class... Arguments>
  Result Get(Function OrtApi::*function, Arguments... arguments) const {
    Result result{};
    Check((functions_->*function)(arguments..., &result));
    return result;
  }

  template <class Action>
  OrtStatus* StatusOf(const Action& action) const noexcept {
    return library::CatchAll(action, [this](const char* message) {
      return functions_->CreateStatus(ORT_INVALID_ARGUMENT, message);
    });
  }

 private:
  const OrtApi* functions_;
  int release_;
};

/// For an entry point: calls `action` with the API, or gives a status that names the release that is needed.
template <class Action>
OrtStatus* WithApi(const OrtApiBase* base, uint32_t version, const Action& action) noexcept {
  // The version reads "1.N.P".
  const auto release = static_cast<int>(std::strtol(base->GetVersionString() + 2, nullptr, 10));
  const OrtApi* functions = base->GetApi(version);
  // Even the first version of the API can make a status.
  const Api api(functions != nullptr ? *functions : *base->GetApi(1), release);
  return api.StatusOf([&] {
    if (functions == nullptr)
      Fail("opweave needs ONNX Runtime 1.", version, " or later, not ", base->GetVersionString());
    action(api);
  });
}

}  // namespace opweave::ort
