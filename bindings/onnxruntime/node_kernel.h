#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "onnxruntime/api.h"
#include "opweave/base/attribute.h"

namespace opweave::ort {

/// One node of a session, which may run it from several threads at once.
class NodeKernel {
 public:
  NodeKernel(Api api, const runtime::OperatorRow& row, runtime::Device device, const OrtKernelInfo* info);

  OrtStatus* Compute(OrtKernelContext* context) const noexcept;

 private:
  struct OnStream {
    std::shared_ptr<const runtime::DeviceBackend> backend;
    runtime::BoundOperator bound;
  };

  void ReadAttribute(const OrtKernelInfo* info, const char* name);
  void Run(OrtKernelContext* context) const;
  const runtime::BoundOperator& BoundToStream(const OrtKernelContext* context) const;

  Api api_;
  const runtime::OperatorRow& row_;
  runtime::Device device_;
  runtime::AttributeBinder attributes_;
  std::optional<runtime::BoundOperator> on_cpu_;
  mutable std::mutex streams_mutex_;
  mutable std::map<void*, OnStream> on_streams_;
};

}  // namespace opweave::ort
