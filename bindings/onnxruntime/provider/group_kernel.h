#pragma once

#include <atomic>

#include "onnxruntime/api.h"
#include "opweave/model/session.h"

namespace opweave::ort {

/// A group of claimed nodes, which the host runs as one node. Several threads may run it at once.
class GroupKernel final : public OrtNodeComputeInfo {
 public:
  GroupKernel(Api api, runtime::Model model, const runtime::KernelContext& context, bool rewrite);

 private:
  void Run(OrtKernelContext* context) const;
  void RunSession(OrtKernelContext* context, runtime::Executor* pool) const;

  Api api_;
  runtime::KernelContext kernel_context_;
  bool has_large_weights_;
  mutable std::atomic<bool> last_run_had_many_jobs_ = false;
  runtime::RuntimeSession session_;
};

}  // namespace opweave::ort
