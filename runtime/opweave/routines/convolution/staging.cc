#include "opweave/routines/convolution/staging.h"

#include "opweave/base/strided_copy.h"
#include "opweave/microkernels/conversion.h"
#include "opweave/microkernels/interleave.h"

namespace opweave::routines {
namespace {

using namespace runtime;

bool IsRowMajor(const TensorView& view) {
  int64_t stride = 1;
  for (size_t axis = view.rank; view.strides != nullptr && axis-- > 0; stride *= view.dims[axis]) {
    if (view.dims[axis] != 1 && view.strides[axis] != stride) return false;
  }
  return true;
}

/// Between dense tensors.
void ConvertAll(const TensorView& source, const TensorView& target, InstructionSet instruction_set, Team team) {
  const auto convert = microkernels::ConversionFor(source.element_type, target.element_type, instruction_set);
  const auto from = static_cast<int64_t>(ElementSize(source.element_type));
  const auto to = static_cast<int64_t>(ElementSize(target.element_type));
  team.ForRanges(source.size(), [&](int64_t begin, int64_t end) {
    convert(source.bytes() + begin * from, from, target.bytes() + begin * to, to, end - begin);
  });
}

/// The few planes of a picture are too narrow for the transposition of CopyView. False if it is no such image.
bool InterleavePlanes(const TensorView& source, std::byte* target, InstructionSet instruction_set, Team team) {
  const int64_t channels = source.dims[source.rank - 1];
  if (source.rank < 3 || channels < 2 || channels > microkernels::kMaxInterleaved) return false;
  const int64_t pixels = source.size() / source.dims[0] / channels;
  Window planes(source);
  if (!planes.TryReshape(std::array{source.dims[0], pixels, channels}) || planes.stride(1) != 1) return false;
  const auto width = static_cast<int64_t>(ElementSize(source.element_type));
  const auto join = microkernels::InterleaveFor(width, channels, instruction_set).join;
  team.ForRanges(source.dims[0] * pixels, [&](int64_t begin, int64_t end) {
    while (begin < end) {
      const int64_t count = std::min(end - begin, pixels - begin % pixels);
      join(source.bytes() + (begin / pixels * planes.stride(0) + begin % pixels) * width, planes.stride(2) * width,
           target + begin * channels * width, channels, count);
      begin += count;
    }
  });
  return true;
}

Tensor PooledTensor(int32_t element_type, Dims shape) {
  Tensor tensor;
  tensor.Remake(element_type, shape);
  return tensor;
}

}  // namespace

Window WithChannelsLast(const TensorView& image, bool is_so_already) {
  Window window(image);
  for (size_t axis = 1; !is_so_already && axis + 1 < image.rank; ++axis) window.Swap(axis, axis + 1);
  return window;
}

Staged::Staged(const TensorView& output) : data_(output.bytes()) {
  if (output.element_type == kUndefinedType || output.size() == 0) return;
  if (output.element_type == ComputedType(output.element_type) && IsRowMajor(output)) return;
  copy_ = PooledTensor(ComputedType(output.element_type), output.shape());
  data_ = copy_.view().bytes();
}

Staged::Staged(const TensorView& input, InstructionSet instruction_set, Team team) : Staged(input) {
  if (!is_copy()) return;
  if (IsRowMajor(input)) {
    ConvertAll(input, copy_.view(), instruction_set, team);
    return;
  }
  const bool widens = input.element_type != copy_.element_type();
  Tensor narrow = widens ? PooledTensor(input.element_type, input.shape()) : Tensor();
  const TensorView dense = widens ? narrow.view() : copy_.view();
  if (!InterleavePlanes(input, dense.bytes(), instruction_set, team)) CopyView(input, dense, team);
  if (widens) ConvertAll(dense, copy_.view(), instruction_set, team);
  narrow.Release();
}

void Staged::CopyTo(const TensorView& output, InstructionSet instruction_set, Team team) const {
  if (!is_copy()) return;
  if (output.element_type == copy_.element_type()) return CopyView(copy_.view(), output, team);
  if (IsRowMajor(output)) return ConvertAll(copy_.view(), output, instruction_set, team);
  Tensor narrow = PooledTensor(output.element_type, output.shape());
  ConvertAll(copy_.view(), narrow.view(), instruction_set, team);
  CopyView(narrow.view(), output, team);
  narrow.Release();
}

}  // namespace opweave::routines
