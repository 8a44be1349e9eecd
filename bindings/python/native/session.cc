#include "opweave/model/session.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "native/values.h"
#include "opweave/base/error.h"

namespace opweave::python {
namespace {

using namespace runtime;

std::string BytesOf(nb::handle name) {
  if (!nb::isinstance<nb::str>(name)) Fail("a name must be a str, not ", nb::inst_name(name).c_str());
  const auto bytes = nb::borrow<nb::bytes>(name.attr("encode")("utf-8", "surrogateescape"));
  return {bytes.c_str(), bytes.size()};
}

/// Each value as (name, element type or None, shape or None, is a sequence, is optional, whether it has an
/// initializer).
nb::list Describe(const Graph& graph, const std::vector<ValueInfo>& values) {
  nb::list described;
  for (const ValueInfo& value : values) {
    nb::list dims;
    for (const Dimension& dim : value.shape.value_or(std::vector<Dimension>())) {
      const nb::object free = dim.symbol.empty() ? nb::none() : TextFrom(dim.symbol);
      dims.append(dim.size ? nb::int_(*dim.size) : free);
    }
    const nb::object type =
        value.element_type == kUndefinedType ? nb::none() : TextFrom(ElementTypeName(value.element_type));
    described.append(nb::make_tuple(TextFrom(value.name), type, value.shape ? nb::object(dims) : nb::none(),
                                    value.is_sequence, value.is_optional,
                                    graph.initializers.contains(value.name)));
  }
  return described;
}

RuntimeSession::ValueFeeds ReadFeeds(const Graph& graph, const nb::dict& feed, ValueReader& reader) {
  RuntimeSession::ValueFeeds feeds;
  for (const auto& item : feed) {
    ValueInfo declared{BytesOf(item.first)};
    if (IsUntyped(item.second)) {
      const auto found = std::find_if(graph.inputs.begin(), graph.inputs.end(),
                                      [&](const ValueInfo& input) { return input.name == declared.name; });
      if (found != graph.inputs.end()) declared = *found;
    }
    const bool is_sequence =
        declared.is_sequence || (declared.element_type == kUndefinedType && LooksLikeSequence(item.second));
    WithPlace("input '" + declared.name + "'", [&] {
      feeds.emplace(declared.name, reader.Read(item.second, is_sequence, declared.element_type));
    });
  }
  return feeds;
}

nb::list Run(const RuntimeSession& session, const nb::list& output_names, const nb::dict& feed) {
  std::vector<std::string> names;
  for (const nb::handle name : output_names) names.push_back(BytesOf(name));
  ValueReader reader;
  const RuntimeSession::ValueFeeds feeds = ReadFeeds(session.graph(), feed, reader);
  std::vector<Value> outputs;
  {
    const nb::gil_scoped_release released;
    outputs = session.RunOnValues(feeds, names);
  }
  nb::list results;
  for (const Value& output : outputs) results.append(reader.ToPython(output));
  return results;
}

/// Each node as (name, operator, seconds, output shapes, path, the names and operators of those fused into
/// it).
nb::list Profile(const RuntimeSession& session, const nb::dict& feed) {
  ValueReader reader;
  const RuntimeSession::ValueFeeds feeds = ReadFeeds(session.graph(), feed, reader);
  std::vector<NodeTime> times;
  {
    const nb::gil_scoped_release released;
    session.RunOnValues(feeds, {}, &times);
  }
  nb::list records;
  const auto describe = [](const Node* node) {
    const std::string& name = node->name.empty() && !node->outputs.empty() ? node->outputs[0] : node->name;
    return nb::make_tuple(TextFrom(name), TextFrom(node->op_type));
  };
  for (const auto& [node, seconds, shapes, path, fused] : times) {
    nb::list others;
    for (const Node* other : fused) others.append(describe(other));
    records.append(describe(node) + nb::make_tuple(seconds, shapes, TextFrom(path), others));
  }
  return records;
}

void AddOperators(const Graph& graph, nb::list& names) {
  for (const Node& node : graph.nodes) {
    names.append(TextFrom(node.op_type));
    for (const auto& [name, subgraph] : SubgraphsOf(node)) AddOperators(*subgraph, names);
  }
}

}  // namespace

void BindSession(nb::module_& module) {
  nb::class_<RuntimeSession>(module, "Session")
      .def_static("load",
                  [](const std::filesystem::path& path, uint32_t threads, bool fuse) {
                    const nb::gil_scoped_release released;
                    return RuntimeSession(LoadModel(path), KernelContext({.threads = threads}),
                                          {.fuse = fuse});
                  })
      .def_static(
          "parse",
          [](const nb::bytes& bytes, const std::optional<std::filesystem::path>& folder, uint32_t threads,
             bool fuse) {
            const std::string_view text(bytes.c_str(), bytes.size());
            const nb::gil_scoped_release released;
            return RuntimeSession(ParseModel(text, folder), KernelContext({.threads = threads}),
                                  {.fuse = fuse});
          },
          nb::arg(), nb::arg().none(), nb::arg(), nb::arg())
      .def("inputs", [](const RuntimeSession& self) { return Describe(self.graph(), self.graph().inputs); })
      .def("outputs", [](const RuntimeSession& self) { return Describe(self.graph(), self.graph().outputs); })
      .def("operators",
           [](const RuntimeSession& self) {
             nb::list names;
             AddOperators(self.graph(), names);
             return names;
           })
      .def("tuning_generation", &RuntimeSession::tuning_generation)
      .def("profile", Profile)
      .def("run", Run);
  module.def("load_tensor", [](const std::filesystem::path& path) {
    auto [name, tensor] = LoadNamedTensor(path);
    return nb::make_tuple(TextFrom(name), ToNumpy(std::move(tensor)));
  });
}

}  // namespace opweave::python
