#include "opweave/op/outputs.h"

namespace opweave::ops {

void OutputFacts::Set(size_t output, int32_t element_type, Dims shape) {
  if (output >= entries_.size()) return;
  Entry& entry = entries_[output];
  entry.element_type = element_type;
  entry.has_shape = true;
  entry.shape.rank = shape.size();
  std::ranges::copy(shape, entry.shape.dims);
}

void OutputFacts::SetRank(size_t output, int32_t element_type, int64_t rank) {
  if (output >= entries_.size()) return;
  Entry& entry = entries_[output];
  entry.element_type = element_type;
  entry.has_shape = IsKnown(rank);
  for (entry.shape.rank = 0; static_cast<int64_t>(entry.shape.rank) < rank;) entry.shape.Append(kUnknown);
}

void Outputs::ShareWindow(size_t output, size_t input, const Window& window) {
  if (!TryShareWindow(output, input, window)) call_.ShareOrCopy(output, input, window.view());
}

bool Outputs::TryShareWindow(size_t output, size_t input, const Window& window) {
  const TensorView source = window.view();
  const TensorView& whole = call_.input(input);
  if (whole.strides == nullptr && CheckedElementCount(source.shape()) == whole.size() &&
      IsDense(source.shape(), source.strides)) {
    call_.Share(output, input, source.shape());
    return true;
  }
  return call_.TryShare(output, input, source);
}

}  // namespace opweave::ops
