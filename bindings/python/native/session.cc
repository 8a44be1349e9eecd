#include "opweave/model/session.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <memory>

#include "native/arrays.h"
#include "native/bindings.h"
#include "opweave/base/error.h"

namespace opweave::python {
namespace {

using namespace runtime;

std::string BytesOf(nb::handle name) {
  if (!nb::isinstance<nb::str>(name)) Fail("a name must be a str, not ", nb::inst_name(name).c_str());
  const auto bytes = nb::borrow<nb::bytes>(name.attr("encode")("utf-8", "surrogateescape"));
  return {bytes.c_str(), bytes.size()};
}

/// Each value as (name, element type or None, shape or None, whether it has an initializer).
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
                                    graph.initializers.contains(value.name)));
  }
  return described;
}

int32_t DeclaredType(const Graph& graph, const std::string& name) {
  for (const ValueInfo& input : graph.inputs) {
    if (input.name == name) return input.element_type;
  }
  return kUndefinedType;
}

nb::list Run(const RuntimeSession& session, const nb::list& output_names, const nb::dict& feed) {
  std::vector<std::string> names;
  for (const nb::handle name : output_names) names.push_back(BytesOf(name));
  const auto arrays = std::make_unique_for_overwrite<ArrayArgument[]>(feed.size());
  RuntimeSession::Feeds feeds;
  size_t count = 0;
  for (const auto& item : feed) {
    const std::string name = BytesOf(item.first);
    ArrayArgument& array = arrays[count++];
    WithPlace("input '" + name + "'", [&] {
      array.Read(item.second, IsUntyped(item.second) ? DeclaredType(session.graph(), name) : kUndefinedType);
    });
    feeds.emplace(name, array.AsTensor());
  }
  std::vector<Tensor> outputs;
  {
    const nb::gil_scoped_release released;
    outputs = session.Run(feeds, names);
  }
  nb::list results;
  for (Tensor& output : outputs) results.append(ToNumpy(std::move(output)));
  return results;
}

}  // namespace

void BindSession(nb::module_& module) {
  nb::class_<RuntimeSession>(module, "Session")
      .def_static("load",
                  [](const std::filesystem::path& path, uint32_t threads) {
                    const nb::gil_scoped_release released;
                    return RuntimeSession(LoadModel(path), KernelContext({.threads = threads}));
                  })
      .def_static("parse",
                  [](const nb::bytes& bytes, uint32_t threads) {
                    const std::string_view text(bytes.c_str(), bytes.size());
                    const nb::gil_scoped_release released;
                    return RuntimeSession(ParseModel(text), KernelContext({.threads = threads}));
                  })
      .def("inputs", [](const RuntimeSession& self) { return Describe(self.graph(), self.graph().inputs); })
      .def("outputs", [](const RuntimeSession& self) { return Describe(self.graph(), self.graph().outputs); })
      .def("operators",
           [](const RuntimeSession& self) {
             nb::list names;
             for (const Node& node : self.graph().nodes) names.append(TextFrom(node.op_type));
             return names;
           })
      .def("tuning_generation", &RuntimeSession::tuning_generation)
      .def("run", Run);
  module.def("load_tensor", [](const std::filesystem::path& path) {
    auto [name, tensor] = LoadNamedTensor(path);
    return nb::make_tuple(TextFrom(name), ToNumpy(std::move(tensor)));
  });
}

}  // namespace opweave::python
