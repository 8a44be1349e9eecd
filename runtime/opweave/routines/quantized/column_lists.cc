#include "opweave/routines/quantized/column_lists.h"

#include <algorithm>

#include "opweave/routines/floats.h"

namespace opweave::routines {

using namespace runtime;

ColumnLists::ColumnLists(const IntegerScales& given, int64_t columns, const microkernels::Matrix& y,
                         InstructionSet instruction_set)
    : columns_(columns),
      offsets_(columns + kSpareElements),
      floats_(2 * (columns + kSpareElements)),
      rescaling_{y, offsets_.data(), floats_.data(), floats_.data() + columns + kSpareElements,
                 static_cast<float>(given.output_zero)} {
  // Converts a list, or gives it one element. Returns how many it has.
  const auto read = [&]<class T>(const TensorView& list, T* to, T if_absent) -> int64_t {
    to[0] = if_absent;
    if (list.element_type == kUndefinedType) return 1;
    RunConverter(list.element_type, kElementTypeOf<T>, instruction_set)(list.data, 0, to, 0, list.size());
    return std::max<int64_t>(list.size(), 1);
  };
  // A spare column may add up the rows of the input, and its offset must then be 0.
  const auto repeat_first = [&]<class T>(T* list, int64_t count) {
    std::fill(list + count, list + columns, T{list[0]});
    std::fill_n(list + columns, kSpareElements, T{0});
  };
  float* const scales = floats_.data();
  float* const bias = scales + columns + kSpareElements;
  const bool is_bias_whole = given.bias.element_type == kInt32;
  repeat_first(offsets_.data(), read(is_bias_whole ? given.bias : TensorView(), offsets_.data(), 0));
  // The lists that the results do not use stay unset.
  if (y.type == kInt32) return;
  const int64_t scale_count = read(given.of_weights, scales, 1.0F);
  std::transform(
      scales, scales + scale_count, scales,
      [input = given.of_input, output = given.of_output](float scale) { return input * scale / output; });
  repeat_first(scales, scale_count);
  if (y.type == kFloat32) repeat_first(bias, read(is_bias_whole ? TensorView() : given.bias, bias, -0.0F));
}

}  // namespace opweave::routines
