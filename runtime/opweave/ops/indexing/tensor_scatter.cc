#include "opweave/ops/indexing/tensor_scatter.h"

#include "opweave/base/strided_copy.h"

namespace opweave::ops {

void TensorScatterOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  const Dims cache = inputs[kPastCache].shape();
  const Dims update = inputs[kUpdate].shape();
  const size_t axis = NormalAxis(attributes.axis, cache.size());
  if (axis == 0) Fail("axis cannot be that of the batch");
  FixedShape expected;
  expected.Append(cache);
  expected.dims[axis] = kUnknown;
  if (!MayEqual(update, expected.view()) || (IsKnown(cache[axis]) && update[axis] > cache[axis]))
    Fail("update ", DimsText(update), " does not fit past_cache ", DimsText(cache), " along axis ",
         attributes.axis);
  if (inputs.Has(kWriteIndices) && !MayEqual(inputs[kWriteIndices].shape(), cache.first(1)))
    Fail("write_indices must have shape ", DimsText(cache.first(1)), ", but has ",
         DimsText(inputs[kWriteIndices].shape()));
  outputs.Set(kPresentCache, inputs[kPastCache].element_type, cache);
}

void TensorScatterOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                          Outputs& outputs) {
  const TensorView& update = inputs[kUpdate];
  const size_t axis = NormalAxis(attributes.axis, update.rank);
  const int64_t capacity = inputs[kPastCache].dims[axis];
  const int64_t length = update.dims[axis];
  const std::span starts(inputs[kWriteIndices].as<int64_t>(), inputs.Has(kWriteIndices) ? update.dims[0] : 0);
  for (const int64_t start : starts) {
    if (attributes.mode == Attributes::Mode::kLinear && (start < 0 || start > capacity - length))
      Fail(start < 0 ? "" : "the cache is full: ", "write_indices has ", start, ", for ", length,
           " entries in ", capacity, " places");
  }
  const TensorView cache = outputs.MakeFrom(kPresentCache, kPastCache);
  for (int64_t entry = 0; entry < update.dims[0] && update.size() > 0; ++entry) {
    const int64_t start = starts.empty() ? 0 : (starts[entry] % capacity + capacity) % capacity;
    const int64_t before_end = std::min(length, capacity - start);
    const auto copy = [&](int64_t from, int64_t to, int64_t count) {
      const Window part = Window(update).Narrow(axis, from, count).Select(0, entry);
      CopyView(part.view(), Window(cache).Narrow(axis, to, count).Select(0, entry).view(),
               context.TeamFor(part.view()));
    };
    copy(0, start, before_end);
    copy(before_end, 0, length - before_end);
  }
}

}  // namespace opweave::ops
