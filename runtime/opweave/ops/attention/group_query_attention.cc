#include "opweave/ops/attention/group_query_attention.h"

#include <cmath>

#include "opweave/base/strided_copy.h"
#include "opweave/ops/common/rotary_tables.h"
#include "opweave/ops/common/shapes.h"
#include "opweave/routines/attention/driver.h"

namespace opweave::ops {
namespace {

int64_t QueryHeads(const GroupQueryAttentionOp::Attributes& attributes, const Inputs& inputs) {
  return attributes.num_heads + (inputs.Has(GroupQueryAttentionOp::kKey) ? 0 : 2 * attributes.kv_num_heads);
}

/// The past, with zeros after it, in the output `present` or else in `spare`.
TensorView CacheFrom(const Context& context, const TensorView& past, int32_t type, size_t input,
                     Outputs& outputs, size_t present, Tensor& spare) {
  const Dims shape = outputs.ShapeOf(present);
  const int64_t capacity = past.rank > 0 ? past.dims[2] : 0;
  if (outputs.Wants(present) && past.rank > 0 && capacity == shape[2])
    return outputs.MakeFrom(present, input);
  if (!outputs.Wants(present)) spare = context.NewTensor(type, shape);
  const TensorView cache = outputs.Wants(present) ? outputs.Make(present) : spare.view();
  if (capacity > 0) CopyView(past, Window(cache).Narrow(2, 0, capacity).view(), context.TeamFor(past));
  Clear(Window(cache).Narrow(2, capacity, shape[2] - capacity).view());
  return cache;
}

/// The new tokens of a call. The constructor checks their lengths and positions.
class GroupedHeads {
 public:
  using Op = GroupQueryAttentionOp;

  GroupedHeads(const Context& context, const Op::Attributes& attributes, const Inputs& inputs)
      : context_(context),
        attributes_(attributes),
        inputs_(inputs),
        length_(inputs[Op::kQuery].dims[1]),
        total_length_(ReadInteger(inputs, Op::kTotalSequenceLength)) {
    const int64_t capacity = inputs.Has(Op::kPastKey) ? inputs[Op::kPastKey].dims[2] : 0;
    if (attributes.do_rotary)
      tables_.emplace(context, inputs, Op::kCosCache, inputs[Op::kCosCache].dims[1],
                      attributes.rotary_interleaved);
    for (int64_t entry = 0; entry < inputs[Op::kQuery].dims[0]; ++entry) {
      if (TotalOf(entry) < 0 || TotalOf(entry) > total_length_ || PastOf(entry) < 0)
        Fail("seqlens_k has ", TotalOf(entry) - 1, ", which does not suit ", length_,
             " new tokens and a total_sequence_length of ", total_length_);
      if (PastOf(entry) > capacity)
        Fail("the cache is full: it has ", capacity, " places, but seqlens_k needs ", PastOf(entry),
             " earlier tokens");
      for (int64_t token = 0; tables_ && token < length_; ++token)
        tables_->Require(PositionOf(entry, token), 1);
    }
    const Dims bias = inputs[Op::kAttentionBias].shape();
    if (inputs.Has(Op::kAttentionBias) &&
        (bias.size() != 4 || bias[3] < total_length_ ||
         !BroadcastsTo(bias, std::array{inputs[Op::kQuery].dims[0], attributes.num_heads, length_, bias[3]})))
      Fail("attention_bias ", ShapeText(bias), " must be [batch or 1, heads or 1, ", length_, ", ",
           total_length_, "]");
  }

  /// Appends the keys and values of one sequence to their caches, and attends to those.
  void Attend(int64_t entry, const Window& keys, const Window& values, const Window& y) const {
    const int64_t past = PastOf(entry);
    const auto fresh = [&](const Window& cache) {
      return Window(cache).Select(0, entry).Narrow(1, past, length_);
    };
    Window q = HeadsOf(Op::kQuery, entry);
    const auto rotated = context_.Scratch<float>(tables_ ? q.view().size() : 0);
    if (tables_) {
      const auto position_of = [&](int64_t token) { return PositionOf(entry, token); };
      const Window dense({rotated.data(), q.shape().data(), nullptr, 3, q.view().element_type, Device::kCpu});
      tables_->Rotate(std::exchange(q, dense), dense, position_of);
      tables_->Rotate(HeadsOf(Op::kKey, entry), fresh(keys), position_of);
    } else {
      CopyView(HeadsOf(Op::kKey, entry).view(), fresh(keys).view());
    }
    CopyView(HeadsOf(Op::kValue, entry).view(), fresh(values).view());

    const int64_t window = std::min(attributes_.local_window_size, total_length_);
    const int64_t first = window > 0 ? std::clamp<int64_t>(past + 1 - window, 0, TotalOf(entry)) : 0;
    const int64_t count = TotalOf(entry) - first;
    const auto seen = [&](const Window& cache) {
      return Window(cache).Narrow(0, entry, 1).Narrow(2, first, count);
    };
    routines::StandardMask mask{.softcap = std::max(0.0F, attributes_.softcap),
                                .values = {},
                                .past = past - first,
                                .queries = length_,
                                .limit = count};
    // A single token sees all of those keys.
    if (length_ > 1 && attributes_.causal) mask.right = 0;
    if (length_ > 1 && window > 0) mask.left = window - 1;
    if (const TensorView& bias = inputs_[Op::kAttentionBias]; bias.rank > 0)
      mask.values.emplace(bias)
          .BroadcastTo(std::array{y.shape()[0], y.shape()[1], length_, bias.dims[3]})
          .Narrow(0, entry, 1)
          .Narrow(3, first, count);
    routines::AttentionProblem problem(q.Repeat(0, 1), seen(keys), seen(values),
                                       Window(y).Narrow(0, entry, 1),
                                       attributes_.scale != 0 ? attributes_.scale : NAN, kFloat32);
    routines::RunMaskedAttention(context_, problem, mask, std::nullopt);
  }

 private:
  int64_t TotalOf(int64_t entry) const { return int64_t{inputs_[Op::kSeqlensK].as<int32_t>()[entry]} + 1; }

  /// A first prompt has no past, and may end in padding.
  int64_t PastOf(int64_t entry) const { return length_ == total_length_ ? 0 : TotalOf(entry) - length_; }

  int64_t PositionOf(int64_t entry, int64_t token) const {
    const int64_t* ids = inputs_[Op::kPositionIds].as<int64_t>();
    return ids != nullptr ? ids[entry * length_ + token] : PastOf(entry) + token;
  }

  /// The query, the key or the value, as [heads, length, size].
  Window HeadsOf(size_t input, int64_t entry) const {
    const int64_t count = input == Op::kQuery ? attributes_.num_heads : attributes_.kv_num_heads;
    if (inputs_.Has(Op::kKey))
      return routines::AsHeads(inputs_[input], inputs_.NameOf(input), count, "num_heads").Select(0, entry);
    const int64_t first = input == Op::kQuery ? 0 : attributes_.num_heads + (input == Op::kValue ? count : 0);
    return routines::AsHeads(inputs_[Op::kQuery], "query", QueryHeads(attributes_, inputs_), "num_heads")
        .Select(0, entry)
        .Narrow(0, first, count);
  }

  const Context& context_;
  const Op::Attributes& attributes_;
  const Inputs& inputs_;
  int64_t length_;
  int64_t total_length_;
  std::optional<RotaryTables> tables_;
};

}  // namespace

void GroupQueryAttentionOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  RefuseInputs(inputs, {kHeadSink, kKScale, kVScale, kQNormWeight, kKNormWeight});
  RequireSetting("smooth_softmax", std::max<int64_t>(attributes.smooth_softmax, 0), 0);
  RequireSetting("qk_output", attributes.qk_output, 0);
  RequireSetting("sliding_window_cache", attributes.sliding_window_cache, 0);
  const int64_t heads = attributes.num_heads;
  const int64_t kv_heads = attributes.kv_num_heads;
  if (kv_heads < 1 || heads < 1 || heads > INT32_MAX || heads % kv_heads != 0)
    Fail("num_heads ", heads, " must be a multiple of kv_num_heads ", kv_heads);
  if (attributes.local_window_size < 1 && attributes.local_window_size != -1)
    Fail("local_window_size must be -1 or positive, not ", attributes.local_window_size);
  if (inputs.Has(kKey) != inputs.Has(kValue) || inputs.Has(kPastKey) != inputs.Has(kPastValue))
    Fail("keys and values must be given together");
  ExpectShape(inputs, kQuery, "batch, length, heads * size", {kUnknown, kUnknown, kUnknown});
  const Dims query = inputs[kQuery].shape();
  const int64_t given_heads = QueryHeads(attributes, inputs);
  if (IsKnown(query[2]) && query[2] % given_heads != 0)
    Fail("query ", DimsText(query), " does not divide into ", given_heads, " heads");
  const int64_t size = IsKnown(query[2]) ? query[2] / given_heads : kUnknown;
  for (const size_t input : {kKey, kValue})
    ExpectShape(inputs, input, "batch, length, kv heads * size",
                {query[0], query[1], CountOf(std::array{kv_heads, size})});
  ExpectShape(inputs, kPastKey, "batch, kv heads, places, size", {query[0], kv_heads, kUnknown, size});
  const int64_t capacity = inputs.Has(kPastKey) ? inputs[kPastKey].dims[2] : 0;
  ExpectShape(inputs, kPastValue, "batch, kv heads, places, size", {query[0], kv_heads, capacity, size});
  if (!MayEqual(CountOf(inputs[kSeqlensK].shape()), query[0]))
    Fail("seqlens_k ", DimsText(inputs[kSeqlensK].shape()), " must have a length for each of the batch of ",
         query[0]);
  ExpectShape(inputs, kPositionIds, "batch, length", {query[0], query[1]});
  if (attributes.do_rotary) RotaryTables::Check(inputs, kCosCache, size);
  const bool is_sized = inputs.CanRead(kTotalSequenceLength) && IsKnown(capacity);
  const std::array cache = {
      query[0], kv_heads, is_sized ? std::max(ReadInteger(inputs, kTotalSequenceLength), capacity) : kUnknown,
      size};
  const int32_t type = inputs[kQuery].element_type;
  outputs.Set(kOutput, type, std::array{query[0], query[1], CountOf(std::array{heads, size})});
  outputs.Set(kPresentKey, type, cache);
  outputs.Set(kPresentValue, type, cache);
}

void GroupQueryAttentionOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                                Outputs& outputs) {
  const GroupedHeads heads(context, attributes, inputs);
  const Window y = routines::AsHeads(outputs.Make(kOutput), "output", attributes.num_heads, "num_heads");
  Tensor spares[2];
  const Window keys(CacheFrom(context, inputs[kPastKey], inputs[kQuery].element_type, kPastKey, outputs,
                              kPresentKey, spares[0]));
  const Window values(CacheFrom(context, inputs[kPastValue], inputs[kQuery].element_type, kPastValue, outputs,
                                kPresentValue, spares[1]));
  for (int64_t entry = 0; y.view().size() > 0 && entry < y.shape()[0]; ++entry)
    heads.Attend(entry, keys, values, y);
}

}  // namespace opweave::ops
