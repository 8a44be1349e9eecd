#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "opweave/dispatch/dispatch_table.h"
#include "opweave/model/model.h"
#include "opweave/model/schedule.h"

namespace opweave::runtime {

/// A model with a kernel prepared for every node. Run may be called from several threads at once.
class RuntimeSession {
 public:
  using Feeds = std::map<std::string, Tensor>;

  /// All kernels take their tuning values from one generation, the one that the context gives now.
  explicit RuntimeSession(Model model, const KernelContext& context = {});
  RuntimeSession(RuntimeSession&&) = default;
  RuntimeSession& operator=(RuntimeSession&&) = default;

  /// Returns the named outputs, or all of them in the graph's order. They share memory with nothing else.
  /// An input that has an initializer may be left out.
  std::vector<Tensor> Run(const Feeds& feeds, const std::vector<std::string>& output_names = {}) const;

  const Graph& graph() const { return model_.graph; }
  uint64_t tuning_generation() const { return tuning_generation_; }

 private:
  std::vector<const Tensor*> BindInputs(const Feeds& feeds) const;
  std::vector<const ValueInfo*> SelectOutputs(const std::vector<std::string>& names) const;

  Model model_;
  Schedule schedule_;
  std::vector<NodeFunction> kernels_;        ///< One per step.
  std::vector<const Tensor*> initializers_;  ///< By slot; null elsewhere.
  uint64_t tuning_generation_;
};

}  // namespace opweave::runtime
