// The entry point that ONNX Runtime looks for.
#include <algorithm>
#include <deque>
#include <map>
#include <mutex>
#include <string_view>

#include "onnxruntime/custom_op.h"
#include "opweave/base/fork_safety.h"
#include "opweave/library/contents.h"

namespace opweave::ort {
namespace {

using namespace runtime;

/// ONNX Runtime keeps one schema per domain and name, and would run its first kernel for every later opset.
bool IsNewest(const OperatorRow& row) {
  const List<const OperatorRow*> rows = library::Rows();
  return std::none_of(rows.begin(), rows.end(), [&row](const OperatorRow* other) {
    return std::string_view(other->name) == row.name &&
           std::string_view(other->domains[0]) == row.domains[0] && other->since > row.since;
  });
}

/// This library's operators, as one ONNX Runtime sees them. Its sessions only borrow them.
class Domains {
 public:
  explicit Domains(Api api) : api_(api) {
    for (const OperatorRow* row : library::Rows()) {
      if (!IsNewest(*row)) continue;
      Add(*row, Device::kCpu);
      if (row->runs_on_cuda && library::BackendMaker() != nullptr) Add(*row, Device::kCuda);
    }
  }

  void AddTo(OrtSessionOptions* options) const {
    for (const auto& [name, domain] : domains_) api_.Check(api_->AddCustomOpDomain(options, domain));
  }

 private:
  void Add(const OperatorRow& row, Device device) {
    for (const VariantRow& variant : row.variants) {
      if (std::any_of(variant.types, variant.types + row.inputs.size() + row.outputs.size(), IsNarrowType))
        continue;
      const CustomOp& op = ops_.emplace_back(api_, row, variant, device);
      for (const char* name : row.domains) {
        OrtCustomOpDomain*& domain = domains_[name];
        if (domain == nullptr) domain = api_.Get<OrtCustomOpDomain*>(&OrtApi::CreateCustomOpDomain, name);
        api_.Check(api_->CustomOpDomain_Add(domain, &op));
      }
    }
  }

  Api api_;
  std::deque<CustomOp> ops_;
  std::map<std::string_view, OrtCustomOpDomain*> domains_;
};

const Domains& DomainsFor(Api api) {
  const ForkDelay delay;
  static std::mutex mutex;
  // Never destroyed, because a session may outlive any static object.
  static auto& by_runtime = *new std::map<const OrtApi*, Domains>;
  const std::lock_guard lock(mutex);
  return by_runtime.try_emplace(api.operator->(), api).first->second;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] OrtStatus* RegisterCustomOps(OrtSessionOptions* options,
                                                                       const OrtApiBase* base) {
  return WithApi(base, kApiVersion, [options](Api api) { DomainsFor(api).AddTo(options); });
}

}  // namespace opweave::ort
