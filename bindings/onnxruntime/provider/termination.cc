#include "onnxruntime/provider/termination.h"

#include "opweave/base/interruption.h"

namespace opweave::ort {
namespace {

/// The options are larger than this: they hold a string and a hash table besides.
constexpr size_t kBytesSearched = 64;

thread_local const volatile unsigned char* watched_flag = nullptr;

const volatile unsigned char* ByteOf(const OrtRunOptions* options, size_t offset) {
  return reinterpret_cast<const volatile unsigned char*>(options) + offset;
}

}  // namespace

TerminationFlag::TerminationFlag(Api api) {
  const Owned<OrtRunOptions> options(api.Get<OrtRunOptions*>(&OrtApi::CreateRunOptions),
                                     api->ReleaseRunOptions);
  for (size_t offset = 0; offset < kBytesSearched && !offset_; ++offset) {
    api.Check(api->RunOptionsSetTerminate(options.get()));
    const bool is_set = *ByteOf(options.get(), offset) == 1;
    api.Check(api->RunOptionsUnsetTerminate(options.get()));
    if (is_set && *ByteOf(options.get(), offset) == 0) offset_ = offset;
  }
}

void TerminationFlag::Watch(const OrtRunOptions* options) const {
  watched_flag = options != nullptr && offset_ ? ByteOf(options, *offset_) : nullptr;
}

void TerminationFlag::Check() {
  if (watched_flag != nullptr && *watched_flag != 0) throw Cancelled("cancelled by the run's terminate flag");
}

}  // namespace opweave::ort
