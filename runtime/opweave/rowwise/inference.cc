#include "opweave/rowwise/inference.h"

#include <algorithm>
#include <bit>

#include "opweave/op/outputs.h"
#include "opweave/rowwise/call_types.h"
#include "opweave/rowwise/terms.h"

namespace opweave::rowwise {
namespace {

using namespace runtime;

/// How many last axes the terms reach along. Views that move the axes make that all of them.
size_t RowAxes(const Program& program, const TermValues& values) {
  size_t count = 0;
  for (const Term& term : program.terms) {
    using enum TermKind;
    if (term.kind == kIndex || term.kind == kUnflatten || term.kind == kFlatten) return kMaxRank;
    if (term.kind == kPart || term.kind == kConcat || term.kind == kInterleave)
      count = std::max<size_t>(count, 1);
    if (term.kind != kReduced && term.kind != kLength && term.kind != kPosition && term.kind != kFirst)
      continue;
    const std::optional<uint64_t> axes = values.AxesOf(term.arguments[1], term.arguments[0]);
    if (!axes) return kMaxRank;
    if (*axes != 0) count = std::max(count, values[term.arguments[0]].axes.size() - std::countr_zero(*axes));
  }
  return count;
}

}  // namespace

void InferOutputs(const ops::Inputs& inputs, const AttributeValue* attributes, ops::OutputFacts& outputs) {
  const CallTypes types(inputs, attributes);
  const Program& program = types.program();
  const TermValues values(program, inputs, attributes);
  if (values.has_ranks()) outputs.SetRowAxes(RowAxes(program, values));
  for (size_t output = 0; output < program.outputs.size(); ++output) {
    const int32_t type = types.StoredAs(program.terms[program.outputs[output]]);
    values.has_ranks() ? outputs.Set(output, type, values[program.outputs[output]].shape())
                       : outputs.SetRank(output, type, ops::kUnknown);
  }
}

}  // namespace opweave::rowwise
