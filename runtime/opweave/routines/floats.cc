#include "opweave/routines/floats.h"

#include "opweave/base/strided_copy.h"
#include "opweave/base/window.h"
#include "opweave/microkernels/interleave.h"

namespace opweave::routines {
namespace {

using namespace runtime;

/// The few planes of a picture are too narrow for the transposition of CopyView. False if it is no such
/// image.
bool InterleavePlanes(const TensorView& source, std::byte* target, InstructionSet instruction_set,
                      Team team) {
  const int64_t channels = source.rank < 3 ? 0 : source.shape().back();
  if (channels < 2 || channels > microkernels::kMaxInterleaved) return false;
  const int64_t pixels = source.size() / source.dims[0] / channels;
  Window planes(source);
  if (!planes.TryReshape(std::array{source.dims[0], pixels, channels}) || planes.stride(1) != 1) return false;
  const auto width = static_cast<int64_t>(ElementSize(source.element_type));
  const auto join = microkernels::InterleaveFor(width, channels, instruction_set).join;
  team.ForRanges(source.dims[0] * pixels, [&](int64_t begin, int64_t end) {
    while (begin < end) {
      const int64_t count = std::min(end - begin, pixels - begin % pixels);
      join(source.bytes() + (begin / pixels * planes.stride(0) + begin % pixels) * width,
           planes.stride(2) * width, target + begin * channels * width, channels, count);
      begin += count;
    }
  });
  return true;
}

}  // namespace

bool IsRowMajor(const TensorView& view) {
  int64_t stride = 1;
  for (size_t axis = view.rank; view.strides != nullptr && axis-- > 0; stride *= view.dims[axis]) {
    if (view.dims[axis] != 1 && view.strides[axis] != stride) return false;
  }
  return true;
}

void CopyFloats(const TensorView& source, const TensorView& target, InstructionSet instruction_set,
                Team team) {
  constexpr int64_t kElementsBetweenStops = 1 << 20;
  if (source.size() == 0) return;
  if (source.element_type == target.element_type) {
    if (!IsRowMajor(target) || !InterleavePlanes(source, target.bytes(), instruction_set, team))
      CopyView(source, target, team);
    return;
  }
  if (!IsRowMajor(source) || !IsRowMajor(target)) {
    Tensor dense;
    dense.Remake((IsRowMajor(source) ? target : source).element_type, source.shape());
    CopyFloats(source, dense.view(), instruction_set, team);
    CopyFloats(dense.view(), target, instruction_set, team);
    return dense.Release();
  }
  const RunConverter convert(source.element_type, target.element_type, instruction_set);
  team.ForRanges(source.size(), [&](int64_t begin, int64_t end) {
    for (; begin < end; begin += kElementsBetweenStops) {
      Interruption::Check();
      convert(source.data, begin, target.data, begin, std::min(end - begin, kElementsBetweenStops));
    }
  });
}

}  // namespace opweave::routines
