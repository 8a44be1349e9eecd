#include "opweave/dispatch/dispatch_table.h"

#include "opweave/base/error.h"

namespace opweave::runtime {
namespace {

std::string DomainText(const std::string& domain) { return domain.empty() ? "ai.onnx" : domain; }

}  // namespace

void DispatchTable::Register(std::vector<DispatchEntry> entries) {
  const std::lock_guard lock(mutex_);
  std::map<Key, DispatchEntry> added;
  for (DispatchEntry& entry : entries) {
    if (entry.name.empty() || entry.since < 1 || !entry.prepare) {
      Fail("a kernel needs a name, an opset of 1 or more and a function");
    }
    entry.domain = CanonicalDomain(entry.domain);
    Key key(entry.domain, entry.name, entry.since);
    if (entries_.contains(key) || added.contains(key)) {
      Fail(entry.name, " is already registered for opset ", entry.since, " of ", DomainText(entry.domain));
    }
    added.emplace(std::move(key), std::move(entry));
  }
  entries_.merge(added);
}

const DispatchEntry* DispatchTable::Find(const std::string& domain, const std::string& name,
                                         int64_t opset) const {
  const std::string canonical = CanonicalDomain(domain);
  const std::lock_guard lock(mutex_);
  const auto after = entries_.upper_bound({canonical, name, opset});
  if (after == entries_.begin()) return nullptr;
  const DispatchEntry& entry = std::prev(after)->second;
  return entry.domain == canonical && entry.name == name ? &entry : nullptr;
}

std::vector<const DispatchEntry*> DispatchTable::Entries() const {
  const std::lock_guard lock(mutex_);
  std::vector<const DispatchEntry*> entries;
  entries.reserve(entries_.size());
  for (const auto& [key, entry] : entries_) entries.push_back(&entry);
  return entries;
}

NodeFunction DispatchTable::Prepare(const Node& node, int64_t opset, const KernelContext& context) const {
  return Require(node, opset).prepare(node, opset, context);
}

const DispatchEntry& DispatchTable::Require(const Node& node, int64_t opset) const {
  if (const DispatchEntry* entry = Find(node.domain, node.op_type, opset)) return *entry;

  const std::vector<const DispatchEntry*> entries = Entries();
  if (entries.empty()) Fail("no kernel is registered; call opweave::kernel::RegisterKernelFunctions() first");
  std::string elsewhere;
  for (const DispatchEntry* entry : entries) {
    if (entry->name != node.op_type) continue;
    if (entry->domain == CanonicalDomain(node.domain)) {
      Fail("needs opset ", entry->since, " or later of ", DomainText(entry->domain), ", not ", opset);
    }
    elsewhere = Concat("; there is one in ", DomainText(entry->domain));
  }
  Fail("no kernel for this operator in domain ", DomainText(node.domain), elsewhere);
}

DispatchTable& KernelDispatchTable() {
  // Never destroyed, because other threads may still load models while the process exits.
  static auto& table = *new DispatchTable;
  return table;
}

void RegisterKernelFn(std::string domain, std::string name, int64_t since, KernelFn prepare) {
  KernelDispatchTable().Register({{std::move(domain), std::move(name), since, std::move(prepare)}});
}

std::vector<Tensor> RunNode(const Node& node, int64_t opset, std::span<const Tensor> inputs,
                            const KernelContext& context) {
  return WithPlace(NodeText(node), [&] {
    if (inputs.size() != node.inputs.size()) {
      Fail("the node has ", node.inputs.size(), " inputs, but got ", inputs.size(), " tensors");
    }
    std::vector<const Tensor*> given;
    given.reserve(inputs.size());
    for (const Tensor& input : inputs)
      given.push_back(input.element_type() == kUndefinedType ? nullptr : &input);
    std::vector<Tensor> outputs(node.outputs.size());
    KernelDispatchTable().Prepare(node, opset, context)(given, outputs);
    return outputs;
  });
}

}  // namespace opweave::runtime
