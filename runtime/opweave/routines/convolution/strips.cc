#include "opweave/routines/convolution/strips.h"

#include "opweave/base/interruption.h"

namespace opweave::routines {

void MultiplyStrips(const Filters& filters, Interval strips, microkernels::ConvolutionStrip product,
                    const microkernels::Matrix& y, Interval weight_rows, int64_t b_offset) {
  const microkernels::StoreOptions store = product.store;
  const int64_t a_offset = product.a_offset;
  const auto* a = static_cast<const std::byte*>(product.a);
  const int64_t* b_rows = product.b_offsets;
  int64_t b_offsets[kMostSegments];
  product.b_offsets = b_offsets;
  FilterStrip strip = filters.Strip(strips.begin);
  const int64_t left = strip.left;
  for (int64_t index = strips.begin; index < strips.end; ++index) {
    runtime::Interruption::Check();
    const bool is_last = index + 1 == strips.end;
    const bool goes_deeper = is_last && weight_rows.end < filters.taps() * filters.group_inputs();
    const FilterStrip next =
        filters.Strip(goes_deeper ? strips.begin : (index + 1 < filters.strips() ? index + 1 : 0));
    product.a_offset = a_offset + strip.first_input;
    if (a != nullptr) product.a = a + strip.first_input * y.width;
    product.b = strip.weights.From(b_offset).data;
    for (int64_t segment = 0; b_rows != nullptr && segment < product.segments; ++segment)
      b_offsets[segment] = b_rows[segment] * strip.weights.row_stride;
    product.c = y.From(0, strip.left - left).data;
    product.columns = strip.columns;
    product.bias = strip.bias;
    product.store = store.From((strip.left - left) * y.width);
    product.next = next.weights.From(goes_deeper ? weight_rows.end : (is_last ? 0 : weight_rows.begin)).data;
    product.next_bytes = weight_rows.size() * next.weights.row_stride * y.width;
    filters.kernel().multiply(product);
    strip = next;
  }
}

}  // namespace opweave::routines
