// Tuning keys and the values filed under them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <variant>

#include "opweave/base/tensor_view.h"
#include "opweave/platform/cpu_descriptor.h"

namespace opweave::runtime {

using TuningValue = std::variant<int64_t, double, bool, std::string>;

/// "int64", "double", "bool" or "string".
std::string_view TuningValueTypeName(const TuningValue& value) noexcept;

/// One implementation of a kernel, for one element type.
struct KernelTuningKey {
  std::string library;
  std::string kernel;
  std::string implementation;
  int32_t element_type = 0;
  Device device = Device::kUndefined;
  uint32_t tuning_abi = 0;  ///< Raised whenever stored values lose their meaning.

  bool operator==(const KernelTuningKey&) const = default;
};

struct KernelTuningKeyHash {
  size_t operator()(const KernelTuningKey& key) const noexcept;
};

/// Formats a key for messages, as "opweave/Greater/avx2/float32/cpu/abi1".
std::string TuningKeyText(const KernelTuningKey& key);

struct KernelTuningParameters {
  KernelTuningKey key;
  std::unordered_map<std::string, TuningValue> values;

  bool Contains(std::string_view name) const { return Find(name) != nullptr; }

  /// The value, or null if it is absent or not exactly a T.
  template <typename T>
  const T* TryGet(std::string_view name) const noexcept {
    return std::get_if<T>(Find(name));
  }

  /// Throws std::invalid_argument where TryGet gives null.
  template <typename T>
  const T& Get(std::string_view name) const {
    const TuningValue* value = Find(name);
    if (value == nullptr) ThrowMissingValue(name);
    if (!std::holds_alternative<T>(*value))
      ThrowWrongType(name, TuningTypeName<T>(), TuningValueTypeName(*value));
    return std::get<T>(*value);
  }

 private:
  friend std::string_view TuningValueTypeName(const TuningValue& value) noexcept;

  template <typename T>
  static constexpr std::string_view TuningTypeName() {
    if (std::is_same_v<T, int64_t>) return "int64";
    if (std::is_same_v<T, double>) return "double";
    return std::is_same_v<T, bool> ? "bool" : "string";
  }

  const TuningValue* Find(std::string_view name) const noexcept;
  [[noreturn]] static void ThrowMissingValue(std::string_view name);
  [[noreturn]] static void ThrowWrongType(std::string_view name, std::string_view expected,
                                          std::string_view actual);
};

/// Where kernels run. Calibrated values hold for exactly one of these.
struct CpuExecutionDescriptor {
  platform::CpuDescriptor processor;
  uint32_t effective_threads = 0;

  bool operator==(const CpuExecutionDescriptor&) const = default;
};

/// This processor with that many threads; 0 means all that the process may use.
CpuExecutionDescriptor CurrentExecution(uint32_t threads = 0);

}  // namespace opweave::runtime
