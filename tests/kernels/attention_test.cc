#include <gtest/gtest.h>

#include <cmath>
#include <limits>

#include "opweave/base/sample_data.h"
#include "opweave/dispatch/operator_tuning.h"
#include "opweave/opweave.h"
#include "support/assertions.h"
#include "support/test_tensors.h"

namespace opweave::testing {
namespace {

using namespace runtime;
using ::testing::HasSubstr;
using ::testing::StartsWith;

/// Four query heads on two K and V heads, with tensors that end where their memory does.
struct AttentionOperands {
  AttentionOperands(int32_t type, int64_t queries, int64_t keys)
      : q(Sample(type, {2, 4, queries, 19}, 1)),
        k(Sample(type, {2, 2, keys, 19}, 2)),
        v(Sample(type, {2, 2, keys, 5}, 3)) {}

  static Tensor Sample(int32_t type, const Shape& shape, uint64_t seed) {
    const Tensor values = SampleTensor(type, shape, seed);
    Tensor tight = TightTensor(type, shape, seed);
    for (int64_t index = 0; index < values.size(); ++index) CopyElement(values, index, tight, index);
    return tight;
  }

  /// In float64, with change(score, head, query, key) as the score_mod and a prob_mod that scales.
  template <class Change>
  void ExpectResult(const Tensor& y, const Change& change, double factor = 1) const {
    const int64_t queries = q.shape()[2];
    const int64_t keys = k.shape()[2];
    ASSERT_EQ(y.shape(), (Shape{2, 4, queries, 5}));
    const double slack = y.element_type() == kFloat16 ? 4e-3 : 2e-5;
    for (int64_t row = 0; row < 8 * queries; ++row) {
      const int64_t first_key = row / queries / 2 * keys;
      double total = 0;
      double sums[5] = {};
      for (int64_t key = 0; key < keys; ++key) {
        double score = 0;
        for (int64_t at = 0; at < 19; ++at)
          score += RealAt(q, row * 19 + at) * RealAt(k, (first_key + key) * 19 + at);
        const double weight = std::exp(change(score * kScale, row / queries % 4, row % queries, key));
        total += weight;
        for (int64_t at = 0; at < 5; ++at) sums[at] += weight * RealAt(v, (first_key + key) * 5 + at);
      }
      for (int64_t at = 0; at < 5; ++at)
        ASSERT_NEAR(RealAt(y, row * 5 + at), total == 0 ? 0 : factor * sums[at] / total, slack)
            << "row " << row;
    }
  }

  static constexpr float kScale = 0.0625F;
  Tensor q;
  Tensor k;
  Tensor v;
};

double Unchanged(double score, int64_t /*head*/, int64_t /*query*/, int64_t /*key*/) { return score; }

void Halve(Tensor& tensor) {
  for (float& value : tensor.mutable_values<float>()) value /= 2;
}

class FlexAttentionClass : public ::testing::Test {
 protected:
  static void SetUpTestSuite() { kernel::RegisterKernelFunctions(); }

  static constexpr float kScale = AttentionOperands::kScale;
  const kernel::FlexAttention flex{KernelContext({.threads = 3})};
  const AttentionOperands given{kFloat32, 10, 7};
};

TEST_F(FlexAttentionClass, EachOverloadAppliesItsCallbacksAtTheRightStage) {
  const auto& [q, k, v] = given;
  const auto halved = [](double score, int64_t, int64_t, int64_t) { return score / 2; };
  given.ExpectResult(flex(q, k, v),
                     [](double score, int64_t, int64_t, int64_t) { return score / kScale / std::sqrt(19); });
  given.ExpectResult(flex(q, k, v, kScale), Unchanged);
  given.ExpectResult(flex(q, k, v, kScale, Halve), Unchanged, 0.5);
  given.ExpectResult(flex(q, k, v, kScale, Halve, nullptr), halved);
  EXPECT_EQ(kernel::FlexAttention::LastPath(), "plain: score_mod needs the whole tensor: it is a callback");

  Tensor y = TightTensor(kFloat32, {2, 4, 10, 5});
  flex(q, k, v, kScale, Halve, Halve, y);
  given.ExpectResult(y, halved, 0.5);
  flex(q, k, v, kScale, Halve, y);
  given.ExpectResult(y, Unchanged, 0.5);
  flex(q, k, v, kScale, nullptr, nullptr, y);
  given.ExpectResult(y, Unchanged);
  EXPECT_THAT(kernel::FlexAttention::LastPath(), StartsWith("tiled"));
}

TEST_F(FlexAttentionClass, ACallbackGetsTheTypeOfQ) {
  const AttentionOperands halves(kFloat16, 3, 7);
  Shape seen;
  std::ignore = flex(halves.q, halves.k, halves.v, kScale, [&](Tensor& probabilities) {
    EXPECT_EQ(probabilities.element_type(), kFloat16);
    seen = probabilities.shape();
  });
  EXPECT_EQ(seen, (Shape{2, 4, 3, 7}));
}

TEST_F(FlexAttentionClass, RefusesACallbackThatChangesTheTypeOrShapeAndLeavesTheOutputAlone) {
  const Tensor before = SampleTensor(kFloat32, {2, 4, 10, 5}, 9);
  Tensor y = before.Clone();
  const auto reshape = [](Tensor& tensor) { tensor = tensor.Reshaped({tensor.size()}); };
  const auto retype = [](Tensor& tensor) { tensor = Tensor(kFloat64, tensor.shape()); };
  EXPECT_EQ(ErrorOf([&] { flex(given.q, given.k, given.v, kScale, reshape, nullptr, y); }),
            "FlexAttention: score_mod: it must keep the type and shape, float32 [2,4,10,7], but gave float32 "
            "[560]");
  EXPECT_THAT(ErrorOf([&] { flex(given.q, given.k, given.v, kScale, retype, y); }),
              HasSubstr("prob_mod: it must keep the type"));
  EXPECT_TRUE(IdenticalTensors(y, before));
  Tensor small(kFloat32, {2, 4, 10, 4});
  EXPECT_THAT(ErrorOf([&] { flex(given.q, given.k, given.v, kScale, small); }),
              HasSubstr("must have shape [2,4,10,5]"));
}

TEST_F(FlexAttentionClass, FormulasAndMasksHoldOnEveryPathAndInstructionSet) {
  const Tensor slopes = Tensor::From<float>({4}, {0.5, 0.25, 0, -0.125});
  const Tensor bias = Tensor::From<float>({3}, {1, 0, -1});
  const auto in_band = [](int64_t query, int64_t key) { return key <= query && query - key <= 9; };
  constexpr double kHidden = -std::numeric_limits<double>::infinity();
  for (const InstructionSet set : platform::SupportedInstructionSets()) {
    const KernelContext context({.threads = 3, .instruction_set = set});
    const FormulaModifier score_mod("where(0 <= q - k <= 9, score + slopes[h] * bias[(q + k) % 3], -inf)",
                                    {{"slopes", slopes}, {"bias", bias}}, context);
    const FormulaModifier prob_mod("prob / 2", {}, context);
    for (const auto& [type, queries, keys] :
         {std::tuple(kFloat32, 3, 70), {kFloat16, 51, 66}, {kFloat64, 26, 5}, {kFloat32, 9, 0}}) {
      const AttentionOperands operands(type, queries, keys);
      const auto& [q, k, v] = operands;
      const auto biased = [&](double score, int64_t head, int64_t query, int64_t key) {
        return in_band(query, key) ? score + RealAt(slopes, head) * RealAt(bias, (query + key) % 3) : kHidden;
      };
      const kernel::FlexAttention kernel(context);
      operands.ExpectResult(kernel(q, k, v, {.scale = kScale, .score_mod = &score_mod}), biased);
      operands.ExpectResult(
          kernel(q, k, v, {.scale = kScale, .score_mod = &score_mod, .prob_mod = &prob_mod}), biased, 0.5);

      const Tensor mask = AttentionOperands::Sample(kBool, {queries, keys}, 4);
      const int64_t length = keys;
      operands.ExpectResult(
          kernel::Attention(context)(q, k, v, mask, kScale, kUndefinedType, true, 0, 0, 2, 0, 9),
          [&](double score, int64_t, int64_t query, int64_t key) {
            return in_band(query, key) && mask.values<bool>()[query * length + key] ? 2 * std::tanh(score / 2)
                                                                                    : kHidden;
          });
    }
  }
}

TEST_F(FlexAttentionClass, TheQueryTileIsATuningValueThatChangesNoBit) {
  const AttentionOperands large(kFloat32, 150, 70);
  const FormulaModifier causal("where(q >= k, score, -inf)");
  const KernelContext context({.threads = 1});
  const OperatorRow& row = kernel::FlexAttention::Row();
  const KernelTuningKey key = TuningKeyOf(row, context.instruction_set(), kFloat32);
  const Tensor expected = flex(large.q, large.k, large.v, {.score_mod = &causal});
  CpuTuning tuning = row.tuning->cpu.defaults;
  for (const int64_t tile : {int64_t{1}, int64_t{100}, tuning.query_tile}) {
    tuning.query_tile = tile;
    GetKernelTuningRegistry().PublishProfiles(std::vector{NamedTuning(key, tuning)});
    EXPECT_EQ(context.tuning().Resolve(key, context.execution())->Get<int64_t>("query_tile"), tile);
    EXPECT_TRUE(IdenticalTensors(
        kernel::FlexAttention(context)(large.q, large.k, large.v, {.score_mod = &causal}), expected));
  }
}

}  // namespace
}  // namespace opweave::testing
