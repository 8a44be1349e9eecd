#include "opweave/dispatch/dispatch_table.h"

#include <algorithm>

#include "opweave/base/error.h"

namespace opweave::runtime {
namespace {

/// The last version of an operator that is not newer than the wanted one.
const DispatchEntry* NewestIn(const auto& shelf, const auto& wanted) {
  const auto after = shelf.upper_bound(wanted);
  if (after == shelf.begin()) return nullptr;
  const DispatchEntry& entry = std::prev(after)->second;
  return entry.domain == std::get<0>(wanted) && entry.name == std::get<1>(wanted) ? &entry : nullptr;
}

}  // namespace

void DispatchTable::Register(std::vector<DispatchEntry> entries, OnRepeat on_repeat) {
  const std::lock_guard lock(mutex_);
  Shelf added;
  Shelf added_later;
  for (DispatchEntry& entry : entries) {
    if (entry.name.empty() || entry.since < 1 || !entry.prepare) {
      Fail("a kernel needs a name, an opset of 1 or more and a function");
    }
    entry.domain = CanonicalDomain(entry.domain);
    Key key(entry.domain, entry.name, entry.since);
    const bool is_later = entry.origin == Origin::kLaterRelease;
    Shelf& batch = is_later ? added_later : added;
    const Shelf& shelf = is_later ? later_built_ins_ : entries_;
    const auto taken = shelf.find(key);
    const bool conflicts =
        taken != shelf.end() && (on_repeat == OnRepeat::kFail || taken->second.origin != Origin::kUser);
    if (conflicts || batch.contains(key)) {
      Fail(entry.name, " is already registered for opset ", entry.since, " of ", DomainText(entry.domain));
    }
    batch.emplace(std::move(key), std::move(entry));
  }
  for (auto at = entries_.begin(); on_repeat == OnRepeat::kReplace && at != entries_.end();) {
    const auto& [domain, name, since] = at->first;
    const bool is_replaced =
        at->second.origin == Origin::kUser && NewestIn(added, Key(domain, name, INT64_MAX)) != nullptr;
    is_replaced ? replaced_.push_back(entries_.extract(at++)) : void(++at);
  }
  entries_.merge(added);
  later_built_ins_.merge(added_later);
}

const DispatchEntry* DispatchTable::Choose(const Key& wanted) const {
  const DispatchEntry* entry = NewestIn(entries_, wanted);
  if (entry != nullptr && entry->origin == Origin::kUser) return entry;
  const DispatchEntry* later = NewestIn(later_built_ins_, wanted);
  return later != nullptr && (entry == nullptr || later->since > entry->since) ? later : entry;
}

const DispatchEntry* DispatchTable::Find(const std::string& domain, const std::string& name,
                                         int64_t opset) const {
  const Key wanted(CanonicalDomain(domain), name, opset);
  const std::lock_guard lock(mutex_);
  return Choose(wanted);
}

const DispatchEntry* DispatchTable::FindNext(const std::string& domain, const std::string& name,
                                             int64_t opset) const {
  const Key wanted(CanonicalDomain(domain), name, opset);
  const std::lock_guard lock(mutex_);
  const DispatchEntry* next = nullptr;
  for (const Shelf* shelf : {&entries_, &later_built_ins_}) {
    const auto after = shelf->upper_bound(wanted);
    if (after == shelf->end() || after->second.domain != std::get<0>(wanted) || after->second.name != name)
      continue;
    if (next == nullptr || after->second.since < next->since) next = &after->second;
  }
  return next;
}

std::vector<const DispatchEntry*> DispatchTable::Entries() const {
  const std::lock_guard lock(mutex_);
  std::vector<const DispatchEntry*> entries;
  for (const auto& [key, entry] : entries_) entries.push_back(&entry);
  for (const auto& [key, entry] : later_built_ins_) {
    if (Choose(key) == &entry) entries.push_back(&entry);
  }
  std::ranges::sort(entries, {}, [](const DispatchEntry* entry) {
    return std::tie(entry->domain, entry->name, entry->since);
  });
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
      const bool has_older = entry->row != nullptr && entry->row->node_forms.older_since != 0;
      if (has_older && opset >= entry->row->node_forms.older_since)
        Fail("only a model can run it before opset ", entry->since, " of ", DomainText(entry->domain));
      Fail("needs opset ", has_older ? entry->row->node_forms.older_since : entry->since, " or later of ",
           DomainText(entry->domain), ", not ", opset);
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
