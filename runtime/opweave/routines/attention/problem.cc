#include "opweave/routines/attention/problem.h"

#include <algorithm>
#include <cmath>

#include "opweave/base/convert.h"
#include "opweave/base/error.h"
#include "opweave/base/strided_copy.h"
#include "opweave/op/joining.h"

namespace opweave::routines {
namespace {

using namespace runtime;

// In the order of hot_path_templates.yaml.
enum StandardInput { kQuery, kKey, kValue, kMask, kPastKey, kPastValue, kKeyLengths };
enum StandardAttribute {
  kScale,
  kPrecision,
  kIsCausal,
  kQueryHeads,
  kKeyHeads,
  kSoftcap,
  kProbeStage,
  kLeftWindow,
  kRightWindow
};

int64_t WindowSide(int64_t size, const char* name) {
  if (size < -1) Fail(name, " must be -1 or more, not ", size);
  return size == -1 ? StandardMask::kUnbounded : std::min(size, StandardMask::kUnbounded);
}

/// The cache's shape once `fresh` has joined it.
FixedShape ShapeWithPast(const RoutineCall& call, const Window& fresh, size_t past_input) {
  FixedShape shape;
  shape.Append(fresh.shape());
  if (!call.Has(past_input)) return shape;
  const TensorView parts[] = {call.input(past_input), fresh.view()};
  if (parts[0].rank != 4)
    Fail(call.NameOf(past_input), " must have rank 4, but has shape ", ShapeText(parts[0].shape()));
  return WithPlace(call.NameOf(past_input), [&] { return ops::JoinedShape(parts, 2, false); });
}

Tensor IntegersAsFloats(const TensorView& integers) {
  const Tensor dense = Tensor::CopyOf(integers);
  Tensor floats(kFloat32, dense.shape());
  VisitElementType(integers.element_type, [&]<class T>(std::type_identity<T>) {
    if constexpr (std::integral<T>)
      std::transform(dense.values<T>().begin(), dense.values<T>().end(), floats.view().as<float>(),
                     scalar::Convert<float, T>);
  });
  return floats;
}

}  // namespace

AttentionProblem::AttentionProblem(const Window& query, const Window& key, const Window& value,
                                   float given_scale, int64_t softmax_precision)
    : q(query), k(key), v(value), y(query) {
  const auto refuse = [&](const char* reason) {
    Fail("Q ", ShapeText(q.shape()), ", K ", ShapeText(k.shape()), " and V ", ShapeText(v.shape()), " ",
         reason);
  };
  if (q.shape().size() != 4 || k.shape().size() != 4 || v.shape().size() != 4) refuse("must have rank 4");
  batch = q.shape()[0];
  heads = q.shape()[1];
  queries = q.shape()[2];
  head_size = q.shape()[3];
  kv_heads = k.shape()[1];
  keys = k.shape()[2];
  value_size = v.shape()[3];
  if (k.shape()[0] != batch || v.shape()[0] != batch) refuse("must have the same batch size");
  if (v.shape()[1] != kv_heads || v.shape()[2] != keys)
    refuse("do not fit: K and V must have the same heads and length");
  if (k.shape()[3] != head_size) refuse("do not fit: Q and K must have the same head size");
  if (kv_heads == 0 ? heads != 0 : heads % kv_heads != 0)
    refuse("do not fit: the heads of Q must be a multiple of those of K");
  if (softmax_precision != kUndefinedType && !IsFloatType(softmax_precision))
    Fail("softmax_precision must be a type of float, not ",
         ElementTypeName(static_cast<int32_t>(softmax_precision)));

  scale = std::isnan(given_scale) ? 1 / std::sqrt(static_cast<double>(std::max<int64_t>(head_size, 1)))
                                  : given_scale;
  const bool has_float64 = q.view().element_type == kFloat64 || v.view().element_type == kFloat64;
  softmax_type = softmax_precision != kUndefinedType ? static_cast<int32_t>(softmax_precision)
                                                     : (has_float64 ? kFloat64 : kFloat32);
  in_float64 = has_float64 || softmax_type == kFloat64;
}

int64_t AttentionProblem::Work() const {
  constexpr double kProductsPerElement = 128;
  // With few queries, reading K and V is the cost.
  const double rows =
      static_cast<double>(batch) * static_cast<double>(std::max(heads * queries, 32 * kv_heads));
  return static_cast<int64_t>(std::min(
      rows * static_cast<double>(keys) * static_cast<double>(head_size + value_size) / kProductsPerElement,
      0x1p52));
}

AttentionProblem ReadFlexAttention(RoutineCall& call) {
  const AttributeValue* attributes = call.attributes();
  AttentionProblem problem(Window(call.input(0)), Window(call.input(1)), Window(call.input(2)),
                           attributes[0].real, attributes[1].integer);
  problem.score_mod = attributes[2].modifier;
  problem.prob_mod = attributes[3].modifier;
  const int64_t shape[] = {problem.batch, problem.heads, problem.queries, problem.value_size};
  problem.y = Window(call.Output(0, call.input(0).element_type, shape));
  return problem;
}

Window AsHeads(const TensorView& tensor, const char* name, int64_t heads, const char* heads_name) {
  const Window flat(tensor);
  if (tensor.rank == 4) return flat;
  if (tensor.rank != 3) Fail(name, " must have rank 3 or 4, but has shape ", ShapeText(tensor.shape()));
  if (heads < 1 || tensor.dims[2] % heads != 0)
    Fail(heads_name, " must divide the last axis of ", name, " ", ShapeText(tensor.shape()), ", but is ",
         heads);
  const int64_t dims[] = {tensor.dims[0], heads, tensor.dims[1], tensor.dims[2] / heads};
  CheckedElementCount(dims);
  const int64_t strides[] = {flat.stride(0), flat.stride(2) * dims[3], flat.stride(1), flat.stride(2)};
  return Window({tensor.data, dims, strides, 4, tensor.element_type, tensor.device});
}

StandardMask::Band StandardMask::BandOf(int64_t batch) const {
  return lengths == nullptr ? Band{past, limit}
                            : Band{lengths[batch] - queries, std::min(limit, lengths[batch])};
}

StandardAttention::StandardAttention(RoutineCall& call)
    : probe_stage_(call.attributes()[kProbeStage].integer) {
  const AttributeValue* attributes = call.attributes();
  const size_t rank = call.input(kQuery).rank;
  if (call.input(kKey).rank != rank || call.input(kValue).rank != rank)
    Fail("Q, K and V must have the same rank");
  if (call.Has(kPastKey) != call.Has(kPastValue)) Fail("past_key and past_value must be given together");
  if (call.Has(kPastKey) && call.Has(kKeyLengths))
    Fail("nonpad_kv_seqlen cannot be used with past_key and past_value");
  if (probe_stage_ < 0 || probe_stage_ > 3)
    Fail("qk_matmul_output_mode must be from 0 to 3, not ", probe_stage_);
  const Window key = AsHeads(call.input(kKey), "K", attributes[kKeyHeads].integer, "kv_num_heads");
  const Window value = AsHeads(call.input(kValue), "V", attributes[kKeyHeads].integer, "kv_num_heads");
  AttentionProblem& problem =
      problem_.emplace(AsHeads(call.input(kQuery), "Q", attributes[kQueryHeads].integer, "q_num_heads"), key,
                       value, attributes[kScale].real, attributes[kPrecision].integer);
  problem.keys = ShapeWithPast(call, key, kPastKey).dims[2];
  if (ShapeWithPast(call, value, kPastValue).dims[2] != problem.keys)
    Fail("past_key and past_value must have the same length");
  ReadMask(call, problem.keys - key.shape()[2]);
  // Only graphs and formulas can tell a narrower softmax from ours.
  problem.softmax_type = problem.in_float64 ? kFloat64 : kFloat32;

  const int32_t type = call.input(kQuery).element_type;
  const int64_t split[] = {problem.batch, problem.heads, problem.queries, problem.value_size};
  CheckedElementCount(split);
  const int64_t joined[] = {problem.batch, problem.queries, problem.heads * problem.value_size};
  problem.y = AsHeads(call.Output(0, type, rank == 4 ? Dims(split) : Dims(joined)), "Y", problem.heads,
                      "q_num_heads");
  if (call.Wants(3)) probe_ = call.Output(3, type, problem.score_shape());
  problem.k = Cached(call, key, kPastKey, 1);
  problem.v = Cached(call, value, kPastValue, 2);
}

void StandardAttention::ReadMask(const RoutineCall& call, int64_t past) {
  const AttributeValue* attributes = call.attributes();
  mask_.softcap = std::max(0.0F, attributes[kSoftcap].real);
  mask_.left = WindowSide(attributes[kLeftWindow].integer, "left_window_size");
  mask_.right = WindowSide(attributes[kRightWindow].integer, "right_window_size");
  if (attributes[kIsCausal].integer != 0) mask_.right = 0;
  mask_.past = past;
  mask_.queries = problem_->queries;
  mask_.limit = problem_->keys;
  if (call.Has(kKeyLengths)) {
    const std::span<const int64_t> lengths(call.input(kKeyLengths).as<int64_t>(),
                                           call.input(kKeyLengths).size());
    const auto fits = [this](int64_t length) { return length >= 0 && length <= mask_.limit; };
    if (std::ssize(lengths) != problem_->batch || !std::all_of(lengths.begin(), lengths.end(), fits))
      Fail("nonpad_kv_seqlen must hold ", problem_->batch, " lengths from 0 to ", mask_.limit);
    mask_.lengths = lengths.data();
  }
  if (!call.Has(kMask)) return;
  TensorView values = call.input(kMask);
  // Keys past the end of a short mask are hidden.
  if (values.rank > 0) mask_.limit = std::min(mask_.limit, values.shape().back());
  const int64_t shape[] = {problem_->batch, problem_->heads, problem_->queries, mask_.limit};
  if (!BroadcastsTo(values.shape(), shape))
    Fail("cannot broadcast attn_mask ", ShapeText(values.shape()), " to ",
         ShapeText(problem_->score_shape()));
  if (values.element_type != kBool && !IsFloatType(values.element_type))
    values = temporaries_.emplace_back(IntegersAsFloats(values)).view();
  problem_->in_float64 = problem_->in_float64 || values.element_type == kFloat64;
  mask_.values.emplace(values).BroadcastTo(shape);
}

Window StandardAttention::Cached(RoutineCall& call, const Window& fresh, size_t past_input, size_t output) {
  if (!call.Has(past_input) && !call.Wants(output)) return fresh;
  const FixedShape shape = ShapeWithPast(call, fresh, past_input);
  const TensorView parts[] = {call.input(past_input), fresh.view()};
  const int32_t type = parts[1].element_type;
  const TensorView whole =
      call.Wants(output) ? call.Output(output, type, shape.view())
                         : temporaries_.emplace_back(type, Shape(shape.dims, shape.dims + shape.rank)).view();
  JoinInto(std::span(parts).subspan(call.Has(past_input) ? 0 : 1), 2, false, whole, call.TeamFor(whole));
  return Window(whole);
}

}  // namespace opweave::routines
