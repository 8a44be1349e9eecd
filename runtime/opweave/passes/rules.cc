#include "opweave/passes/rules.h"

#include <algorithm>
#include <numeric>

#include "opweave/base/convert.h"

namespace opweave::passes {

Shape FirstAxes(int64_t count) {
  Shape axes(count);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

std::string_view ChoiceOf(const Node& node, std::string_view attribute) {
  const int64_t choice = node.Attribute(attribute).integer;
  return std::ranges::find(node.spec()->row().attributes, attribute, &runtime::AttributeRow::name)
      ->choices[choice];
}

int64_t IntegerAttribute(const Node& node, std::string_view attribute) {
  const auto* number = node.FindAttribute<int64_t>(attribute);
  return number != nullptr ? *number : 0;
}

Tensor Scalar(int32_t element_type, double number) {
  Tensor tensor(element_type, {});
  runtime::VisitElementType(element_type, [&]<class T>(std::type_identity<T>) {
    if constexpr (std::floating_point<scalar::Computed<T>>)
      *tensor.view().as<T>() = scalar::Convert<T>(number);
  });
  return tensor;
}

std::optional<Shape> PermutationOf(const Node* node) {
  // A known result shows that the permutation is valid.
  if (node == nullptr || !node->Is("Transpose") || node->outputs[0] == nullptr ||
      !node->outputs[0]->facts.shape)
    return std::nullopt;
  const int64_t rank = node->outputs[0]->facts.rank();
  Shape reversed(rank);
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  Shape order = node->Integers(1).value_or(reversed);
  for (int64_t& axis : order) axis += axis < 0 ? rank : 0;
  return order;
}

}  // namespace opweave::passes
