// The table from operators to kernels. It starts empty: the core knows no kernel.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "opweave/base/fork_safety.h"
#include "opweave/dispatch/kernel_context.h"
#include "opweave/dispatch/node.h"

namespace opweave::runtime {

/// Runs one node by assigning to its outputs. An input that is left out is null. May be called from several
/// threads at once.
using NodeFunction = std::function<void(std::span<const Tensor* const> inputs, std::span<Tensor> outputs)>;

/// Prepares a node once: checks its attributes and builds its kernel. `opset` is that of the node's domain.
using KernelFn = std::function<NodeFunction(const Node& node, int64_t opset, const KernelContext& context)>;

enum class Origin {
  kUser,
  kFirstRelease,
  /// A built-in operator added after the first release. A user's own overrides it for the opsets that it
  /// serves.
  kLaterRelease,
};

enum class OnRepeat {
  kFail,
  kReplace,  ///< Replaces every version of a user's operator of that name.
};

struct DispatchEntry {
  std::string domain;
  std::string name;
  int64_t since = 1;  ///< It serves this opset and later ones, up to the next entry of the same operator.
  KernelFn prepare;
  const OperatorRow* row = nullptr;  ///< For an operator that was generated from a spec.
  Origin origin = Origin::kUser;
};

class DispatchTable {
 public:
  /// Adds all the entries, or throws and adds none if one is incomplete or registered already.
  void Register(std::vector<DispatchEntry> entries, OnRepeat on_repeat = OnRepeat::kFail);

  /// The entry that serves this opset, or null. It lives as long as the table.
  const DispatchEntry* Find(const std::string& domain, const std::string& name, int64_t opset) const;

  /// The entry of the first opset after this one, or null.
  const DispatchEntry* FindNext(const std::string& domain, const std::string& name, int64_t opset) const;

  /// Sorted by domain, name and opset, without those that a user has displaced.
  std::vector<const DispatchEntry*> Entries() const;

  /// The entry that serves a node. Throws, with the reason, if there is none.
  const DispatchEntry& Require(const Node& node, int64_t opset) const;

  /// Finds and prepares a node's kernel. Errors name the cause; callers add the node.
  NodeFunction Prepare(const Node& node, int64_t opset, const KernelContext& context) const;

 private:
  using Key = std::tuple<std::string, std::string, int64_t>;

  using Shelf = std::map<Key, DispatchEntry>;

  /// The caller holds the mutex.
  const DispatchEntry* Choose(const Key& wanted) const;

  mutable ForkSafeMutex mutex_;
  Shelf entries_;
  Shelf later_built_ins_;
  std::vector<Shelf::node_type> replaced_;  ///< Callers may still point to them.
};

/// The process's table. kernel::RegisterKernelFunctions() fills it with the built-in operators.
DispatchTable& KernelDispatchTable();

void RegisterKernelFn(std::string domain, std::string name, int64_t since, KernelFn prepare);

/// Prepares and runs one node. A default-constructed tensor stands for an input that is left out.
std::vector<Tensor> RunNode(const Node& node, int64_t opset, std::span<const Tensor> inputs,
                            const KernelContext& context = {});

}  // namespace opweave::runtime
