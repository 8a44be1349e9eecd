#include "opweave/model/session.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>

#include "native/gil.h"
#include "native/values.h"
#include "opweave/base/error.h"
#include "opweave/model/explain.h"

namespace opweave::python {
namespace {

using namespace runtime;
using Path = std::filesystem::path;

std::string BytesOf(nb::handle name) {
  if (!nb::isinstance<nb::str>(name)) Fail("a name must be a str, not ", nb::inst_name(name).c_str());
  const auto bytes = nb::borrow<nb::bytes>(name.attr("encode")("utf-8", "surrogateescape"));
  return {bytes.c_str(), bytes.size()};
}

/// Each value as (name, element type or None, shape or None, is a sequence, is optional, key type or None,
/// whether it has an initializer).
nb::list Describe(const Graph& graph, const std::vector<ValueInfo>& values) {
  nb::list described;
  for (const ValueInfo& value : values) {
    nb::list dims;
    for (const Dimension& dim : value.shape.value_or(std::vector<Dimension>())) {
      const nb::object free = dim.symbol.empty() ? nb::none() : TextFrom(dim.symbol);
      dims.append(dim.size ? nb::int_(*dim.size) : free);
    }
    const auto name_of = [](int32_t type) {
      return type == kUndefinedType ? nb::none() : TextFrom(ElementTypeName(type));
    };
    described.append(nb::make_tuple(TextFrom(value.name), name_of(value.element_type),
                                    value.shape ? nb::object(dims) : nb::none(), value.is_sequence,
                                    value.is_optional, name_of(value.key_type),
                                    graph.initializers.contains(value.name)));
  }
  return described;
}

RuntimeSession::ValueFeeds ReadFeeds(const RuntimeSession& session, const nb::dict& feed,
                                     ValueReader& reader) {
  RuntimeSession::ValueFeeds feeds;
  for (const auto& item : feed) {
    ValueInfo declared{BytesOf(item.first)};
    const ValueInfo* input = session.FindInput(declared.name);
    if (input != nullptr && (input->key_type != kUndefinedType || IsUntyped(item.second))) declared = *input;
    const bool is_sequence =
        declared.is_sequence || (declared.element_type == kUndefinedType && LooksLikeSequence(item.second));
    WithPlace("input '" + declared.name + "'", [&] {
      feeds.emplace(declared.name, declared.key_type != kUndefinedType && !item.second.is_none()
                                       ? reader.ReadMap(item.second, declared.key_type, declared.element_type)
                                       : reader.Read(item.second, is_sequence, declared.element_type));
    });
  }
  return feeds;
}

/// Lets Python's signal handlers run, as for Ctrl-C. They do so only on the main thread.
void PollSignals() {
  if (syscall(SYS_gettid) != getpid()) return;
  const GilAcquired acquired;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

StopConditions StopOn(const std::stop_source* source = nullptr, std::optional<double> seconds = {}) {
  using Clock = std::chrono::steady_clock;
  constexpr double kForever = 1e9;
  StopConditions stop{.token = source != nullptr ? source->get_token() : std::stop_token(),
                      .poll = PollSignals};
  if (seconds && *seconds < kForever)
    stop.deadline =
        Clock::now() + std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(*seconds));
  return stop;
}

using LimitsTuple = std::tuple<size_t, size_t, uint64_t>;

SessionOptions OptionsOf(bool fuse, bool rewrite, const LimitsTuple& given) {
  return {fuse, {std::get<0>(given), std::get<1>(given), std::get<2>(given)}, StopOn(), rewrite};
}

template <class Read>
RuntimeSession Prepare(uint32_t threads, const SessionOptions& options, const Read& read) {
  const GilReleased released;
  return RuntimeSession(read(options.limits), KernelContext({.threads = threads}), options);
}

/// The graph's text, the notes as (pass, node, is a change, text), the groups, and the ONNX file.
nb::tuple ExplainFile(const Path& path, const std::optional<Path>& data_root, bool fuse, bool rewrite,
                      const LimitsTuple& limits, bool with_onnx) {
  const SessionOptions options = OptionsOf(fuse, rewrite, limits);
  Explanation found;
  {
    const GilReleased released;
    found = Explain(LoadModel(path, options.limits, data_root), options, with_onnx);
  }
  nb::list notes;
  for (const passes::Note& note : found.notes)
    notes.append(nb::make_tuple(note.pass, TextFrom(note.node), note.is_change, note.text));
  nb::list groups;
  for (const std::vector<std::string>& group : found.groups)
    groups.append(TextFrom(Join(group, std::identity())));
  return nb::make_tuple(TextFrom(found.graph), notes, groups,
                        nb::bytes(found.onnx.data(), found.onnx.size()));
}

nb::list Run(const RuntimeSession& session, const nb::list& output_names, const nb::dict& feed,
             const std::stop_source* source, std::optional<double> seconds, const nb::dict& out) {
  RunOptions options{StopOn(source, seconds)};
  std::deque<ArrayArgument> arrays;
  std::map<std::string, nb::object> destinations;
  for (const auto& item : out) {
    const std::string name = BytesOf(item.first);
    WithPlace("out '" + name + "'", [&] { arrays.emplace_back().ReadAsOutput(item.second); });
    options.out[name] = arrays.back().AsOutputTensor();
    destinations[name] = nb::borrow(item.second);
  }
  std::vector<std::string> names;
  for (const nb::handle name : output_names) names.push_back(BytesOf(name));
  ValueReader reader;
  const RuntimeSession::ValueFeeds feeds = ReadFeeds(session, feed, reader);
  std::vector<Value> outputs;
  {
    const GilReleased released;
    outputs = session.RunOnValues(feeds, names, options);
  }
  nb::list results;
  for (size_t place = 0; place < outputs.size(); ++place) {
    const auto given = destinations.find(names.empty() ? session.graph().outputs[place].name : names[place]);
    results.append(given != destinations.end() ? given->second : reader.ToPython(outputs[place]));
  }
  for (const auto& [name, tensor] : options.out) {
    if (tensor.element_type() == kString) AssignStrings(destinations.at(name), tensor);
  }
  return results;
}

/// Each node as (name, operator, seconds, output shapes, path, the names and operators of those fused into
/// it).
nb::list Profile(const RuntimeSession& session, const nb::dict& feed) {
  ValueReader reader;
  const RuntimeSession::ValueFeeds feeds = ReadFeeds(session, feed, reader);
  std::vector<NodeTime> times;
  {
    const GilReleased released;
    session.RunOnValues(feeds, {}, {StopOn(), &times});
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

/// In the order of the fields of `opweave.ModelMetadata`.
nb::tuple MetadataOf(const RuntimeSession& session) {
  const Metadata& metadata = session.metadata();
  nb::dict properties;
  for (const auto& [key, text] : metadata.properties) properties[TextFrom(key)] = TextFrom(text);
  return nb::make_tuple(TextFrom(metadata.producer_name), TextFrom(metadata.domain),
                        TextFrom(metadata.description), TextFrom(metadata.graph_name),
                        TextFrom(metadata.graph_description), metadata.version, properties);
}

void AddOperators(const Graph& graph, nb::list& names) {
  for (const Node& node : graph.nodes) {
    names.append(TextFrom(node.op_type));
    for (const auto& [name, subgraph] : SubgraphsOf(node)) AddOperators(*subgraph, names);
  }
}

}  // namespace

void BindSession(nb::module_& module) {
  nb::class_<std::stop_source>(module, "StopSource")
      .def(nb::init())
      .def("request_stop", [](std::stop_source& self) { self.request_stop(); })
      .def("stop_requested", [](const std::stop_source& self) { return self.stop_requested(); });
  module.def("default_limits", [] {
    const Limits limits;
    return LimitsTuple(limits.nesting, limits.inlined_nodes, limits.memory_bytes);
  });
  nb::class_<RuntimeSession>(module, "Session")
      .def_static(
          "load",
          [](const Path& path, const std::optional<Path>& data_root, uint32_t threads, bool fuse,
             bool rewrite, const LimitsTuple& given) {
            return Prepare(threads, OptionsOf(fuse, rewrite, given),
                           [&](const Limits& limits) { return LoadModel(path, limits, data_root); });
          },
          nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg())
      .def_static("parse",
                  [](const nb::bytes& bytes, const DataFolders& folders, uint32_t threads, bool fuse,
                     bool rewrite, const LimitsTuple& given) {
                    const std::string_view text(bytes.c_str(), bytes.size());
                    return Prepare(threads, OptionsOf(fuse, rewrite, given), [&](const Limits& limits) {
                      return ParseModel(text, {}, limits, folders);
                    });
                  })
      .def("warnings",
           [](const RuntimeSession& self) {
             nb::list texts;
             for (const std::string& warning : self.warnings()) texts.append(TextFrom(warning));
             return texts;
           })
      .def("inputs", [](const RuntimeSession& self) { return Describe(self.graph(), self.graph().inputs); })
      .def("outputs", [](const RuntimeSession& self) { return Describe(self.graph(), self.graph().outputs); })
      .def("operators",
           [](const RuntimeSession& self) {
             nb::list names;
             AddOperators(self.graph(), names);
             return names;
           })
      .def("metadata", MetadataOf)
      .def("tuning_generation", &RuntimeSession::tuning_generation)
      .def("profile", Profile)
      .def("run", Run, nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg());
  module.def("explain", ExplainFile, nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg());
  module.def("data_folders_of", DataFoldersOf, nb::arg(), nb::arg().none());
  module.def("find_external_data", FindExternalData);
  module.def("load_tensor", [](const Path& path) {
    auto [name, tensor] = LoadNamedTensor(path);
    return nb::make_tuple(TextFrom(name), ToNumpy(std::move(tensor)));
  });
}

}  // namespace opweave::python
