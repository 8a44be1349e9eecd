#include "opweave/routines/attention/driver.h"

#include "opweave/base/error.h"
#include "opweave/routines/attention/paths.h"

namespace opweave::routines {
namespace {

using namespace runtime;

template <class C>
void Attend(const AttentionKernels<C>& kernels, const RoutineCall& call, const AttentionProblem& problem) {
  // More shares than this would spend their time on setting up.
  constexpr int64_t kMostTasksPerThread = 16;
  Team team = call.TeamFor(problem.Work(), kElementTypeOf<C>);
  team.tasks = std::min(team.tasks, kMostTasksPerThread * team.threads());
  const bool decodes = problem.queries <= DecodingAttention<C>::kMostQueries && problem.prob_mod == nullptr;
  const TileGeometry geometry =
      decodes ? DecodingAttention<C>::GeometryOf(problem) : TiledAttention<C>::GeometryOf(kernels, problem);

  std::string reason;
  const auto for_tiles = [&](const Modifier* modifier, const char* name) -> std::unique_ptr<TiledModifier> {
    if (modifier == nullptr || !reason.empty()) return nullptr;
    std::string obstacle;
    auto tiled = WithPlace(name, [&] { return modifier->ForTiles(geometry, obstacle); });
    if (!tiled) reason = Concat(name, " needs the whole tensor: ", obstacle);
    return tiled;
  };
  const auto score_mod = for_tiles(problem.score_mod, "score_mod");
  const auto prob_mod = for_tiles(problem.prob_mod, "prob_mod");
  const bool has_results = problem.y.view().size() > 0;
  if (!reason.empty()) {
    RunPlainAttention(kernels, problem, team);
    LastAttentionPath() = "plain: " + reason;
  } else if (decodes) {
    if (has_results) DecodingAttention<C>::Run(kernels, problem, score_mod.get(), team);
    LastAttentionPath() = "decoding: there are few queries";
  } else {
    if (has_results)
      TiledAttention<C>::Run(kernels, problem, score_mod.get(), prob_mod.get(), team,
                             call.tuning().query_tile);
    LastAttentionPath() = prob_mod ? "tiled, in two passes: prob_mod needs the final probabilities"
                                   : "tiled: nothing needs the whole tensor";
  }
}

template <class C>
void AttendWithStandardMask(const AttentionKernels<C>& kernels, const RoutineCall& call,
                            StandardAttention& attention) {
  AttentionProblem& problem = attention.problem();
  const StandardMaskModifier<C> mask(kernels, attention.mask());
  if (!attention.probe()) {
    if (!attention.mask().is_empty()) problem.score_mod = &mask;
    return Attend(kernels, call, problem);
  }
  // The fourth output shows the scores between any two stages.
  StandardMask uncapped = attention.mask();
  const StandardMask only_cap{
      .softcap = std::exchange(uncapped.softcap, 0), .values = {}, .limit = problem.keys};
  const auto show = [&](int64_t stage, const Tensor& scores) {
    if (stage == attention.probe_stage()) kernels.StoreWhole(scores, *attention.probe());
  };
  const std::function<void(Tensor&)> on_scores = [&](Tensor& scores) {
    show(0, scores);
    StandardMaskModifier<C>(kernels, only_cap).ApplyToWhole(scores);
    show(1, scores);
    StandardMaskModifier<C>(kernels, uncapped).ApplyToWhole(scores);
    show(2, scores);
  };
  const std::function<void(Tensor&)> on_probabilities = [&](Tensor& probabilities) {
    show(3, probabilities);
  };
  const WholeModifier score_mod(on_scores, "", false);
  const WholeModifier prob_mod(on_probabilities, "", false);
  problem.score_mod = &score_mod;
  problem.prob_mod = &prob_mod;
  RunPlainAttention(kernels, problem, call.TeamFor(problem.Work(), kElementTypeOf<C>));
  LastAttentionPath() = "plain: qk_matmul_output is wanted";
}

}  // namespace

void RunFlexAttention(RoutineCall& call, InstructionSet instruction_set) {
  const AttentionProblem problem = ReadFlexAttention(call);
  problem.in_float64 ? Attend(AttentionKernels<double>(instruction_set), call, problem)
                     : Attend(AttentionKernels<float>(instruction_set), call, problem);
}

void RunStandardAttention(RoutineCall& call, InstructionSet instruction_set) {
  StandardAttention attention(call);
  attention.problem().in_float64
      ? AttendWithStandardMask(AttentionKernels<double>(instruction_set), call, attention)
      : AttendWithStandardMask(AttentionKernels<float>(instruction_set), call, attention);
}

}  // namespace opweave::routines
