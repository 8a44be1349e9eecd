#include "cuda_runtime.h"

#include <ucontext.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the names are CUDA's.
struct CUstream_st {};

struct CUevent_st {
  std::chrono::steady_clock::time_point time;
};

struct CUgraph_st {
  std::vector<std::function<void()>> work;
  std::vector<std::shared_ptr<void>> freed;  ///< Kept for as long as the graph can run.
};

thread_local dim3 threadIdx;
dim3 blockIdx, blockDim, gridDim;

namespace shim {
namespace {

/// So few that ordinary tests need several launches, or several turns of a kernel's loop.
constexpr unsigned kMaxGridBlocks = 7;

/// A context is the number of its device.
int contexts[] = {0, 1};
thread_local int* current_context = nullptr;
std::map<const void*, int> device_of_memory;

/// Any work gives a thread without a context that of device 0.
int UseDevice() { return *(current_context = current_context != nullptr ? current_context : contexts); }

/// A GPU would go on, in the order of the wrong stream.
void RequireOnCurrentDevice(const void* memory) {
  const auto found = device_of_memory.find(memory);
  if (found == device_of_memory.end() || found->second == UseDevice()) return;
  std::fputs("memory was used with another device current\n", stderr);
  std::abort();
}

int GetContext(void** context) { return *context = current_context, 0; }
int SetContext(void* context) { return current_context = static_cast<int*>(context), 0; }

int GetDeviceOfPointer(int* device, int /*attribute*/, const void* pointer) {
  const auto found = device_of_memory.find(pointer);
  return found != device_of_memory.end() ? (*device = found->second, 0) : 1;
}

cudaStream_t captured_stream = nullptr;
cudaGraph_t captured_graph = nullptr;

/// The block that is running. Once its threads meet at a barrier, they take turns from one to the next.
class Block {
 public:
  explicit Block(const std::function<void()>& thread) : thread_(thread) {}

  void Run() {
    for (unsigned index = 0; index < blockDim.x && contexts_.empty(); ++index) {
      threadIdx.x = index;
      thread_();
    }
    // The others wait at the last barrier. Each ends in its turn.
    if (!contexts_.empty()) Meet();
  }

  void Meet() {
    if (contexts_.empty()) StartOthers();
    const unsigned own = threadIdx.x;
    const unsigned next = threadIdx.x = (own + 1) % blockDim.x;
    if (next != own) swapcontext(&contexts_[own], &contexts_[next]);
    threadIdx.x = own;
  }

 private:
  static constexpr size_t kStackBytes = size_t{128} << 10;

  static void RunOther();

  /// Thread 0 is the first to reach a barrier, and stays on the caller's stack.
  void StartOthers() {
    static std::vector<std::vector<std::byte>> stacks;
    while (stacks.size() < blockDim.x) stacks.emplace_back(kStackBytes);
    contexts_.resize(blockDim.x);
    for (unsigned index = 1; index < blockDim.x; ++index) Prepare(index, stacks[index].data());
  }

  void Prepare(unsigned index, std::byte* stack) {
    ucontext_t& context = contexts_[index];
    getcontext(&context);
    context.uc_stack = {.ss_sp = stack, .ss_flags = 0, .ss_size = kStackBytes};
    context.uc_link = &contexts_[(index + 1) % blockDim.x];
    makecontext(&context, RunOther, 0);
  }

  const std::function<void()>& thread_;
  std::vector<ucontext_t> contexts_;
};

Block* running = nullptr;

void Block::RunOther() { running->thread_(); }

}  // namespace

cudaLaunchConfig_t last_launch;

cudaError_t Enqueue(cudaStream_t stream, const std::function<void()>& work) {
  UseDevice();
  if (captured_graph == nullptr) {
    work();
  } else if (stream == captured_stream) {
    captured_graph->work.push_back(work);
  } else {
    return cudaErrorStreamCaptureUnsupported;
  }
  return cudaSuccess;
}

cudaError_t LaunchGrid(const cudaLaunchConfig_t& config, const std::function<void()>& thread) {
  last_launch = config;
  if (config.gridDim.x - 1 >= kMaxGridBlocks || config.blockDim.x - 1 >= 1024)
    return cudaErrorInvalidConfiguration;
  return Enqueue(config.stream, [config, thread] {
    gridDim = config.gridDim;
    blockDim = config.blockDim;
    // Backwards, so that nothing can rely on the order.
    for (blockIdx.x = gridDim.x; blockIdx.x-- > 0;) {
      Block block(thread);
      running = &block;
      block.Run();
      running = nullptr;
    }
  });
}

}  // namespace shim

void __syncthreads() { shim::running->Meet(); }

const char* cudaGetErrorString(cudaError_t error) {
  return error == cudaErrorInvalidConfiguration ? "invalid configuration argument"
                                                : "not permitted during a capture";
}

cudaError_t cudaGetDevice(int* device) {
  return *device = shim::current_context != nullptr ? *shim::current_context : 0, cudaSuccess;
}
cudaError_t cudaSetDevice(int device) { return shim::current_context = &shim::contexts[device], cudaSuccess; }
cudaError_t cudaGetDeviceCount(int* count) { return *count = std::size(shim::contexts), cudaSuccess; }

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned /*version*/,
                                             unsigned long long /*flags*/) {
  const std::map<std::string_view, void*> functions = {
      {"cuCtxGetCurrent", reinterpret_cast<void*>(shim::GetContext)},
      {"cuCtxSetCurrent", reinterpret_cast<void*>(shim::SetContext)},
      {"cuPointerGetAttribute", reinterpret_cast<void*>(shim::GetDeviceOfPointer)}};
  return *function = functions.at(name), cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int /*device*/) {
  return *properties = {"the host, not a GPU"}, cudaSuccess;
}
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr /*attribute*/, int /*device*/) {
  return *value = shim::kMaxGridBlocks, cudaSuccess;
}

cudaError_t cudaMallocAsync(void** memory, size_t bytes, cudaStream_t /*stream*/) {
  *memory = std::memset(std::malloc(bytes), 0xCD, bytes);
  shim::device_of_memory[*memory] = shim::UseDevice();
  return cudaSuccess;
}

cudaError_t cudaFreeAsync(void* memory, cudaStream_t /*stream*/) {
  shim::RequireOnCurrentDevice(memory);
  shim::device_of_memory.erase(memory);
  const std::shared_ptr<void> owner(memory, std::free);
  if (shim::captured_graph != nullptr) shim::captured_graph->freed.push_back(owner);
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* memory, int value, size_t bytes, cudaStream_t stream) {
  return shim::Enqueue(stream, [=] { std::memset(memory, value, bytes); });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind /*kind*/,
                            cudaStream_t stream) {
  shim::RequireOnCurrentDevice(to);
  shim::RequireOnCurrentDevice(from);
  return shim::Enqueue(stream, [=] { std::memcpy(to, from, bytes); });
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) { return *stream = new CUstream_st, cudaSuccess; }
cudaError_t cudaStreamDestroy(cudaStream_t stream) { return delete stream, cudaSuccess; }

cudaError_t cudaStreamSynchronize(cudaStream_t /*stream*/) {
  return shim::captured_graph == nullptr ? cudaSuccess : cudaErrorStreamCaptureUnsupported;
}

cudaError_t cudaEventCreate(cudaEvent_t* event) { return *event = new CUevent_st, cudaSuccess; }
cudaError_t cudaEventDestroy(cudaEvent_t event) { return delete event, cudaSuccess; }

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t /*stream*/) {
  return event->time = std::chrono::steady_clock::now(), cudaSuccess;
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return *milliseconds = std::chrono::duration<float, std::milli>(end->time - start->time).count(),
         cudaSuccess;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  const bool is_captured = shim::captured_graph != nullptr && stream == shim::captured_stream;
  return *status = is_captured ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone, cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  shim::captured_stream = stream;
  shim::captured_graph = new CUgraph_st;
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t /*stream*/, cudaGraph_t* graph) {
  *graph = std::exchange(shim::captured_graph, nullptr);
  return cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph,
                                 unsigned long long /*flags*/) {
  *executable = new CUgraph_st(*graph);
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t /*stream*/) {
  for (const auto& work : executable->work) work();
  return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) { return cudaGraphDestroy(executable); }
cudaError_t cudaGraphDestroy(cudaGraph_t graph) { return delete graph, cudaSuccess; }
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
