// The part of backend.h that refers to the built-in kernels, which an operator library leaves out.
#include "opweave/cuda/backend.h"
#include "opweave/cuda/device_scope.cuh"
#include "opweave/cuda/templates/scatter_into_zeros.cuh"
#include "opweave/cuda_kernels.h"

namespace opweave::cuda {

using namespace runtime;

namespace {

void CopyAndWait(const Tensor& source, Tensor& target, cudaMemcpyKind kind, Stream stream) {
  if (source.size() > 0)
    Check(cudaMemcpyAsync(target.mutable_data(), source.data(), source.size_bytes(), kind, stream),
          "copy a tensor");
  Check(cudaStreamSynchronize(stream), "finish the stream's work");
}

}  // namespace

std::shared_ptr<const DeviceBackend> MakeBackend(Stream stream, int device) {
  return MakeBackend(KernelFamilies(), stream, device);
}

Tensor ToDevice(const Tensor& host, Stream stream, int device) {
  if (host.device() != Device::kCpu) Fail("the tensor is on the device already");
  Tensor copy = MakeBackend(stream, device)->Allocate(host.element_type(), host.shape());
  const DeviceScope scope(device);
  CopyAndWait(host.is_dense() ? host : host.Clone(), copy, cudaMemcpyHostToDevice, stream);
  return copy;
}

Tensor ToHost(const Tensor& device, Stream stream) {
  if (device.device() != Device::kCuda) Fail("the tensor is on the host already");
  const DeviceScope scope(driver::DeviceOf(device.data()));
  const auto backend = MakeBackend(stream);
  const Tensor dense = device.is_dense() ? device : backend->Allocate(device.element_type(), device.shape());
  if (!device.is_dense()) backend->Copy(device.view(), dense.view());
  Tensor host(device.element_type(), device.shape());
  CopyAndWait(dense, host, cudaMemcpyDeviceToHost, stream);
  return host;
}

bool TakeIndexError(Stream stream, int device) {
  const DeviceScope scope(device);
  return TakeFlag(IndexErrorFlag(), stream);
}

}  // namespace opweave::cuda
