// Operators on the tensors of a library such as PyTorch, for opweave.torch. The GIL guards all state here.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <optional>

#include "native/dlpack.h"
#include "native/gil.h"
#include "native/keywords.h"
#include "native/openmp_threads.h"
#include "native/operator_function.h"
#include "opweave/base/error.h"
#include "opweave/base/library_link.h"
#include "opweave/base/small_array.h"
#include "opweave/call/checks.h"
#include "opweave/dispatch/library_loader.h"
#include "opweave/memory/allocation.h"
#include "opweave/op/inference.h"
#include "opweave/platform/thread_pool.h"

namespace opweave::python {
namespace {

using namespace runtime;

struct TensorLibrary {
  TensorExchange exchange;
  OpenMpThreads threads;
};

/// Never destroyed: Python may call the operators until the very end.
TensorLibrary* tensor_library = nullptr;

/// Views of a call's tensors. A list stands for int64 elements on the host, and None for no operand.
class TensorViews {
 public:
  explicit TensorViews(size_t count) : views_(count), layouts_(count) {}

  std::span<const TensorView> views() const { return views_.span(); }

  /// Notes the GPU that a tensor is on in `device`.
  void Read(size_t index, nb::handle value, nb::dlpack::device& device) {
    TensorView& view = views_.span()[index] = {};
    if (value.is_none()) return;
    if (PyList_Check(value.ptr()) || PyTuple_Check(value.ptr())) {
      view = lists_.emplace_back(AttributeAsTensor(nb::cast<std::vector<int64_t>>(value))).view();
      return;
    }
    const nb::dlpack::dltensor tensor = tensor_library->exchange.Read(value);
    const auto rank = static_cast<uint32_t>(tensor.ndim);
    if (rank > kMaxRank) Fail("rank ", rank, " is above the limit of ", kMaxRank);
    // Copies, because another thread may reshape the tensor while a kernel runs.
    Layout& layout = layouts_.span()[index];
    bool is_dense = true;
    int64_t count = 1;
    for (size_t axis = rank; axis-- > 0; count *= tensor.shape[axis]) {
      layout.dims[axis] = tensor.shape[axis];
      layout.strides[axis] = tensor.strides[axis];
      is_dense = is_dense && (tensor.shape[axis] == 1 || tensor.strides[axis] == count);
    }
    view = {static_cast<std::byte*>(tensor.data) + tensor.byte_offset,
            layout.dims,
            is_dense || count == 0 ? nullptr : layout.strides,
            rank,
            ElementTypeFromDlpack(tensor.dtype),
            DeviceOf(tensor.device, device)};
    if (count != 0 && tensor.data == nullptr) Fail("the tensor has no memory");
    if (reinterpret_cast<uintptr_t>(view.data) % ElementSize(view.element_type) != 0)
      Fail("the tensor is misaligned");
  }

 private:
  struct Layout {
    Layout() {}  // NOLINT(modernize-use-equals-default): a defaulted one would zero the arrays.

    int64_t dims[kMaxRank];
    int64_t strides[kMaxRank];
  };

  static Device DeviceOf(nb::dlpack::device own, nb::dlpack::device& shared) {
    if (own.device_type == nb::device::cpu::value || own.device_type == nb::device::cuda_host::value)
      return Device::kCpu;
    if (own.device_type != nb::device::cuda::value)
      Fail("the tensor is on neither the CPU nor a CUDA device");
    if (shared.device_type == own.device_type && shared.device_id != own.device_id)
      Fail("the tensors are on different GPUs, ", shared.device_id, " and ", own.device_id);
    shared = own;
    return Device::kCuda;
  }

  SmallArray<TensorView, kMaxOperands> views_;
  SmallArray<Layout, kMaxOperands> layouts_;
  std::vector<Tensor> lists_;
};

class NewTensors final : public OutputSource {
 public:
  explicit NewTensors(nb::dlpack::device device) : device_(device) {}

  TensorView Output(size_t index, int32_t element_type, Dims shape) override {
    made_[index] = tensor_library->exchange.Allocate(element_type, shape, device_);
    const nb::dlpack::dltensor& tensor = made_[index]->tensor;
    return {tensor.data,  tensor.shape,
            nullptr,      static_cast<uint32_t>(shape.size()),
            element_type, device_.device_type == nb::device::cpu::value ? Device::kCpu : Device::kCuda};
  }

  nb::object Take(size_t index) { return tensor_library->exchange.ToPython(std::move(made_[index])); }

 private:
  nb::dlpack::device device_;
  std::array<OwnedTensor, kMaxOperands> made_;
};

/// An element type's name, lengths as op/dims.h describes them, and the elements of a list.
using KnownInput = std::optional<std::tuple<std::string, Shape, std::optional<std::vector<int64_t>>>>;
using KnownOutput = std::tuple<std::string, std::optional<Shape>>;

class TensorOperator {
 public:
  explicit TensorOperator(const OperatorRow& row) : function_(&KeepFunction(row)) {}

  const OperatorRow& row() const { return function_->row(); }

  /// The outputs that have their bit in `wanted`.
  nb::list Run(const nb::tuple& inputs, const nb::dict& attributes, uint32_t threads, uint32_t wanted) const {
    return WithPlace(row().name, [&] {
      const Call call(*this, inputs, attributes);
      NewTensors outputs(call.device);
      call.Run(threads, [&](const BoundOperator& bound) {
        bound.RunInto(call.inputs.views(), call.attributes.values(), outputs, {.unwanted = ~wanted});
      });
      nb::list results;
      for (size_t output = 0; output < row().outputs.size(); ++output) {
        if ((wanted >> output & 1U) != 0) results.append(outputs.Take(output));
      }
      return results;
    });
  }

  void RunInto(const nb::tuple& inputs, const nb::dict& attributes, uint32_t threads,
               const nb::tuple& targets) const {
    WithPlace(row().name, [&] {
      Call call(*this, inputs, attributes);
      TensorViews outputs(targets.size());
      for (size_t output = 0; output < targets.size(); ++output) {
        WithPlace(Concat("output ", OutputRow(row(), output).name),
                  [&] { outputs.Read(output, targets[output], call.device); });
      }
      call.Run(threads, [&](const BoundOperator& bound) {
        bound.Run(call.inputs.views(), call.attributes.values(), outputs.views());
      });
    });
  }

  std::vector<KnownOutput> Infer(const std::vector<KnownInput>& inputs, const nb::dict& attributes,
                                 size_t output_count) const {
    return WithPlace(row().name, [&] {
      CheckInputCount(row(), inputs.size());
      const AttributeBinder bound = Bind(attributes);
      std::vector<Tensor> lists(inputs.size());
      std::vector<ops::Facts> facts(inputs.size());
      std::vector<const ops::Facts*> given(inputs.size());
      std::vector<TensorView> types(inputs.size());
      for (size_t input = 0; input < inputs.size(); ++input) {
        const KnownInput& known = inputs[input];
        if (!known) continue;
        const auto& [name, shape, elements] = *known;
        types[input].element_type = ElementTypeFromName(name);
        if (types[input].element_type == kUndefinedType) Fail("element type ", name, " is not supported");
        facts[input] = {types[input].element_type, shape};
        if (elements) facts[input].constant = &(lists[input] = AttributeAsTensor(*elements));
        given[input] = &facts[input];
      }
      function_->OnCpu(tensor_library->threads.ContextFor(1))->bound.SelectVariant(types, bound.values());
      std::vector<KnownOutput> outputs;
      for (const ops::Facts& output : ops::Infer(row(), given, bound.values(), output_count))
        outputs.emplace_back(ElementTypeName(output.element_type), output.shape);
      return outputs;
    });
  }

 private:
  struct Call {
    Call(const TensorOperator& op, const nb::tuple& given, const nb::dict& named)
        : function(*op.function_), inputs(given.size()), attributes(op.Bind(named)) {
      if (given.size() != op.row().inputs.size()) CheckInputCount(op.row(), given.size());
      for (size_t input = 0; input < given.size(); ++input) {
        const OperandRow& operand = InputRow(op.row(), input);
        if (given[input].is_none() && !operand.optional) Fail("input ", operand.name, " is missing");
        try {
          inputs.Read(input, given[input], device);
        } catch (const Error& error) {
          Fail("input ", operand.name, ": ", error.what());
        }
      }
    }

    template <class Action>
    void Run(uint32_t threads, const Action& action) const {
      const auto kernel =
          device.device_type == nb::device::cpu::value
              ? function.OnCpu(tensor_library->threads.ContextFor(std::min(threads, platform::kMaxThreads)))
              : function.OnStream({tensor_library->exchange.CurrentStream(device), device.device_id});
      const GilReleased released;
      action(kernel->bound);
    }

    OperatorFunction& function;
    TensorViews inputs;
    AttributeBinder attributes;
    nb::dlpack::device device{nb::device::cpu::value, 0};
  };

  /// None leaves an attribute at its default.
  AttributeBinder Bind(const nb::dict& attributes) const {
    AttributeBinder binder(row());
    for (const auto [name, value] : attributes) {
      if (!value.is_none()) binder.Set(Utf8(name.ptr()), ToAttribute(value));
    }
    binder.Finish();
    return binder;
  }

  OperatorFunction* function_;
};

/// The fields of an opweave.torch._signature.Signature, beyond those of DescribeRow.
nb::dict DescribeSignature(const OperatorRow& row) {
  static constexpr const char* kKinds[] = {"float", "int",    "bool",    "string", "type",  "modifier",
                                           "ints",  "floats", "strings", "string", "tensor"};
  const auto operand = [](const OperandRow& item) {
    return nb::make_tuple(item.name, item.type, item.optional, item.host, item.variadic,
                          item.kind == ValueKind::kTensor);
  };
  const size_t operands = row.inputs.size() + row.outputs.size();
  nb::dict description;
  description["inputs"] = TupleOf(row.inputs, operand);
  description["outputs"] = TupleOf(row.outputs, operand);
  description["attribute_kinds"] = TupleOf(
      row.attributes, [](const AttributeRow& item) { return kKinds[static_cast<size_t>(item.kind)]; });
  description["variants"] = TupleOf(row.variants, [operands](const VariantRow& variant) {
    return TupleOf(std::span(variant.types, operands), [](int32_t type) { return ElementTypeName(type); });
  });
  description["permutation"] = TupleOf(row.transpose.permutation, std::identity());
  description["transposes_when"] = row.transpose.when >= 0 ? row.attributes[row.transpose.when].name : "";
  description["is_elementwise"] = row.routine == nullptr;
  description["twins"] =
      TupleOf(row.routine != nullptr ? row.routine->twins : List<int32_t>(), std::identity());
  description["is_random"] = row.routine != nullptr && row.routine->is_random;
  return description;
}

}  // namespace

void BindTensorOperator(nb::module_& module) {
  module.def("use_tensor_library", [](const nb::capsule& exchange, const std::filesystem::path& library) {
    // PyTorch's dispatcher keeps the operators until after Python has ended.
    nb::set_leak_warnings(false);
    if (tensor_library == nullptr)
      tensor_library = new TensorLibrary{TensorExchange(exchange), OpenMpThreads(library)};
  });
  module.def("free_waiting_blocks", FreeWaitingBlocks);
  nb::class_<TensorOperator>(module, "TensorOperator")
      .def_static("built_in",
                  [] {
                    nb::list operators;
                    for (const OperatorRow* row : BuiltInRows()) operators.append(TensorOperator(*row));
                    return operators;
                  })
      .def_static("of_library",
                  [](const std::filesystem::path& path) {
                    nb::list operators;
                    for (const OperatorRow* row : OpenOperatorLibrary(path))
                      operators.append(TensorOperator(*row));
                    return operators;
                  })
      .def("gradient",
           [](const TensorOperator& op) {
             const OperatorRow* row = op.row().link != nullptr ? op.row().link->gradient() : nullptr;
             return row != nullptr ? std::optional(TensorOperator(*row)) : std::nullopt;
           })
      .def("describe", [](const TensorOperator& op) { return DescribeRow(op.row()); })
      .def("describe_signature", [](const TensorOperator& op) { return DescribeSignature(op.row()); })
      .def("run", &TensorOperator::Run)
      .def("run_into", &TensorOperator::RunInto)
      .def("infer", &TensorOperator::Infer);
}

}  // namespace opweave::python
