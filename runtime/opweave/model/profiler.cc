#include "opweave/model/profiler.h"

#include "opweave/base/modifier.h"
#include "opweave/model/frame.h"

namespace opweave::runtime {

Profiler::Profiler(std::vector<NodeTime>* times) : times_(times) {
  if (is_on()) Restart();
}

void Profiler::Restart() {
  LastAttentionPath().clear();
  start_ = std::chrono::steady_clock::now();
}

void Profiler::Record(const Frame& frame, const std::vector<const Instruction*>& nodes) {
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start_;
  NodeTime time{nodes[0]->node, taken.count(), {}, LastAttentionPath()};
  for (const Instruction* other : std::span(nodes).subspan(1)) time.fused.push_back(other->node);
  for (const size_t slot : nodes.back()->outputs) {
    if (slot != Schedule::kAbsent && frame.value(slot).is_tensor())
      time.output_shapes.push_back(frame.value(slot).tensor().shape());
  }
  times_->push_back(std::move(time));
  Restart();
}

}  // namespace opweave::runtime
