#pragma once

#include "onnxruntime/api.h"
#include "opweave/model/session.h"

namespace opweave::ort {

/// A group of claimed nodes, which the host runs as one node. Several threads may run it at once.
class GroupKernel final : public OrtNodeComputeInfo {
 public:
  GroupKernel(Api api, runtime::Model model, const runtime::KernelContext& context, bool rewrite);

 private:
  void Run(OrtKernelContext* context) const;

  Api api_;
  runtime::RuntimeSession session_;
};

}  // namespace opweave::ort
