// The attention operators: each call takes the quickest path that its modifiers allow.
#if defined(OPWEAVE_SIMD_TEMPLATES_ATTENTION_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OPWEAVE_SIMD_TEMPLATES_ATTENTION_INL_H
#undef OPWEAVE_SIMD_TEMPLATES_ATTENTION_INL_H
#else
#define OPWEAVE_SIMD_TEMPLATES_ATTENTION_INL_H
#endif

#include "opweave/simd/attention/decoding-inl.h"
#include "opweave/simd/attention/plain-inl.h"
#include "opweave/simd/attention/standard_mask-inl.h"
#include "opweave/simd/attention/tiled-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {

namespace detail {

template <class C>
HWY_NOINLINE void Attend(const runtime::RoutineCall& call, const AttentionProblem& problem) {
  // More shares than this would spend their time on setting up.
  constexpr int64_t kMostTasksPerThread = 16;
  runtime::Team team = call.TeamFor(problem.Work(), runtime::kElementTypeOf<C>);
  if (team.tasks > 1) team.tasks = std::min(team.tasks, kMostTasksPerThread * team.executor->concurrency());
  const bool decodes = problem.queries <= DecodingAttention<C>::kMostQueries && problem.prob_mod == nullptr;
  const runtime::TileGeometry geometry =
      decodes ? DecodingAttention<C>::GeometryOf(problem) : TiledAttention<C>::GeometryOf(problem);

  std::string reason;
  const auto for_tiles = [&](const runtime::Modifier* modifier,
                             const char* name) -> std::unique_ptr<runtime::TiledModifier> {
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
    PlainAttention<C>(problem, team).Run();
    runtime::LastAttentionPath() = "plain: " + reason;
  } else if (decodes) {
    if (has_results) DecodingAttention<C>::Run(problem, score_mod.get(), team);
    runtime::LastAttentionPath() = "decoding: there are few queries";
  } else {
    if (has_results)
      TiledAttention<C>::Run(problem, score_mod.get(), prob_mod.get(), team, call.tuning().query_tile);
    runtime::LastAttentionPath() = prob_mod ? "tiled, in two passes: prob_mod needs the final probabilities"
                                            : "tiled: nothing needs the whole tensor";
  }
}

template <class C>
HWY_NOINLINE void AttendWithStandardMask(const runtime::RoutineCall& call,
                                         routines::StandardAttention& attention) {
  AttentionProblem& problem = attention.problem();
  const StandardMaskModifier<C> mask(attention.mask());
  if (!attention.probe()) {
    if (!attention.mask().is_empty()) problem.score_mod = &mask;
    return Attend<C>(call, problem);
  }
  // The fourth output shows the scores between any two stages.
  routines::StandardMask uncapped = attention.mask();
  const routines::StandardMask only_cap{
      .softcap = std::exchange(uncapped.softcap, 0), .values = {}, .limit = problem.keys};
  const auto show = [&](int64_t stage, const runtime::Tensor& scores) HWY_ATTR {
    if (stage == attention.probe_stage()) StoreWhole<C>(scores, *attention.probe());
  };
  const std::function<void(runtime::Tensor&)> on_scores = [&](runtime::Tensor& scores) HWY_ATTR {
    show(0, scores);
    StandardMaskModifier<C>(only_cap).ApplyToWhole(scores);
    show(1, scores);
    StandardMaskModifier<C>(uncapped).ApplyToWhole(scores);
    show(2, scores);
  };
  const std::function<void(runtime::Tensor&)> on_probabilities = [&](runtime::Tensor& probabilities)
                                                                     HWY_ATTR { show(3, probabilities); };
  const runtime::WholeModifier score_mod(on_scores, "", false);
  const runtime::WholeModifier prob_mod(on_probabilities, "", false);
  problem.score_mod = &score_mod;
  problem.prob_mod = &prob_mod;
  PlainAttention<C>(problem, call.TeamFor(problem.Work(), runtime::kElementTypeOf<C>)).Run();
  runtime::LastAttentionPath() = "plain: qk_matmul_output is wanted";
}

}  // namespace detail

// The paths read and write every type of float, so T only names the variant.

template <class T>
void ModifiedAttention(runtime::RoutineCall& call) {
  const AttentionProblem problem = routines::ReadFlexAttention(call);
  problem.in_float64 ? detail::Attend<double>(call, problem) : detail::Attend<float>(call, problem);
}

template <class T>
void MaskedAttention(runtime::RoutineCall& call) {
  routines::StandardAttention attention(call);
  attention.problem().in_float64 ? detail::AttendWithStandardMask<double>(call, attention)
                                 : detail::AttendWithStandardMask<float>(call, attention);
}

}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
