#include "native/general_call.h"

#include <algorithm>
#include <vector>

#include "native/gil.h"
#include "native/keywords.h"
#include "native/modifier.h"
#include "opweave/base/error.h"
#include "opweave/call/checks.h"

namespace opweave::python {
namespace {

using namespace runtime;

class GeneralCall {
 public:
  GeneralCall(const OperatorRow& row, PyObject* const* arguments, size_t positional, PyObject* keywords)
      : row_(row), attributes_(row), given_(arguments, arguments + positional) {
    if (positional == row.inputs.size() + 1 && !row.is_variadic()) {
      out_ = given_.back();
      WarnOfPositionalOut(row, out_);
      given_.pop_back();
    }
    given_.resize(std::max(given_.size(), row.inputs.size()));
    CheckInputCount(row, given_.size());
    for (Py_ssize_t index = 0; keywords != nullptr && index < PyTuple_Size(keywords); ++index)
      TakeKeyword(Utf8(PyTuple_GetItem(keywords, index)), arguments[positional + index]);
  }

  nb::object Run(const BoundOperator& bound) {
    ReadInputs();
    if (out_.is_valid() && !out_.is_none()) return RunIntoGiven(bound);
    std::vector<Value> results(output_count_);
    {
      const GilReleased released;
      bound.RunOnValues(inputs_, attributes_.Finish(), results);
    }
    if (results.size() == 1 && !row_.outputs[0].variadic) return reader_.ToPython(results[0]);
    nb::list several;
    for (const Value& result : results) several.append(reader_.ToPython(result));
    return nb::tuple(several);
  }

 private:
  void TakeKeyword(std::string_view name, nb::handle value) {
    const auto* input =
        std::find_if(row_.inputs.begin(), row_.inputs.end(), [name](const OperandRow& operand) {
          return name == operand.name || (operand.attribute != nullptr && name == operand.attribute);
        });
    if (input != row_.inputs.end() || name == "out") {
      nb::handle& slot = name == "out" ? out_ : given_[input - row_.inputs.begin()];
      if (std::exchange(slot, value).is_valid()) Fail(name, " is given twice");
    } else if (name != "outputs") {
      TakeAttribute(name, value);
    } else if (!value.is_none() &&
               (!nb::try_cast(value, output_count_) || output_count_ == 0 || output_count_ > (1 << 20))) {
      Fail("outputs must be the number of outputs to return");
    }
  }

  /// None leaves an attribute at its default.
  void TakeAttribute(std::string_view name, nb::handle value) {
    const auto* row = std::find_if(row_.attributes.begin(), row_.attributes.end(),
                                   [name](const AttributeRow& item) { return name == item.name; });
    if (row != row_.attributes.end() && value.is_none()) return;
    if (row == row_.attributes.end()) return attributes_.Set(name, ToAttribute(value));
    if (row->kind != AttributeKind::kModifier) return attributes_.Set(name, ToAttribute(value, *row));
    if (nb::isinstance<nb::str>(value) && nb::len(value) == 0) return;
    const nb::object& compiled =
        modifiers_.emplace_back(nb::module_::import_("opweave.attention").attr("_compiled")(value));
    attributes_.Set(name, &nb::cast<const PythonModifier&>(compiled).modifier);
  }

  /// A Python number or list takes the type of the arrays that share its type variable.
  int32_t TypeForUntyped(size_t input) const {
    const OperandRow& operand = InputRow(row_, input);
    if (const int32_t fixed = ElementTypeFromName(operand.type)) return fixed;
    for (size_t other = 0; other < values_.size(); ++other) {
      if (std::string_view(operand.type) == InputRow(row_, other).type && !values_[other].is_nothing())
        return values_[other].element_type();
    }
    const bool takes_integers =
        LeavesOpen(operand, kInt64) ||
        std::any_of(row_.variants.begin(), row_.variants.end(), [&](const VariantRow& variant) {
          return variant.types[&operand - row_.inputs.begin()] == kInt64;
        });
    if (!takes_integers) return kFloat64;
    return operand.allowed_types == TypeSet(kInt32, kInt64) ? kInt64 : kUndefinedType;
  }

  void ReadInputs() {
    values_.resize(given_.size());
    inputs_.resize(given_.size());
    for (const bool untyped : {false, true}) {
      for (size_t input = 0; input < given_.size(); ++input) {
        const OperandRow& operand = InputRow(row_, input);
        const nb::handle value = given_[input];
        if (!value.is_valid()) {
          if (!operand.optional) Fail("input ", operand.name, " is missing");
          continue;
        }
        const bool is_sequence = operand.kind == ValueKind::kSequence ||
                                 (operand.kind == ValueKind::kAny && LooksLikeSequence(value));
        if ((IsUntyped(value) && !is_sequence) != untyped) continue;
        WithPlace(std::string("input ") + operand.name, [&] {
          inputs_[input] = &(values_[input] = reader_.Read(value, is_sequence,
                                                           untyped ? TypeForUntyped(input) : kUndefinedType));
        });
      }
    }
  }

  nb::object RunIntoGiven(const BoundOperator& bound) {
    const bool several = PyTuple_Check(out_.ptr()) || PyList_Check(out_.ptr());
    const nb::tuple targets = several ? nb::tuple(out_) : nb::make_tuple(out_);
    std::vector<ArrayArgument> arrays(targets.size());
    std::vector<Tensor> strings(targets.size());
    std::vector<TensorView> views(targets.size());
    for (size_t output = 0; output < arrays.size(); ++output) {
      WithPlace(std::string("output ") + OutputRow(row_, output).name,
                [&] { arrays[output].ReadAsOutput(targets[output]); });
      const TensorView& view = views[output] = arrays[output].view();
      if (view.element_type == kString)
        views[output] = (strings[output] = Tensor(kString, Shape(view.dims, view.dims + view.rank))).view();
    }
    {
      const GilReleased released;
      bound.RunOnValues(inputs_, attributes_.Finish(), views);
    }
    for (size_t output = 0; output < arrays.size(); ++output) {
      if (strings[output].element_type() == kString) AssignStrings(targets[output], strings[output]);
    }
    return targets.size() == 1 && !row_.outputs[0].variadic ? nb::borrow(targets[0]) : nb::object(targets);
  }

  const OperatorRow& row_;
  AttributeBinder attributes_;
  std::vector<nb::handle> given_;
  nb::handle out_;
  std::vector<nb::object> modifiers_;
  size_t output_count_ = 0;
  ValueReader reader_;
  std::vector<Value> values_;
  std::vector<const Value*> inputs_;
};

}  // namespace

nb::object CallOnValues(OperatorFunction& function, PyObject* const* arguments, size_t positional,
                        PyObject* keywords) {
  return GeneralCall(function.row(), arguments, positional, keywords).Run(function.OnCpu()->bound);
}

}  // namespace opweave::python
