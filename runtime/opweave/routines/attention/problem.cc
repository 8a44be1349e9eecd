#include "opweave/routines/attention/problem.h"

#include <algorithm>
#include <cmath>

#include "opweave/routines/attention/shapes.h"

namespace opweave::routines {

using namespace runtime;

AttentionProblem::AttentionProblem(const Window& query, const Window& key, const Window& value,
                                   const Window& result, float given_scale, int32_t softmax_precision)
    : q(query),
      k(key),
      v(value),
      y(result),
      batch(q.shape()[0]),
      heads(q.shape()[1]),
      kv_heads(k.shape()[1]),
      queries(q.shape()[2]),
      keys(k.shape()[2]),
      head_size(q.shape()[3]),
      value_size(v.shape()[3]) {
  scale = std::isnan(given_scale) ? 1 / std::sqrt(static_cast<double>(std::max<int64_t>(head_size, 1)))
                                  : given_scale;
  const bool has_float64 = q.view().element_type == kFloat64 || v.view().element_type == kFloat64;
  softmax_type =
      softmax_precision != kUndefinedType ? softmax_precision : (has_float64 ? kFloat64 : kFloat32);
  in_float64 = has_float64 || softmax_type == kFloat64;
}

int64_t AttentionProblem::Work() const {
  constexpr double kProductsPerElement = 128;
  // With few queries, reading K and V is the cost.
  const double rows =
      static_cast<double>(batch) * static_cast<double>(std::max(heads * queries, 32 * kv_heads));
  return static_cast<int64_t>(std::min(
      rows * static_cast<double>(keys) * static_cast<double>(head_size + value_size) / kProductsPerElement,
      0x1p52));
}

Window AsHeads(const TensorView& tensor, const char* name, int64_t heads, const char* heads_name) {
  const Window flat(tensor);
  if (tensor.rank == 4) return flat;
  const HeadsShape dims = ShapeAsHeads(tensor.shape(), name, heads, heads_name);
  const int64_t strides[] = {flat.stride(0), flat.stride(2) * dims[3], flat.stride(1), flat.stride(2)};
  return Window({tensor.data, dims.data(), strides, 4, tensor.element_type, tensor.device});
}

StandardMask::Band StandardMask::BandOf(int64_t batch) const {
  return lengths == nullptr ? Band{past, limit}
                            : Band{lengths[batch] - queries, std::min(limit, lengths[batch])};
}

}  // namespace opweave::routines
