#include "opweave/routines/attention/driver.h"

#include "opweave/base/error.h"
#include "opweave/routines/attention/paths.h"

namespace opweave::routines {
namespace {

using namespace runtime;

template <class C>
void Attend(const AttentionKernels<C>& kernels, const ops::Context& context,
            const AttentionProblem& problem) {
  // More shares than this would spend their time on setting up.
  constexpr int64_t kMostTasksPerThread = 16;
  Team team = context.TeamFor(problem.Work(), kElementTypeOf<C>);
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
                             context.tuning().query_tile);
    LastAttentionPath() = prob_mod ? "tiled, in two passes: prob_mod needs the final probabilities"
                                   : "tiled: nothing needs the whole tensor";
  }
}

template <class C>
void AttendWithStandardMask(const ops::Context& context, AttentionProblem& problem, const StandardMask& mask,
                            const std::optional<ScoreProbe>& probe) {
  const AttentionKernels<C> kernels(context.instruction_set());
  const StandardMaskModifier<C> masking(kernels, mask);
  if (!probe) {
    if (!mask.is_empty()) problem.score_mod = &masking;
    return Attend(kernels, context, problem);
  }
  StandardMask uncapped = mask;
  const StandardMask only_cap{
      .softcap = std::exchange(uncapped.softcap, 0), .values = {}, .limit = problem.keys};
  const auto show = [&](int64_t stage, const Tensor& scores) {
    if (stage == probe->stage) kernels.StoreWhole(scores, probe->scores);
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
  RunPlainAttention(kernels, problem, context.TeamFor(problem.Work(), kElementTypeOf<C>));
  LastAttentionPath() = "plain: qk_matmul_output is wanted";
}

}  // namespace

void RunAttention(const ops::Context& context, const AttentionProblem& problem) {
  problem.in_float64 ? Attend(AttentionKernels<double>(context.instruction_set()), context, problem)
                     : Attend(AttentionKernels<float>(context.instruction_set()), context, problem);
}

void RunMaskedAttention(const ops::Context& context, AttentionProblem& problem, const StandardMask& mask,
                        const std::optional<ScoreProbe>& probe) {
  problem.in_float64 ? AttendWithStandardMask<double>(context, problem, mask, probe)
                     : AttendWithStandardMask<float>(context, problem, mask, probe);
}

}  // namespace opweave::routines
