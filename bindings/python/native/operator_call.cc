#include "native/operator_call.h"

#include <algorithm>
#include <optional>
#include <string_view>

#include "native/arrays.h"
#include "native/general_call.h"
#include "native/gil.h"
#include "native/keywords.h"
#include "opweave/base/error.h"
#include "opweave/base/small_array.h"
#include "opweave/call/checks.h"

namespace opweave::python {
namespace {

using namespace runtime;

class Call {
 public:
  explicit Call(OperatorFunction& function)
      : function_(function),
        row_(function.row()),
        input_count_(row_.inputs.size()),
        attributes_(row_),
        array_storage_(input_count_ + row_.outputs.size()) {}

  nb::object Run(PyObject* const* arguments, size_t positional, PyObject* keywords) {
    SortArguments(arguments, positional, keywords);
    ReadInputs();
    const auto kernel = ChooseKernel();
    const BoundOperator& bound = kernel->bound;
    const AttributeValue* attributes = attributes_.Finish();
    if (row_.routine != nullptr && row_.routine->infer == nullptr) return RunUninferred(bound, attributes);
    const VariantRow& variant = bound.SelectVariant(inputs(), attributes);
    const size_t count = row_.outputs.size();
    nb::object results[kMaxOperands];
    std::vector<Tensor> strings;
    int64_t elements = 0;
    for (size_t output = 0; output < count; ++output) {
      const size_t operand = input_count_ + output;
      results[output] = GivenOutput(output);
      if (variant.types[operand] == kString) {
        const FixedShape shape = bound.OutputShape(inputs(), attributes, output);
        strings.resize(count);
        strings[output] = Tensor(kString, Shape(shape.dims, shape.dims + shape.rank));
        views_[operand] = strings[output].view();
      } else {
        if (!results[output].is_valid()) {
          results[output] =
              NewOutput(variant.types[operand], bound.OutputShape(inputs(), attributes, output).view());
        }
        ReadOutput(output, results[output]);
      }
      elements += ElementCount(views_[operand].shape());
    }
    {
      std::optional<GilReleased> released;
      // Handing the GIL to another thread and getting it back takes longer than a brief call.
      if (!bound.IsBrief(variant, elements)) released.emplace();
      bound.Run(inputs(), attributes, {views_ + input_count_, count});
    }
    for (size_t output = 0; output < strings.size(); ++output) {
      if (strings[output].element_type() != kString) continue;
      if (results[output].is_valid()) {
        AtOperand("output ", row_.outputs[output], [&] { AssignStrings(results[output], strings[output]); });
      } else {
        results[output] = ToNumpy(strings[output]);
      }
    }
    return Returned({results, count});
  }

 private:
  static nb::object Returned(std::span<nb::object> results) {
    if (results.size() == 1) return std::move(results[0]);
    nb::list several;
    for (const nb::object& result : results) several.append(result);
    return nb::tuple(several);
  }

  /// For a library's routine, which tells the shape of an output only as it runs.
  nb::object RunUninferred(const BoundOperator& bound, const AttributeValue* attributes) {
    class NewArrays final : public OutputSource {
     public:
      explicit NewArrays(Call& call) : call_(call) {}

      TensorView Output(size_t index, int32_t element_type, Dims shape) override {
        const GilAcquired acquired;
        return call_.ReadOutput(index, results[index] = call_.NewOutput(element_type, shape));
      }

      nb::object results[kMaxOperands];

     private:
      Call& call_;
    } made(*this);
    const size_t count = row_.outputs.size();
    size_t given = 0;
    for (size_t output = 0; output < count; ++output) {
      made.results[output] = GivenOutput(output);
      if (!made.results[output].is_valid()) continue;
      ReadOutput(output, made.results[output]);
      ++given;
    }
    if (given != 0 && given != count) Fail("out must have an array for every output");
    {
      const GilReleased released;
      given != 0 ? bound.Run(inputs(), attributes, {views_ + input_count_, count})
                 : bound.RunInto(inputs(), attributes, made);
    }
    return Returned({made.results, count});
  }

  const TensorView& ReadOutput(size_t output, nb::handle value) {
    ArrayArgument& array = arrays_[input_count_ + output];
    AtOperand("output ", row_.outputs[output], [&] { array.ReadAsOutput(value); });
    NoteDevice(array, value);
    return views_[input_count_ + output] = array.view();
  }

  /// As WithPlace, but it builds the message only on failure.
  template <class Action>
  static void AtOperand(const char* role, const OperandRow& operand, const Action& action) {
    try {
      action();
    } catch (const Error& error) {
      Fail(role, operand.name, ": ", error.what());
    }
  }

  std::span<const TensorView> inputs() const { return {views_, input_count_}; }

  void SortArguments(PyObject* const* arguments, size_t positional, PyObject* keywords) {
    if (positional > input_count_ + 1) FailOperandCount("input", row_.inputs, positional);
    if (positional > input_count_) WarnOfPositionalOut(row_, arguments[input_count_]);
    for (size_t index = 0; index <= input_count_; ++index)
      given_[index] = index < positional ? arguments[index] : nullptr;
    for (Py_ssize_t index = 0; keywords != nullptr && index < PyTuple_Size(keywords); ++index) {
      const std::string_view name = Utf8(PyTuple_GetItem(keywords, index));
      PyObject* value = arguments[positional + index];
      size_t slot = name == "out" ? input_count_ : 0;
      while (slot < input_count_ && name != row_.inputs[slot].name) ++slot;
      if (slot == input_count_ && name != "out") {
        attributes_.Set(name, ToAttribute(value));
      } else if (std::exchange(given_[slot], value) != nullptr) {
        Fail(name, " is given twice");
      }
    }
    for (size_t input = 0; input < input_count_; ++input) {
      if (given_[input] == Py_None && row_.inputs[input].optional) given_[input] = nullptr;
      if (given_[input] == nullptr && !row_.inputs[input].optional)
        Fail("input ", row_.inputs[input].name, " is missing");
    }
  }

  /// Python numbers and lists come last, so that they can take the type of an array.
  void ReadInputs() {
    uint32_t untyped = 0;
    for (size_t input = 0; input < input_count_; ++input) {
      if (given_[input] == nullptr) {
        views_[input] = {};
      } else if (IsUntyped(given_[input])) {
        untyped |= 1U << input;
      } else {
        ReadInput(input, kUndefinedType);
      }
    }
    for (size_t input = 0; (untyped >> input) != 0; ++input) {
      if ((untyped >> input & 1U) != 0) ReadInput(input, TypeForUntyped(input, untyped));
    }
  }

  int32_t TypeForUntyped(size_t input, uint32_t untyped) const {
    const std::string_view type = row_.inputs[input].type;
    if (const int32_t fixed = ElementTypeFromName(type)) return fixed;
    int32_t widest = kUndefinedType;
    for (size_t other = 0; other < input_count_; ++other) {
      if (type != row_.inputs[other].type || given_[other] == nullptr) continue;
      if ((untyped >> other & 1U) == 0) return views_[other].element_type;
      ArrayArgument natural;
      AtOperand("input ", row_.inputs[other], [&] { natural.Read(given_[other]); });
      if (natural.view().element_type == kFloat64) widest = kFloat64;
    }
    // With no array to follow, whole numbers become floats beside a float, or if the operator needs floats.
    const auto takes = [&](int32_t wanted) {
      return std::any_of(row_.variants.begin(), row_.variants.end(),
                         [&](const VariantRow& variant) { return variant.types[input] == wanted; });
    };
    if (takes(kInt64)) return widest;
    return takes(kFloat64) ? kFloat64 : kFloat32;
  }

  void ReadInput(size_t input, int32_t wanted_type) {
    AtOperand("input ", row_.inputs[input], [&] { arrays_[input].Read(given_[input], wanted_type); });
    views_[input] = arrays_[input].view();
    NoteDevice(arrays_[input], given_[input]);
  }

  void NoteDevice(const ArrayArgument& array, nb::handle value) {
    if (array.view().device == Device::kCpu) return;
    if (!device_array_.is_valid()) {
      device_array_ = value;
      device_ = array.device_index();
    }
    if (array.device_index() != device_)
      Fail("the arrays are on different GPUs, ", device_, " and ", array.device_index());
  }

  /// The CPU's kernel, unless an input or `out` is on a GPU.
  std::shared_ptr<const OperatorFunction::Kernel> ChooseKernel() {
    if (const nb::object out = GivenOutput(0); !device_array_.is_valid() && out.is_valid() && !IsNumpy(out)) {
      ArrayArgument array;
      AtOperand("output ", row_.outputs[0], [&] { array.ReadAsOutput(out); });
      NoteDevice(array, out);
    }
    if (!device_array_.is_valid()) return function_.OnCpu();
    return function_.OnStream(
        {nb::cast<uintptr_t>(ForeignArrayHook("stream_of")(device_array_, device_)), device_});
  }

  nb::object NewOutput(int32_t element_type, Dims shape) const {
    if (!device_array_.is_valid()) return NewArray(element_type, shape);
    nb::list dims;
    for (const int64_t dim : shape) dims.append(dim);
    return ForeignArrayHook("empty_like")(device_array_, nb::tuple(dims),
                                          ElementTypeName(element_type).c_str());
  }

  /// Empty if the caller leaves this output to us.
  nb::object GivenOutput(size_t output) const {
    nb::handle out = given_[input_count_];
    if (!out.is_valid() || out.is_none()) return {};
    const size_t count = row_.outputs.size();
    if (PyTuple_Check(out.ptr()) || (count > 1 && PyList_Check(out.ptr()))) {
      if (nb::len(out) != count) FailOperandCount("output", row_.outputs, nb::len(out));
      out = (PyTuple_Check(out.ptr()) ? PyTuple_GetItem : PyList_GetItem)(out.ptr(),
                                                                          static_cast<Py_ssize_t>(output));
    } else if (count > 1) {
      Fail("out must be a tuple of ", count, " arrays");
    }
    return out.is_none() ? nb::object() : nb::borrow(out);
  }

  OperatorFunction& function_;
  nb::handle device_array_;  ///< The first operand that is on a GPU, if any.
  int device_ = 0;
  const OperatorRow& row_;
  size_t input_count_;
  AttributeBinder attributes_;
  PyObject* given_[kMaxOperands];  ///< The inputs, and then `out`.
  TensorView views_[kMaxOperands];
  /// Each takes a kilobyte, so a call makes few unless it needs more.
  SmallArray<ArrayArgument, 4> array_storage_;
  std::span<ArrayArgument> arrays_ = array_storage_.span();
};

/// Whether the operands are a fixed number of tensors, and the variant tells the type of every output.
bool HasPlainSignature(const OperatorRow& row) {
  const auto is_plain = [](const OperandRow& operand) {
    return operand.kind == ValueKind::kTensor && !operand.variadic && operand.attribute == nullptr;
  };
  const auto is_fixed = [&](const OperandRow& output) {
    return is_plain(output) && !output.optional && output.allowed_types == 0;
  };
  const auto is_scalar = [](const AttributeRow& attribute) {
    return attribute.kind < AttributeKind::kModifier;
  };
  return row.inputs.size() + row.outputs.size() <= kMaxOperands &&
         std::ranges::all_of(row.inputs, is_plain) && std::ranges::all_of(row.outputs, is_fixed) &&
         std::ranges::all_of(row.attributes, is_scalar);
}

/// Only Call reaches a GPU. A row formula or a library's routine is quicker without it, and takes that way
/// only for arrays that may be on one.
bool NeedsGeneralCall(const OperatorRow& row, PyObject* const* arguments, size_t positional,
                      PyObject* keywords) {
  if (row.routine == nullptr) return row.is_variadic() && positional > row.inputs.size();
  if (!row.runs_on_cuda || !HasPlainSignature(row)) return true;
  const size_t count = positional + (keywords != nullptr ? PyTuple_Size(keywords) : 0);
  if (row.routine->infer != nullptr && !row.routine->works_by_rows) return false;
  return std::none_of(arguments, arguments + count, [](PyObject* argument) {
    return !IsNumpy(argument) && nb::hasattr(argument, "__dlpack_device__");
  });
}

}  // namespace

nb::object CallOperator(OperatorFunction& function, PyObject* const* arguments, size_t positional,
                        PyObject* keywords) {
  const OperatorRow& row = function.row();
  const bool is_general = NeedsGeneralCall(row, arguments, positional, keywords);
  return WithPlace(row.name, [&] {
    return is_general ? CallOnValues(function, arguments, positional, keywords)
                      : Call(function).Run(arguments, positional, keywords);
  });
}

}  // namespace opweave::python
