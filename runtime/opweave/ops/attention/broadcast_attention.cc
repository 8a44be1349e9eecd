#include "opweave/ops/attention/broadcast_attention.h"

#include <cmath>
#include <limits>

#include "opweave/base/convert.h"
#include "opweave/base/strided_copy.h"
#include "opweave/ops/common/fill.h"
#include "opweave/routines/attention/driver.h"
#include "opweave/routines/attention/shapes.h"

namespace opweave::ops {
namespace {

using routines::HeadsShape;

HeadsShape WithFourAxes(Dims shape) {
  HeadsShape padded = {1, 1, 1, 1};
  std::ranges::copy(shape, padded.end() - shape.size());
  return padded;
}

/// The shape of the result, as [batch, heads, queries, size].
HeadsShape BroadcastResult(const Inputs& inputs, int64_t repeats) {
  using Op = BroadcastAttentionOp;
  const auto refuse = [&](const char* reason) {
    Fail("Q ", DimsText(inputs[Op::kQ].shape()), ", K ", DimsText(inputs[Op::kK].shape()), " and V ",
         DimsText(inputs[Op::kV].shape()), " ", reason);
  };
  for (const size_t input : {Op::kQ, Op::kK, Op::kV}) {
    if (inputs[input].rank < 2 || inputs[input].rank > 4) refuse("must have two to four axes");
  }
  if (inputs[Op::kMask].rank > 4) Fail("the mask has over four axes: ", DimsText(inputs[Op::kMask].shape()));
  const HeadsShape q = WithFourAxes(inputs[Op::kQ].shape());
  const HeadsShape k = WithFourAxes(inputs[Op::kK].shape());
  const HeadsShape v = WithFourAxes(inputs[Op::kV].shape());
  if (!MayEqual(q[3], k[3])) refuse("do not fit: Q and K must have the same head size");
  if (repeats < 1 || repeats > INT32_MAX) Fail("repeats must be from 1 to ", INT32_MAX, ", not ", repeats);
  if (repeats > 1 && !MayEqual(k[1], v[1])) refuse("do not fit: K and V must have the same heads");
  const auto heads_of = [repeats](const HeadsShape& shape) { return CountOf(std::array{shape[1], repeats}); };

  FixedShape scores;
  scores.Append(HeadsShape{q[0], q[1], q[2], 1});
  if (!BroadcastDims(scores, HeadsShape{k[0], heads_of(k), 1, k[2]})) refuse("do not broadcast");
  if (!BroadcastDims(scores, inputs[Op::kMask].shape()))
    Fail("cannot broadcast the mask ", DimsText(inputs[Op::kMask].shape()), " with the scores");
  if (!MayEqual(scores.dims[3], v[2])) refuse("do not fit: V must have a row for each key");
  if (!BroadcastDims(scores, HeadsShape{v[0], heads_of(v), 1, 1})) refuse("do not broadcast");
  return {scores.dims[0], scores.dims[1], scores.dims[2], v[3]};
}

double ElementOf(const Window& window, const HeadsShape& at) {
  int64_t offset = 0;
  for (size_t axis = 0; axis < at.size(); ++axis) offset += at[axis] * window.stride(axis);
  const TensorView view = window.view();
  if (view.element_type == kBool) return view.as<uint8_t>()[offset];
  if (view.element_type == kFloat16) return view.as<Float16>()[offset].ToFloat();
  if (view.element_type == kBfloat16) return view.as<Bfloat16>()[offset].ToFloat();
  return view.element_type == kFloat32 ? view.as<float>()[offset] : view.as<double>()[offset];
}

/// The kernel gives zeros for a row that is fully masked, and NaN for one with a score of NaN or infinity.
/// The softmax is NaN for both. This finds the rows of one kind, and gives them the result of the other.
class UndefinedRows {
 public:
  UndefinedRows(const routines::AttentionProblem& problem, const std::optional<Window>& mask)
      : problem_(problem), mask_(mask) {}

  void SetTo(const Context& context, double wanted) const {
    const Tensor element = context.NewTensor(problem_.y.view().element_type, {});
    VisitNumberType(element.element_type(), [&]<class T>(std::type_identity<T>) {
      *element.view().as<T>() = scalar::Convert<T>(wanted);
    });
    for (int64_t batch = 0; batch < problem_.batch; ++batch) {
      for (int64_t head = 0; head < problem_.heads; ++head) {
        for (int64_t query = 0; query < problem_.queries; ++query) {
          const double first = ElementOf(problem_.y, {batch, head, query, 0});
          if (wanted == 0 ? !std::isnan(first) || !HasNanOrInfiniteScore(batch, head, query)
                          : first != 0 || !IsFullyMasked(batch, head, query))
            continue;
          Window row = problem_.y;
          row.Select(0, batch).Select(0, head).Select(0, query);
          CopyView(Window(element.view()).BroadcastTo(row.shape()).view(), row.view());
        }
      }
    }
  }

 private:
  static constexpr double kMasked = -std::numeric_limits<double>::infinity();

  double Score(int64_t batch, int64_t head, int64_t query, int64_t key) const {
    double addend = mask_ ? ElementOf(*mask_, {batch, head, query, key}) : 0;
    if (mask_ && mask_->view().element_type == kBool) addend = addend != 0 ? 0 : kMasked;
    if (addend == kMasked) return kMasked;
    double product = 0;
    for (int64_t at = 0; at < problem_.head_size; ++at)
      product += ElementOf(problem_.q, {batch, head, query, at}) *
                 ElementOf(problem_.k, {batch, head / problem_.group(), key, at});
    const double score = product * problem_.scale + addend;
    return problem_.in_float64 ? score : static_cast<float>(score);
  }

  bool IsFullyMasked(int64_t batch, int64_t head, int64_t query) const {
    for (int64_t key = 0; key < problem_.keys; ++key) {
      if (Score(batch, head, query, key) != kMasked) return false;
    }
    return problem_.keys > 0;
  }

  bool HasNanOrInfiniteScore(int64_t batch, int64_t head, int64_t query) const {
    for (int64_t key = 0; key < problem_.keys; ++key) {
      if (!(Score(batch, head, query, key) < -kMasked)) return true;
    }
    return false;
  }

  const routines::AttentionProblem& problem_;
  const std::optional<Window>& mask_;
};

}  // namespace

void BroadcastAttentionOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  const HeadsShape y = BroadcastResult(inputs, attributes.repeats);
  const size_t rank = std::max({inputs[kQ].rank, inputs[kK].rank, inputs[kV].rank, inputs[kMask].rank,
                                attributes.repeats > 1 ? 3U : 0U});
  outputs.Set(kY, inputs[kQ].element_type, Dims(y).last(rank));
}

void BroadcastAttentionOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                               Outputs& outputs) {
  const HeadsShape shape = WithFourAxes(outputs.ShapeOf(kY));
  // A transposition that joins the heads again usually follows.
  Window y =
      outputs.ShapeOf(kY).size() == 4 ? outputs.MakeWithAxesSwapped(kY, 1, 2) : Window(outputs.Make(kY));
  if (ElementCount(shape) == 0) return;
  const auto [batch, heads, queries, value_size] = shape;
  const HeadsShape k = WithFourAxes(inputs[kK].shape());
  const HeadsShape v = WithFourAxes(inputs[kV].shape());
  const int64_t kv_heads = std::max(k[1], v[1]);
  routines::AttentionProblem problem{
      Window(inputs[kQ]).BroadcastTo(HeadsShape{batch, heads, queries, k[3]}),
      Window(inputs[kK]).BroadcastTo(HeadsShape{batch, kv_heads, v[2], k[3]}),
      Window(inputs[kV]).BroadcastTo(HeadsShape{batch, kv_heads, v[2], value_size}),
      y.BroadcastTo(shape),
      attributes.scale,
      kUndefinedType};
  problem.in_float64 = problem.in_float64 || inputs[kMask].element_type == kFloat64;
  problem.softmax_type = problem.in_float64 ? kFloat64 : kFloat32;
  routines::StandardMask mask{.values = {}, .queries = queries, .limit = v[2]};
  if (inputs.Has(kMask)) mask.values.emplace(inputs[kMask]).BroadcastTo(problem.score_shape());
  routines::RunMaskedAttention(context, problem, mask, std::nullopt);
  UndefinedRows(problem, mask.values)
      .SetTo(context, attributes.nan_to_zero ? 0 : std::numeric_limits<double>::quiet_NaN());
}

}  // namespace opweave::ops
