#include "opweave/tuning/cache_format.h"

#include <map>
#include <nlohmann/json.hpp>
#include <utility>

namespace opweave::runtime {
namespace {

using Json = nlohmann::ordered_json;
constexpr std::string_view kFormatName = "opweave-tuning-cache";

/// The library would convert a fraction or an out-of-range number without a word.
template <class T>
T Whole(const Json& value) {
  const bool fits = value.is_number_unsigned()
                        ? std::in_range<T>(value.get<uint64_t>())
                        : value.is_number_integer() && std::in_range<T>(value.get<int64_t>());
  if (!fits)
    Fail("expected a whole number in range, not ", value.is_number() ? value.dump() : value.type_name());
  return value.get<T>();
}

const Json& ListAt(const Json& parent, const char* name) {
  if (!parent.at(name).is_array()) Fail("'", name, "' must be a list");
  return parent.at(name);
}

TuningValue ReadValue(const Json& value) {
  if (value.is_number_integer()) return Whole<int64_t>(value);
  if (value.is_number_float()) return value.get<double>();
  if (value.is_boolean()) return value.get<bool>();
  return value.get<std::string>();
}

Device ReadDevice(const std::string& name) {
  for (const Device device : {Device::kUndefined, Device::kCpu, Device::kCuda}) {
    if (DeviceName(device) == name) return device;
  }
  Fail("unknown device '", name, "'");
}

/// A type is written by name, or by its ONNX code if it has none.
int32_t ReadElementType(const Json& value) {
  if (value.is_number()) return Whole<int32_t>(value);
  const int32_t type = ElementTypeFromName(value.get<std::string>());
  if (type == kUndefinedType) Fail("unknown element type ", value.dump());
  return type;
}

Json WriteElementType(int32_t type) {
  const std::string name = ElementTypeName(type);
  return ElementTypeFromName(name) == type ? Json(name) : Json(type);
}

KernelTuningParameters ReadEntry(const Json& entry) {
  KernelTuningParameters parameters;
  entry.at("library").get_to(parameters.key.library);
  entry.at("kernel").get_to(parameters.key.kernel);
  entry.at("implementation").get_to(parameters.key.implementation);
  parameters.key.element_type = ReadElementType(entry.at("element_type"));
  parameters.key.device = ReadDevice(entry.at("device").get<std::string>());
  parameters.key.tuning_abi = Whole<uint32_t>(entry.at("tuning_abi"));
  for (const auto& [name, value] : entry.at("values").get_ref<const Json::object_t&>()) {
    parameters.values[name] = ReadValue(value);
  }
  return parameters;
}

Json WriteEntry(const KernelTuningParameters& parameters) {
  Json values = Json::object();
  for (const auto& named : std::map(parameters.values.begin(), parameters.values.end())) {
    std::visit([&](const auto& value) { values[named.first] = value; }, named.second);
  }
  const KernelTuningKey& key = parameters.key;
  return {{"library", key.library},
          {"kernel", key.kernel},
          {"implementation", key.implementation},
          {"element_type", WriteElementType(key.element_type)},
          {"device", DeviceName(key.device)},
          {"tuning_abi", key.tuning_abi},
          {"values", values}};
}

platform::CpuDescriptor ReadProcessor(const Json& processor) {
  return {processor.at("architecture").get<std::string>(),
          processor.at("vendor").get<std::string>(),
          Whole<uint32_t>(processor.at("family")),
          Whole<uint32_t>(processor.at("model")),
          processor.at("microarchitecture").get<std::string>(),
          processor.at("name").get<std::string>(),
          processor.at("features").get<std::set<std::string>>(),
          Whole<uint64_t>(processor.at("l1_data_bytes")),
          Whole<uint64_t>(processor.at("l2_bytes")),
          Whole<uint64_t>(processor.at("l3_bytes"))};
}

Json WriteProcessor(const platform::CpuDescriptor& processor) {
  return {{"architecture", processor.architecture},
          {"vendor", processor.vendor},
          {"family", processor.family},
          {"model", processor.model},
          {"microarchitecture", processor.microarchitecture},
          {"name", processor.name},
          {"features", processor.features},
          {"l1_data_bytes", processor.l1_data_bytes},
          {"l2_bytes", processor.l2_bytes},
          {"l3_bytes", processor.l3_bytes}};
}

bool RefuseDeepNesting(int depth, Json::parse_event_t /*event*/, Json& /*parsed*/) {
  if (depth > 16) Fail("it is nested too deeply");
  return true;
}

}  // namespace

std::vector<CalibratedProfiles> ParseTuningCache(std::string_view text) {
  try {
    const Json root = Json::parse(text, RefuseDeepNesting);
    if (root.at("format").get<std::string>() != kFormatName) Fail("it is not a tuning cache");
    const auto version = Whole<uint32_t>(root.at("version"));
    if (version > kTuningCacheVersion) {
      throw NewerTuningCacheError(Concat("a newer release wrote it, in format version ", version));
    }
    std::vector<CalibratedProfiles> sections;
    for (const Json& section : ListAt(root, "executions")) {
      sections.push_back(
          {{ReadProcessor(section.at("processor")), Whole<uint32_t>(section.at("threads"))}, {}});
      for (const Json& entry : ListAt(section, "entries"))
        sections.back().profiles.push_back(ReadEntry(entry));
    }
    return sections;
  } catch (const Json::exception& error) {
    Fail(error.what());
  }
}

std::string FormatTuningCache(const std::vector<CalibratedProfiles>& sections) {
  Json executions = Json::array();
  for (const CalibratedProfiles& section : sections) {
    if (section.profiles.empty()) continue;
    Json entries = Json::array();
    for (const KernelTuningParameters& profile : section.profiles) entries.push_back(WriteEntry(profile));
    executions.push_back({{"processor", WriteProcessor(section.execution.processor)},
                          {"threads", section.execution.effective_threads},
                          {"entries", entries}});
  }
  const Json root = {{"format", kFormatName}, {"version", kTuningCacheVersion}, {"executions", executions}};
  return root.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace opweave::runtime
