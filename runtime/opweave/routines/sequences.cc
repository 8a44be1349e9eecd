// Routines on sequences and optionals.
#include <utility>
#include <vector>

#include "opweave/base/error.h"
#include "opweave/base/memory_budget.h"
#include "opweave/routines/arguments.h"
#include "opweave/routines/routines.h"

namespace opweave::routines {
namespace {

/// A position counts from the end if it is negative. `past_end` also allows the one after the last.
size_t PositionIn(const Sequence& sequence, int64_t position, bool past_end = false) {
  const auto size = static_cast<int64_t>(sequence.size());
  if (position < -size || position >= size + (past_end ? 1 : 0))
    Fail("position ", position, " is out of range for a sequence of ", size, " tensors");
  return position < 0 ? position + size : position;
}

}  // namespace

void SequenceOfInputs(RoutineCall& call) {
  std::vector<Tensor> tensors;
  for (size_t input = 0; input < call.inputs().size(); ++input) {
    if (call.Has(input)) tensors.push_back(call.ValueOf(input).tensor());
  }
  call.Return(0, Sequence(std::move(tensors)));
}

void EmptySequence(RoutineCall& call) {
  call.Return(0, Sequence({}, static_cast<int32_t>(call.Integers<1>()[0])));
}

void SequenceAt(RoutineCall& call) {
  const Sequence sequence = call.ValueOf(0).sequence();
  call.Return(0, sequence[PositionIn(sequence, ReadInteger(call, 1))]);
}

void SequenceInsert(RoutineCall& call) {
  const Sequence sequence = call.ValueOf(0).sequence();
  const size_t position = call.Has(2) ? PositionIn(sequence, ReadInteger(call, 2), true) : sequence.size();
  const Tensor tensor = call.ValueOf(1).tensor();
  if (position == sequence.size()) return call.Return(0, sequence.Appended(tensor));
  std::vector<Tensor> tensors = sequence.tensors();
  tensors.insert(tensors.begin() + static_cast<ptrdiff_t>(position), tensor);
  call.Return(0, Sequence(std::move(tensors), sequence.element_type()));
}

void SequenceErase(RoutineCall& call) {
  const Sequence sequence = call.ValueOf(0).sequence();
  const size_t position = PositionIn(sequence, call.Has(1) ? ReadInteger(call, 1) : -1);
  if (position + 1 == sequence.size()) return call.Return(0, sequence.WithoutLast());
  std::vector<Tensor> tensors = sequence.tensors();
  tensors.erase(tensors.begin() + static_cast<ptrdiff_t>(position));
  call.Return(0, Sequence(std::move(tensors), sequence.element_type()));
}

void SequenceLength(RoutineCall& call) {
  const auto length = static_cast<int64_t>(call.ValueOf(0).sequence().size());
  *call.Output(0, kInt64, {}).as<int64_t>() = length;
}

void SplitToSequence(RoutineCall& call) {
  const auto [signed_axis, keep_dims] = call.Integers<2>();
  const TensorView& data = call.input(0);
  const size_t axis = NormalAxis(signed_axis, data.rank);
  const int64_t total = data.dims[axis];
  const IntegerList lengths(call, 1);
  const bool is_list = call.input(1).rank == 1;
  if (is_list) CheckSplit(lengths, total);
  const int64_t usual = call.Has(1) && !is_list ? lengths[0] : 1;
  if (usual < 1) Fail("split must be positive, not ", usual);
  // Empty parts take room too, so their number is checked before any is made.
  MemoryBudget::Charge().Add(is_list ? 0 : total / usual * 2 * sizeof(Tensor));
  std::vector<Tensor> parts;
  for (int64_t start = 0; is_list ? parts.size() < lengths.size() : start < total;) {
    const int64_t length = is_list ? lengths[parts.size()] : std::min(usual, total - start);
    Window part(data);
    call.Has(1) || keep_dims != 0 ? part.Narrow(axis, start, length) : part.Select(axis, start);
    parts.push_back(Tensor::CopyOf(part.view()));
    start += length;
  }
  call.Return(0, Sequence(std::move(parts), data.element_type));
}

void ConcatenateSequence(RoutineCall& call) {
  const auto [signed_axis, new_axis] = call.Integers<2>();
  const Sequence sequence = call.ValueOf(0).sequence();
  if (sequence.size() == 0) Fail("the sequence is empty");
  std::vector<TensorView> parts(sequence.size());
  for (size_t index = 0; index < parts.size(); ++index) parts[index] = HostView(sequence[index]);
  const bool stack = new_axis != 0;
  const size_t axis = NormalAxis(signed_axis, parts[0].rank + (stack ? 1 : 0));
  const TensorView target = call.Output(0, sequence.element_type(), JoinedShape(parts, axis, stack).view());
  JoinInto(parts, axis, stack, target, call.TeamFor(target));
}

void ContentOf(RoutineCall& call) {
  Value content = call.ValueOf(0);
  if (content.is_nothing()) Fail("the optional is empty");
  call.Return(0, std::move(content));
}

void HasContent(RoutineCall& call) { *call.Output(0, kBool, {}).as<bool>() = !call.ValueOf(0).is_nothing(); }

}  // namespace opweave::routines
