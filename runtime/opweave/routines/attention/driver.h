// Runs attention. Each call takes the quickest path that its modifiers allow.
#pragma once

#include <optional>

#include "opweave/op/context.h"
#include "opweave/routines/attention/problem.h"

namespace opweave::routines {

/// An output that receives all the scores at one stage: ONNX's qk_matmul_output.
struct ScoreProbe {
  runtime::TensorView scores;
  int64_t stage;  ///< 0 for the product, 1 after the soft cap, 2 after the mask and 3 after the softmax.
};

void RunAttention(const ops::Context& context, const AttentionProblem& problem);

/// With a mask in place of the problem's modifiers, which it overwrites.
void RunMaskedAttention(const ops::Context& context, AttentionProblem& problem, const StandardMask& mask,
                        const std::optional<ScoreProbe>& probe);

}  // namespace opweave::routines
