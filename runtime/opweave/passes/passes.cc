#include "opweave/passes/passes.h"

#include "opweave/base/interruption.h"
#include "opweave/graph/check.h"
#include "opweave/passes/rules.h"

namespace opweave::passes {
namespace {

#if defined(NDEBUG) && !defined(OPWEAVE_SANITIZED)
constexpr bool kChecksGraph = false;
#else
constexpr bool kChecksGraph = true;
#endif

struct Pass {
  const char* name;
  Rule rule;
  bool is_rewrite = true;
};

/// In the order in which they run. The patterns of layers expect the clutter to be gone.
std::vector<Pass> AllPasses() {
  return {
      {"large constants", HoistLargeConstant, false},
#ifdef __x86_64__
      {"unsigned codes", MakeCodesUnsigned, false},
#endif
      {"integer operators", ComputeInIntegers, false},
      {"integer products", MultiplyInIntegers, false},
      {"narrow weights", KeepWeightsNarrow, false},
      {"dead nodes", RemoveDeadNode},
      {"shape arithmetic", SimplifyShapeArithmetic()},
      {"movement", CancelMovement},
      {"common subexpressions", ShareCommonSubexpressions()},
      {"integer scales", FuseIntegerScales},
      {"normalisation", FuseNormalization},
      {"Gelu activations", FuseGelu},
      {"SiLU activations", FuseSilu},
      {"rotary embedding", FuseRotaryEmbedding},
      {"attention", FuseAttention},
      {"movement", CancelMovement},
      {"projections", JoinProjections()},
      {"tied embeddings", ShareTiedEmbedding},
      {"group normalisation", FuseGroupNormalization},
      {"global pools", FuseGlobalPool},
      {"convolution padding", FoldPadding},
      {"convolution weights", FoldChannelScale},
      {"convolution epilogues", FuseConvolutionEpilogue},
      {"16-bit floats", KeepFloat32BetweenFormulas()},
      {"layout", KeepChannelsLast(), false},
      {"depthwise blocks", FuseDepthwiseBlock},
      {"integer residuals", FuseIntegerResidual},
  };
}

void ApplyToGraph(Editor& editor, graph::Graph& graph, const Pass& pass, std::vector<Note>* notes) {
  for (Node& node : graph.nodes) {
    if (node.is_removed) continue;
    runtime::Interruption::Check();
    for (const auto& [name, body] : node.bodies) ApplyToGraph(editor, *body, pass, notes);
    std::string described = notes != nullptr ? runtime::NodeText(node.source) : "";
    const Verdict verdict = pass.rule(editor, node);
    if (notes != nullptr && verdict.text != nullptr)
      notes->push_back({pass.name, std::move(described), verdict.is_change, verdict.text});
  }
}

}  // namespace

bool StartsIntegerPattern(const runtime::Node& node) { return node.op_type == "DequantizeLinear"; }

void RunPasses(Editor& editor, bool rewrite, std::vector<Note>* notes) {
  for (const Pass& pass : AllPasses()) {
    if (pass.is_rewrite && !rewrite) continue;
    ApplyToGraph(editor, editor.main(), pass, notes);
    if (kChecksGraph) graph::CheckGraph(editor.main(), pass.name);
  }
}

}  // namespace opweave::passes
