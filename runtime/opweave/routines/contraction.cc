#include "opweave/routines/contraction.h"

#include <array>

#include "opweave/base/convert.h"
#include "opweave/base/strided_copy.h"
#include "opweave/routines/gemm_driver.h"
#include "opweave/routines/staging.h"

namespace opweave::routines {
namespace {

using namespace runtime;

using LabelLengths = std::array<int64_t, 128>;

bool HasLabel(const Labels& labels, char label) { return labels.find(label) != Labels::npos; }

template <class Condition>
Labels LabelsWhere(Labels labels, const Condition& keeps) {
  std::erase_if(labels, std::not_fn(keeps));
  return labels;
}

/// A tensor with each label once, and with no axis of length 1.
struct Factor {
  /// A repeated label takes the diagonal.
  Factor(Tensor tensor, const Labels& all) : owner(std::move(tensor)) {
    const Window window(owner.view());
    for (size_t axis = 0; axis < all.size(); ++axis) {
      if (window.shape()[axis] == 1) continue;
      if (!HasLabel(labels, all[axis])) labels += all[axis];
      strides[all[axis]] += window.stride(axis);
    }
    std::ranges::stable_sort(labels, std::greater(), [this](char label) { return strides[label]; });
  }

  Tensor owner;
  Labels labels;              ///< In the order of memory.
  LabelLengths strides = {};  ///< 0 for a label that it lacks.
};

class Contraction {
 public:
  Contraction(const ops::Context& context, const LabelLengths& lengths, const Factor& result)
      : context_(context), lengths_(lengths), result_(result) {}

  void Run(std::vector<Factor> factors) const {
    for (size_t index = 0; index < factors.size(); ++index) {
      const Labels kept = KeptOf(factors, index, index);
      if (kept.size() < factors[index].labels.size())
        factors[index] = Multiply(Ones(), factors[index], kept, factors.size() == 1);
    }
    while (factors.size() > 1) {
      const auto [first, second] = CheapestPair(factors);
      factors[first] =
          Multiply(factors[first], factors[second], KeptOf(factors, first, second), factors.size() == 2);
      factors.erase(factors.begin() + static_cast<ptrdiff_t>(second));
    }
    if (factors[0].owner.data() != result_.owner.data())
      CopyView(Along(factors[0], result_.labels).view(), Along(result_, result_.labels).view(),
               context_.TeamFor(result_.owner.view()));
  }

 private:
  Shape ShapeOf(const Labels& labels) const {
    Shape shape;
    for (const char label : labels) shape.push_back(lengths_[label]);
    return shape;
  }

  int64_t SizeOf(const Labels& labels) const { return ElementCount(ShapeOf(labels)); }

  /// With these axes, in this order.
  Tensor Along(const Factor& factor, const Labels& labels) const {
    Shape strides;
    for (const char label : labels) strides.push_back(factor.strides[label]);
    return Tensor::Borrow(factor.owner.element_type(), ShapeOf(labels), factor.owner.data(), strides);
  }

  /// As [batch, rows, columns]. It is a copy if no strides can express that.
  Tensor AsMatrices(const Factor& factor, const Labels& batch, const Labels& rows,
                    const Labels& columns) const {
    const Tensor ordered = Along(factor, batch + rows + columns);
    const Shape shape = {SizeOf(batch), SizeOf(rows), SizeOf(columns)};
    Window window(ordered.view());
    if (window.TryReshape(shape))
      return Tensor::Borrow(ordered.element_type(), shape, ordered.data(),
                            {window.stride(0), window.stride(1), window.stride(2)});
    const Tensor copy = context_.NewTensor(ordered.element_type(), ordered.shape());
    CopyView(ordered.view(), copy.view(), context_.TeamFor(copy.view()));
    return copy.Reshaped(shape);
  }

  Factor Ones() const {
    const Tensor one(result_.owner.element_type(), {});
    VisitElementType(one.element_type(), [&]<class T>(std::type_identity<T>) {
      if constexpr (std::is_arithmetic_v<T>) *one.view().as<T>() = 1;
    });
    return {one, ""};
  }

  /// The labels of two factors that the others or the result have too.
  Labels KeptOf(const std::vector<Factor>& factors, size_t first, size_t second) const {
    const Labels& own = factors[first].labels;
    return LabelsWhere(
        own + LabelsWhere(factors[second].labels, [&](char label) { return !HasLabel(own, label); }),
        [&](char label) {
          for (size_t other = 0; other < factors.size(); ++other) {
            if (other != first && other != second && HasLabel(factors[other].labels, label)) return true;
          }
          return HasLabel(result_.labels, label);
        });
  }

  /// Among the first few, the pair with the smallest product.
  std::pair<size_t, size_t> CheapestPair(const std::vector<Factor>& factors) const {
    constexpr size_t kCandidates = 8;
    std::pair<size_t, size_t> best;
    double least = std::numeric_limits<double>::infinity();
    for (size_t second = 1; second < std::min(factors.size(), kCandidates); ++second) {
      for (size_t first = 0; first < second; ++first) {
        double size = 1;
        for (const char label : KeptOf(factors, first, second)) size *= static_cast<double>(lengths_[label]);
        if (second > 1 && size >= least) continue;
        least = size;
        best = {first, second};
      }
    }
    return best;
  }

  /// The last product goes straight to the result if its axes come in that order.
  Factor Multiply(const Factor& a, const Factor& b, const Labels& kept, bool is_last) const {
    const auto own = [&](const Factor& factor, const Factor& other) {
      return LabelsWhere(factor.labels,
                         [&](char label) { return HasLabel(kept, label) && !HasLabel(other.labels, label); });
    };
    const Labels batch =
        LabelsWhere(a.labels, [&](char label) { return HasLabel(kept, label) && HasLabel(b.labels, label); });
    const Labels depth = LabelsWhere(b.labels, [&](char label) { return !HasLabel(kept, label); });
    Labels rows = own(a, b);
    Labels columns = own(b, a);
    const bool swaps =
        is_last && batch + rows + columns != result_.labels && batch + columns + rows == result_.labels;
    if (swaps) std::swap(rows, columns);
    const Labels labels = batch + rows + columns;
    Tensor product = is_last && labels == result_.labels
                         ? result_.owner
                         : context_.NewTensor(a.owner.element_type(), ShapeOf(labels));
    const Tensor left = AsMatrices(swaps ? b : a, batch, rows, depth);
    const Tensor right = AsMatrices(swaps ? a : b, batch, depth, columns);
    const Tensor matrices = product.Reshaped({SizeOf(batch), SizeOf(rows), SizeOf(columns)});
    RunGemm(context_, MatrixProduct(left.view(), right.view(), matrices.view()), nullptr);
    return {product.Reshaped(ShapeOf(labels)), labels};
  }

  const ops::Context& context_;
  const LabelLengths& lengths_;
  const Factor& result_;
};

Tensor Borrowed(const TensorView& view, int32_t element_type, void* data, bool is_dense) {
  return Tensor::Borrow(
      element_type, {view.dims, view.dims + view.rank}, data,
      is_dense || view.strides == nullptr ? Shape() : Shape(view.strides, view.strides + view.rank));
}

}  // namespace

void Contract(const ops::Context& context, std::span<const TensorView> operands,
              std::span<const Labels> labels, const TensorView& result, const Labels& result_labels) {
  if (result.size() == 0) return;
  if (std::ranges::any_of(operands, [](const TensorView& operand) { return operand.size() == 0; }))
    return Clear(result);
  const int32_t type = ComputedType(result.element_type);
  LabelLengths lengths = {};
  std::vector<Factor> factors;
  for (size_t index = 0; index < operands.size(); ++index) {
    const TensorView& operand = operands[index];
    for (size_t axis = 0; axis < operand.rank; ++axis)
      lengths[labels[index][axis]] = std::max(lengths[labels[index][axis]], operand.dims[axis]);
    const bool widens = type != operand.element_type;
    const Tensor tensor =
        widens ? context.NewTensor(type, operand.shape()) : Borrowed(operand, type, operand.data, false);
    if (widens) CopyFloats(operand, tensor.view(), context.instruction_set(), context.TeamFor(operand));
    factors.emplace_back(tensor, labels[index]);
  }
  const Staged staged(result);
  Contraction(context, lengths, {Borrowed(result, type, staged.data(), true), result_labels})
      .Run(std::move(factors));
  staged.CopyTo(result, context.instruction_set(), context.TeamFor(result));
}

}  // namespace opweave::routines
