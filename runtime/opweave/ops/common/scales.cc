#include "opweave/ops/common/scales.h"

namespace opweave::ops {

routines::LinearScales ScalesAlong(const Inputs& inputs, int64_t axis, int64_t block) {
  const Dims shape = inputs[0].shape();
  const Dims given = inputs[1].shape();
  const auto is_single = [](Dims dims) { return dims.size() < 2 && MayEqual(CountOf(dims), 1); };
  if (inputs.Has(2) && !MayEqual(inputs[2].shape(), given) &&
      !(is_single(given) && is_single(inputs[2].shape())))
    Fail(inputs.NameOf(2), " has shape ", DimsText(inputs[2].shape()), ", but ", inputs.NameOf(1), " has ",
         DimsText(given));
  if (block < 0) Fail("block_size must not be negative, but is ", block);
  if (is_single(given) && (block == 0 || given.empty() || shape.size() > 1)) return {inputs[1], inputs[2]};
  const size_t along = NormalAxis(axis, shape.size());
  FixedShape expected;
  expected.Append(block > 0 ? shape : shape.subspan(along, 1));
  if (block > 0)
    expected.dims[along] =
        IsKnown(shape[along]) ? shape[along] / block + (shape[along] % block != 0 ? 1 : 0) : kUnknown;
  if (!MayEqual(given, expected.view()))
    Fail(inputs.NameOf(1), " has shape ", DimsText(given), ", but axis ", axis, " of ", DimsText(shape),
         " with block_size ", block, " needs ", DimsText(expected.view()));
  return {inputs[1], inputs[2], along, std::min(block, std::max<int64_t>(shape[along], 1))};
}

void RequireScalars(const Inputs& inputs, std::initializer_list<size_t> positions) {
  for (const size_t input : positions) {
    if (inputs.Has(input)) RequireOneElement(inputs, input);
  }
}

void RequireLists(const Inputs& inputs, std::initializer_list<size_t> positions, int64_t channels) {
  for (const size_t input : positions) {
    const Dims shape = inputs[input].shape();
    const int64_t count = CountOf(shape);
    if (inputs.Has(input) && !MayEqual(count, 1) &&
        !(MayEqual(count, channels) && MayEqual(shape.back(), channels)))
      Fail(inputs.NameOf(input), " must have one value or a list of ", channels, ", but has shape ",
           DimsText(shape));
  }
}

void RequireZeroOf(const Inputs& inputs, size_t tensor, size_t zero) {
  if (inputs.Has(zero) && inputs[zero].element_type != inputs[tensor].element_type)
    Fail(inputs.NameOf(zero), " is ", ElementTypeName(inputs[zero].element_type), ", but ",
         inputs.NameOf(tensor), " is ", ElementTypeName(inputs[tensor].element_type));
}

}  // namespace opweave::ops
