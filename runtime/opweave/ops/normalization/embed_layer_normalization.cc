#include "opweave/ops/normalization/embed_layer_normalization.h"

#include <cmath>
#include <numeric>

#include "opweave/ops/common/shapes.h"
#include "opweave/routines/floats.h"

namespace opweave::ops {

void EmbedLayerNormalizationOp::Infer(const Attributes& /*attributes*/, const Inputs& inputs,
                                      OutputFacts& outputs) {
  ExpectShape(inputs, kInputIds, "batch, length", {kUnknown, kUnknown});
  ExpectShape(inputs, kGamma, "size", {kUnknown});
  const int64_t batch = inputs[kInputIds].dims[0];
  const int64_t length = inputs[kInputIds].dims[1];
  const int64_t size = inputs[kGamma].dims[0];
  if (inputs.Has(kSegmentIds) != inputs.Has(kSegmentEmbedding))
    Fail("segment_ids and segment_embedding must be given together");
  ExpectShape(inputs, kBeta, "size", {size});
  for (const size_t table : {kWordEmbedding, kPositionEmbedding, kSegmentEmbedding})
    ExpectShape(inputs, table, "entries, size", {kUnknown, size});
  for (const size_t ids : {kSegmentIds, kMask}) ExpectShape(inputs, ids, "batch, length", {batch, length});
  ExpectShape(
      inputs, kPositionIds, "batch or 1, length",
      {inputs[kPositionIds].rank > 0 && MayEqual(inputs[kPositionIds].dims[0], 1) ? 1 : batch, length});
  outputs.Set(kOutput, inputs[kGamma].element_type, std::array{batch, length, size});
  outputs.Set(kMaskIndex, kInt32, {&batch, 1});
  outputs.Set(kEmbeddingSum, inputs[kGamma].element_type, std::array{batch, length, size});
}

void EmbedLayerNormalizationOp::Run(const Context& context, const Attributes& attributes,
                                    const Inputs& inputs, Outputs& outputs) {
  const int64_t length = inputs[kInputIds].dims[1];
  const int64_t tokens = inputs[kInputIds].size();
  const int64_t size = inputs[kGamma].size();
  const auto for_each_entry = [&](int64_t token, const auto& visit) {
    for (const auto& [ids, table] : {std::pair(kInputIds, kWordEmbedding),
                                     {kPositionIds, kPositionEmbedding},
                                     {kSegmentIds, kSegmentEmbedding}}) {
      if (inputs.Has(table))
        visit(table, inputs.Has(ids) ? inputs[ids].template as<int32_t>()[token % inputs[ids].size()]
                                     : token % length);
    }
  };
  for (int64_t token = 0; token < tokens; ++token) {
    for_each_entry(token, [&](size_t table, int64_t entry) {
      if (entry < 0 || entry >= inputs[table].dims[0])
        Fail(inputs.NameOf(table), " has ", inputs[table].dims[0], " entries, but token ", token,
             " needs number ", entry);
    });
  }
  const TensorView y = outputs.Make(kOutput);
  const TensorView sums = outputs.Wants(kEmbeddingSum) ? outputs.Make(kEmbeddingSum) : TensorView();
  if (outputs.Wants(kMaskIndex)) {
    const TensorView counts = outputs.Make(kMaskIndex);
    const int32_t* mask = inputs[kMask].as<int32_t>();
    for (int64_t row = 0; row < counts.size(); ++row)
      counts.as<int32_t>()[row] =
          mask != nullptr
              ? static_cast<int32_t>(std::count(mask + row * length, mask + (row + 1) * length, 1))
              : 0;
  }
  const routines::RunConverter load(y.element_type, kFloat32, context.instruction_set());
  const routines::RunConverter store(kFloat32, y.element_type, context.instruction_set());
  context.TeamFor(y).ForRanges(tokens, [&](int64_t begin, int64_t end) {
    const auto memory = context.Scratch<float>(4 * size);
    const std::span<float> row(memory.data(), size);
    float* const part = row.data() + size;
    float* const gamma = part + size;
    float* const beta = gamma + size;
    load(inputs[kGamma].data, 0, gamma, 0, size);
    load(inputs[kBeta].data, 0, beta, 0, size);
    for (int64_t token = begin; token < end; ++token) {
      std::ranges::fill(row, 0.0F);
      for_each_entry(token, [&](size_t table, int64_t entry) {
        load(inputs[table].data, entry * size, part, 0, size);
        std::transform(row.begin(), row.end(), part, row.begin(), std::plus());
      });
      if (sums.data != nullptr) store(row.data(), 0, sums.data, token * size, size);
      const float mean = std::reduce(row.begin(), row.end()) / static_cast<float>(size);
      for (float& element : row) element -= mean;
      const float squares = std::transform_reduce(row.begin(), row.end(), row.begin(), 0.0F);
      const float inverse = 1 / std::sqrt(squares / static_cast<float>(size) + attributes.epsilon);
      for (int64_t at = 0; at < size; ++at) row[at] = row[at] * inverse * gamma[at] + beta[at];
      store(row.data(), 0, y.data, token * size, size);
    }
  });
}

}  // namespace opweave::ops
