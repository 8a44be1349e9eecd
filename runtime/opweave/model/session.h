#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "opweave/base/interruption.h"
#include "opweave/memory/buffer_pool.h"
#include "opweave/model/destinations.h"

namespace opweave::runtime {

struct SessionOptions {
  /// Whether elementwise nodes share passes over memory with each other and with matrix products, and those
  /// read through a transposition. It changes no bit.
  bool fuse = true;
  Limits limits = {};
  StopConditions stop = {};  ///< For the preparation, which works out what is constant.
  /// Whether layers that the model spells out become one kernel each. It may change rounding.
  bool rewrite = false;
};

struct RunOptions {
  StopConditions stop = {};                  ///< If one holds, the run throws Cancelled.
  std::vector<NodeTime>* profile = nullptr;  ///< Gets an entry for each node that ran.
  /// Tensors, which may be strided, to write these outputs into. What lies in its place already, such as the
  /// past of a cache, is not copied. After an error they may have been written in part.
  std::map<std::string, Tensor> out = {};
  /// Asked for the memory of each other tensor among the outputs, by its place in the graph, as soon as its
  /// shape is known. What it gives serves as one of `out` does; no tensor declines.
  OutputAllocator allocate = {};
};

/// A model with a kernel prepared for every node. It may be run from several threads at once.
class RuntimeSession {
 public:
  using Feeds = std::map<std::string, Tensor>;
  using ValueFeeds = std::map<std::string, Value>;

  /// All kernels take their tuning values from one generation, the one that the context gives now. A model
  /// that has operators without a kernel is refused with the list of them.
  explicit RuntimeSession(Model model, const KernelContext& context = {}, const SessionOptions& options = {});

  /// Returns the named outputs, or all of them in the graph's order. They share memory with nothing else,
  /// except that one which is in `options.out` is that tensor.
  /// An input that has an initializer, or is optional, may be left out.
  std::vector<Tensor> Run(const Feeds& feeds, const std::vector<std::string>& output_names = {},
                          const RunOptions& options = {}) const;

  /// The same for a model with sequences or optionals among its inputs and outputs.
  std::vector<Value> RunOnValues(const ValueFeeds& feeds, const std::vector<std::string>& output_names = {},
                                 const RunOptions& options = {}) const;

  /// With the model's functions inlined, and after the passes. Initializers have their names, but no tensors.
  const Graph& graph() const { return model_->graph; }
  /// Null if the model has no such input.
  const ValueInfo* FindInput(const std::string& name) const;
  /// What is odd about the model, but does not keep it from running.
  const std::vector<std::string>& warnings() const { return model_->warnings; }
  const Metadata& metadata() const { return model_->metadata; }
  uint64_t tuning_generation() const { return tuning_generation_; }

 private:
  void BindInputs(const ValueFeeds& feeds, Frame& frame) const;

  std::unique_ptr<Model> model_;
  std::unordered_map<std::string, size_t> input_places_;
  std::unordered_map<std::string, size_t> output_places_;
  std::unique_ptr<const Program> program_;
  std::unique_ptr<Spares<BufferPool>> pools_ = std::make_unique<Spares<BufferPool>>();
  uint64_t memory_limit_;
  uint64_t tuning_generation_;
};

}  // namespace opweave::runtime
