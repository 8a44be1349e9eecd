#include "onnxruntime/provider/options.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <sstream>
#include <string_view>

#include "opweave/platform/thread_pool.h"

namespace opweave::ort {
namespace {

/// ONNX Runtime files a provider's options among the session's, under its name in lower case.
constexpr std::string_view kPrefix = "ep.opweaveexecutionprovider.";

std::vector<std::string> Items(const std::string& text, char separator) {
  std::vector<std::string> items;
  std::istringstream stream(text);
  for (std::string item; std::getline(stream >> std::ws, item, separator);) {
    item.erase(item.find_last_not_of(' ') + 1);
    if (!item.empty()) items.push_back(item);
  }
  return items;
}

bool ParseSwitch(const std::string& text) {
  std::string lower = text;
  std::ranges::transform(text, lower.begin(), [](unsigned char letter) { return std::tolower(letter); });
  if (lower == "1" || lower == "true") return true;
  if (lower == "0" || lower == "false") return false;
  Fail("must be 0, 1, false or true, not '", text, "'");
}

uint32_t ParseThreads(const std::string& text) {
  uint32_t threads = 0;
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, threads);
  if (parsed.ec != std::errc() || parsed.ptr != end || threads > platform::kMaxThreads)
    Fail("must be a whole number from 0 to ", platform::kMaxThreads, ", not '", text, "'");
  return threads;
}

void Set(ProviderOptions& options, std::string_view name, const std::string& text) {
  if (name == "rewrite") {
    options.rewrite = ParseSwitch(text);
  } else if (name == "threads") {
    options.threads = ParseThreads(text);
  } else if (name == "libraries") {
    for (const std::string& path : Items(text, ':')) options.libraries.emplace_back(path);
  } else if (name == "exclude") {
    for (const std::string& op_type : Items(text, ',')) options.exclude.insert(op_type);
  } else {
    Fail("there is no such option; there are exclude, libraries, rewrite and threads");
  }
}

}  // namespace

ProviderOptions ReadOptions(Api api, const OrtSessionOptions* session_options) {
  const Owned<OrtKeyValuePairs> entries(
      api.Get<OrtKeyValuePairs*>(&OrtApi::GetSessionOptionsConfigEntries, session_options),
      api->ReleaseKeyValuePairs);
  const char* const* keys = nullptr;
  const char* const* values = nullptr;
  size_t count = 0;
  api->GetKeyValuePairs(entries.get(), &keys, &values, &count);
  ProviderOptions options;
  for (size_t index = 0; index < count; ++index) {
    if (!std::string_view(keys[index]).starts_with(kPrefix)) continue;
    const std::string_view name = keys[index] + kPrefix.size();
    WithPlace(Concat("opweave's option '", name, "'"), [&] { Set(options, name, values[index]); });
  }
  return options;
}

}  // namespace opweave::ort
