#include "support/row_trial.h"

#include <cmath>
#include <cstring>
#include <map>
#include <numeric>

#include "opweave/base/convert.h"
#include "opweave/base/error.h"
#include "opweave/call/sample_call.h"
#include "opweave/rowwise/plan.h"

namespace opweave::testing {
namespace {

using namespace runtime;
using rowwise::Buffer;
using rowwise::Fold;

template <class Action>
void VisitNumberType(int32_t type, const Action& action) {
  VisitElementType(type, [&]<class T>(std::type_identity<T>) {
    if constexpr (std::is_arithmetic_v<T> && !std::is_same_v<T, bool>) action(T{});
  });
}

/// Sums and products of floats are all but exact, and those of integers wrap.
template <class T>
T FoldTerms(Fold fold, const std::vector<uint64_t>& terms) {
  using Wide = std::conditional_t<std::integral<T>, uint64_t, long double>;
  Wide total = fold == Fold::kProd ? 1 : 0;
  T extreme = scalar::Cast<T>(fold != Fold::kMin ? -HUGE_VAL : HUGE_VAL);
  int64_t place = 0;
  for (const uint64_t bits : terms) {
    T term;
    std::memcpy(&term, &bits, sizeof(term));
    if (fold == Fold::kPlace) term = static_cast<T>(rowwise::KeyOfVote(static_cast<int32_t>(term), place++));
    total = fold == Fold::kProd ? total * term : total + term;
    if (std::isnan(term) || (fold != Fold::kMin ? term > extreme : term < extreme)) extreme = term;
  }
  return fold == Fold::kSum || fold == Fold::kProd ? static_cast<T>(total) : extreme;
}

void RunReferenceStep(rowwise::Sweep sweep, const rowwise::Step& step, EvaluateElement evaluate,
                      const AttributeValue* attributes, const std::vector<Tensor>& buffers) {
  // Over whole tensors, summing back is a fold like any other.
  static constexpr Fold kOneSum[] = {Fold::kSum};
  if (sweep.sums_back) sweep.folds = kOneSum;
  std::vector<rowwise::Walk> walks;
  for (const rowwise::Operand& operand : step.operands) {
    const TensorView view = buffers[operand.buffer].view();
    Shape strides(view.rank);
    ByteStrides(view, strides.data());
    walks.emplace_back(operand, strides);
  }
  int64_t count = 1;
  for (const rowwise::Step::Axis& axis : step.axes) count *= axis.length;
  std::vector<std::map<void*, std::vector<uint64_t>>> terms(sweep.folds.size());
  std::vector<void*> elements(walks.size());
  for (int64_t index = 0; index < count; ++index) {
    for (size_t operand = 0; operand < walks.size(); ++operand) {
      std::byte* at = buffers[step.operands[operand].buffer].view().bytes() + walks[operand].offset;
      int64_t rest = index;
      for (size_t axis = step.axes.size(); axis-- > 0; rest /= step.axes[axis].length)
        at += rest % step.axes[axis].length * walks[operand].strides[axis];
      elements[operand] = at;
      if (operand >= sweep.first_fold())
        elements[operand] = &terms[operand - sweep.first_fold()][at].emplace_back();
    }
    evaluate(attributes, elements.data());
  }
  for (size_t fold = 0; fold < terms.size(); ++fold) {
    VisitNumberType(buffers[step.operands[sweep.first_fold() + fold].buffer].element_type(), [&]<class T>(T) {
      for (const auto& [total, own] : terms[fold])
        *static_cast<T*>(total) = FoldTerms<T>(sweep.folds[fold], own);
    });
  }
}

/// Only floats are ever converted.
Tensor InType(const Tensor& tensor, int32_t type) {
  if (tensor.element_type() == type) return tensor;
  std::vector<double> values(tensor.size());
  for (int64_t index = 0; index < tensor.size(); ++index) values[index] = RealAt(tensor, index);
  return Reals(type, tensor.shape(), values);
}

std::vector<Tensor> ReferenceOutputs(const OperatorRow& row, const Reference& reference,
                                     const std::vector<Tensor>& inputs, const AttributeValue* attributes) {
  const std::vector<TensorView> views = ViewsOf(inputs);
  const rowwise::Plan plan(ops::Inputs(row, views), attributes, ~0U);
  std::vector<Tensor> buffers;
  for (const Buffer& buffer : plan.buffers) {
    const bool is_input = buffer.kind == Buffer::Kind::kInput;
    const bool is_rounded = buffer.kind != Buffer::Kind::kScalar && IsFloatType(buffer.loop_type) &&
                            ElementSize(buffer.loop_type) == 2;
    const TensorView view =
        buffers
            .emplace_back(is_input ? InType(inputs[buffer.index], buffer.loop_type)
                                   : Tensor(is_rounded ? kFloat32 : buffer.loop_type, buffer.shape))
            .view();
    if (buffer.kind == Buffer::Kind::kScalar) std::memcpy(view.data, &buffer.bits, ElementSize(buffer.type));
    if (buffer.kind == Buffer::Kind::kPositions)
      VisitNumberType(buffer.type,
                      [&]<class T>(T zero) { std::iota(view.as<T>(), view.as<T>() + view.size(), zero); });
  }
  for (const rowwise::Group& group : plan.groups) {
    for (const rowwise::Step& step : group.steps)
      RunReferenceStep(plan.program->sweeps[step.sweep], step, reference.sweeps[step.sweep], attributes,
                       buffers);
  }
  buffers.resize(row.outputs.size());
  for (size_t output = 0; output < buffers.size(); ++output)
    buffers[output] = InType(buffers[output], plan.buffers[output].type);
  return buffers;
}

}  // namespace

void CheckRowFormula(const OperatorRow& row, size_t variant, const Reference& reference,
                     const std::vector<NamedRunner>& runners, std::initializer_list<int64_t> sizes) {
  for (const int64_t elements : sizes) {
    const SampleShapes sample(row, row.variants[variant], elements);
    const std::vector<Tensor> inputs = sample.MakeInputs();
    const std::vector<Tensor> expected = ReferenceOutputs(row, reference, inputs, sample.attributes.data());
    for (const auto& [name, run] : runners) {
      std::vector<Tensor> actual;
      actual.reserve(expected.size());
      for (const Tensor& output : expected)
        actual.push_back(TightTensor(output.element_type(), output.shape()));
      run(inputs, sample.attributes.data(), actual);
      for (size_t output = 0; output < actual.size(); ++output) {
        WithPlace(Concat(name, ", ", elements, " elements, output ", row.outputs[output].name),
                  [&] { RequireEqualButForRounding(actual[output], expected[output]); });
      }
    }
  }
}

}  // namespace opweave::testing
