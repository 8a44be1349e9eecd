#include "opweave/model/load_allowance.h"

#include <ctime>

#include "opweave/memory/memory_budget.h"

namespace opweave::runtime {
namespace {

// For each byte of weights. Real models need far less of both.
constexpr uint64_t kBytesPerWeightByte = 16;
constexpr std::chrono::nanoseconds kTimePerWeightByte(50);

uint64_t WeightBytes(const Graph& graph);

uint64_t WeightBytes(const std::vector<Node>& nodes) {
  uint64_t bytes = 0;
  for (const Node& node : nodes) {
    for (const auto& [name, attribute] : node.attributes) {
      if (const auto* tensor = std::get_if<Tensor>(&attribute)) bytes += tensor->size_bytes();
    }
    for (const auto& [name, subgraph] : SubgraphsOf(node)) bytes += WeightBytes(*subgraph);
  }
  return bytes;
}

uint64_t WeightBytes(const Graph& graph) {
  uint64_t bytes = WeightBytes(graph.nodes);
  for (const auto& [name, tensor] : graph.initializers) bytes += tensor.size_bytes();
  return bytes;
}

/// Unlike the wall clock, it stands still while a slow disk or a busy machine holds the thread up.
std::chrono::nanoseconds ThreadTime() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

}  // namespace

LoadAllowance::LoadAllowance(const Model& model, StopConditions stop) : stop_(std::move(stop)) {
  uint64_t weights = WeightBytes(model.graph);
  for (const Function& function : model.functions) weights += WeightBytes(function.nodes);
  weights -= std::min(weights, model.sparse_zero_bytes);
  bytes_ += kBytesPerWeightByte * weights;
  time_left_ += kTimePerWeightByte * weights;
}

bool LoadAllowance::HasRoomFor(uint64_t input_bytes) const {
  return MemoryBudget::Charged() + input_bytes <= bytes_;
}

bool LoadAllowance::TryInTime(const std::function<void()>& work) {
  if (time_left_.count() <= 0) return false;
  const auto deadline = std::chrono::steady_clock::now() + time_left_;
  StopConditions sooner = stop_;
  sooner.deadline = std::min(deadline, stop_.deadline.value_or(deadline));
  const auto start = ThreadTime();
  bool is_done = false;
  try {
    const Interruption interruption(sooner);
    work();
    is_done = true;
  } catch (const Cancelled&) {
    if (std::chrono::steady_clock::now() < deadline) throw;
  }
  time_left_ -= ThreadTime() - start;
  return is_done;
}

}  // namespace opweave::runtime
