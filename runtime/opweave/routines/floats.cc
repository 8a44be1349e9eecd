#include "opweave/routines/floats.h"

#include "opweave/routines/transposition.h"

namespace opweave::routines {

using namespace runtime;

void CopyFloats(const TensorView& source, const TensorView& target, InstructionSet instruction_set,
                Team team) {
  constexpr int64_t kElementsBetweenStops = 1 << 20;
  if (source.size() == 0) return;
  if (source.element_type == target.element_type)
    return CopyTransposing(source, target, instruction_set, team);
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
