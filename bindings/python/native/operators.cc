// The functions of opweave.ops, made from the rows of the dispatch table. The GIL guards all state here.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <deque>
#include <functional>
#include <map>
#include <memory>

#include "native/bindings.h"
#include "native/operator_call.h"
#include "opweave/call/checks.h"
#include "opweave/core.h"

namespace opweave::python {
namespace {

using namespace runtime;

struct Function {
  OperatorFunction& kernels;
  std::string doc;
  PyMethodDef method;
};

/// Never destroyed: Python may call the functions until the very end.
struct State {
  std::optional<KernelContext> context;
  std::vector<const OperatorRow*> built_in;
  std::deque<OperatorFunction> kernels;
  std::deque<Function> functions;
  std::map<const OperatorRow*, nb::object> made;
};

State& GetState() {
  static auto& state = *new State;
  return state;
}

/// A plain vectorcall, because packing arguments into a tuple and a dict would double a small call's time.
PyObject* Invoke(PyObject* self, PyObject* const* arguments, Py_ssize_t positional, PyObject* keywords) {
  try {
    auto& function = *static_cast<Function*>(PyCapsule_GetPointer(self, nullptr));
    return CallOperator(function.kernels, arguments, positional, keywords).release().ptr();
  } catch (const std::exception&) {
    RaiseCurrentException();
    return nullptr;
  }
}

nb::object MakeFunction(const std::string& domain, const std::string& name, int64_t since, std::string doc) {
  const DispatchEntry* entry = KernelDispatchTable().Find(domain, name, since);
  if (entry == nullptr || entry->row == nullptr) Fail("there is no spec for ", name);
  const OperatorRow& row = *entry->row;
  nb::object& made = GetState().made[&row];
  if (made.is_valid()) return made;
  Function& function = GetState().functions.emplace_back(Function{KeepFunction(row), std::move(doc), {}});
  function.method = {row.name, reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(Invoke)),
                     METH_FASTCALL | METH_KEYWORDS, function.doc.c_str()};
  const nb::object self = nb::steal(PyCapsule_New(&function, nullptr, nullptr));
  return made = nb::steal(PyCFunction_NewEx(&function.method, self.ptr(), nb::str("opweave.ops").ptr()));
}

nb::object DefaultOf(const AttributeRow& attribute) {
  const AttributeValue value = DefaultValue(attribute);
  const auto text = [](std::string_view letters) { return nb::str(letters.data(), letters.size()); };
  if (attribute.required) return nb::none();
  if (attribute.kind == AttributeKind::kInts) return TupleOf(ListAttribute<int64_t>(value), std::identity());
  if (attribute.kind == AttributeKind::kFloats) return TupleOf(ListAttribute<float>(value), std::identity());
  if (attribute.kind == AttributeKind::kStrings) return TupleOf(ListAttribute<std::string_view>(value), text);
  if (attribute.kind == AttributeKind::kText) return text(TextAttribute(value));
  if (attribute.kind == AttributeKind::kTensor) return nb::tuple();
  if (attribute.kind == AttributeKind::kFloat) return nb::float_(static_cast<double>(value.real));
  if (attribute.kind == AttributeKind::kModifier) return TextFrom("");
  if (attribute.kind == AttributeKind::kChoice) return TextFrom(attribute.choices[value.integer]);
  if (attribute.kind == AttributeKind::kType && value.integer != kUndefinedType)
    return TextFrom(ElementTypeName(static_cast<int32_t>(value.integer)));
  return nb::int_(value.integer);
}

size_t MainOperand(const OperatorRow& row) {
  size_t operand = 0;
  const auto has_main_type = [&operand](const VariantRow& variant) {
    return variant.types[operand] == variant.main_type;
  };
  while (operand + 1 < row.inputs.size() + row.outputs.size() &&
         !std::ranges::all_of(row.variants, has_main_type))
    ++operand;
  return operand;
}

bool IsFirstOfItsRow(const DispatchEntry& entry) {
  return entry.row != nullptr && entry.domain == entry.row->domains[0];
}

nb::list DescribeOperators() {
  nb::list operators;
  for (const DispatchEntry* entry : KernelDispatchTable().Entries()) {
    if (!IsFirstOfItsRow(*entry)) continue;
    const nb::dict description = DescribeRow(*entry->row);
    description["gives_way"] = entry->origin == Origin::kLaterRelease;
    operators.append(description);
  }
  return operators;
}

}  // namespace

nb::dict DescribeRow(const OperatorRow& row) {
  const auto name_of = [](const OperandRow& operand) { return operand.name; };
  nb::dict description;
  description["name"] = row.name;
  description["kernel"] = row.kernel;
  description["doc"] = TextFrom(row.doc);
  description["domains"] = TupleOf(row.domains, TextFrom);
  description["since"] = row.since;
  description["older_since"] =
      row.node_forms.older_since != 0 ? nb::object(nb::int_(row.node_forms.older_since)) : nb::none();
  description["inputs"] = TupleOf(row.inputs, name_of);
  description["required_inputs"] = std::count_if(row.inputs.begin(), row.inputs.end(),
                                                 [](const OperandRow& input) { return !input.optional; });
  description["variadic"] = row.is_variadic();
  description["required_outputs"] = RequiredOutputs(row);
  description["runs_on_cuda"] = row.runs_on_cuda;
  description["outputs"] = TupleOf(row.outputs, name_of);
  description["attributes"] = TupleOf(
      row.attributes, [](const AttributeRow& item) { return nb::make_tuple(item.name, DefaultOf(item)); });
  description["types"] =
      TupleOf(row.variants, [](const VariantRow& item) { return ElementTypeName(item.main_type); });
  description["main_operand"] = MainOperand(row);
  return description;
}

OperatorFunction& KeepFunction(const OperatorRow& row) { return GetState().kernels.emplace_back(row); }

const std::vector<const OperatorRow*>& BuiltInRows() { return GetState().built_in; }

const KernelContext& OperatorContext() {
  std::optional<KernelContext>& context = GetState().context;
  return context ? *context : context.emplace();
}

void RebuildOperators() {
  for (OperatorFunction& function : GetState().kernels) function.Forget();
}

void BindOperators(nb::module_& module) {
  for (const DispatchEntry* entry : KernelDispatchTable().Entries()) {
    if (IsFirstOfItsRow(*entry)) GetState().built_in.push_back(entry->row);
  }
  module.def("describe_operators", DescribeOperators);
  module.def("load_library", [](const std::filesystem::path& path, bool redefines) {
    return nb::list(TupleOf(redefines ? RedefineOperators(path) : LoadOperatorLibrary(path),
                            [](const OperatorRow* row) { return DescribeRow(*row); }));
  });
  module.def("make_function", MakeFunction);
  module.def("set_threads", [](uint32_t threads) {
    GetState().context = KernelContext({.threads = threads});
    RebuildOperators();
  });
  module.def("get_threads", [] { return OperatorContext().executor().concurrency(); });
  module.def("instruction_set",
             [] { return platform::InstructionSetName(OperatorContext().instruction_set()); });
  module.attr("MAX_THREADS") = platform::kMaxThreads;
}

}  // namespace opweave::python
