#include "opweave/routines/quantized/integer_filters.h"

#include <functional>
#include <numeric>
#include <utility>

#include "opweave/base/strided_copy.h"
#include "opweave/base/window.h"
#include "opweave/routines/convolution/problem.h"

namespace opweave::routines {

using namespace runtime;

IntegerFilters::IntegerFilters(const TensorView& weights, const TensorView& zeros, int64_t groups,
                               bool joins_taps, InstructionSet instruction_set, Reuse reuse)
    : kernels_(&microkernels::QuantizedFor(instruction_set)),
      groups_(groups),
      group_inputs_(weights.dims[1]),
      group_outputs_(weights.dims[0] / groups),
      joined_taps_(joins_taps && weights.rank > 2 ? weights.shape().back() : 1),
      segments_(ElementCount(weights.shape().subspan(2)) / joined_taps_),
      group_vectors_(DivideUp(group_outputs_, kernels_->lanes)),
      group_strips_(DivideUp(group_outputs_, kernels_->tile_columns)),
      sums_(outputs() + kernels_->lanes) {
  // So many products of two differences of bytes stay below 2^24.
  constexpr int64_t kMostFloatTaps = 256;
  if (groups > 1 && group_inputs_ == 1 && group_outputs_ == 1 && weights.rank <= 4 &&
      segments_ <= kMostFloatTaps) {
    if (kernels_->in_runs != nullptr) kernels_ = kernels_->in_runs;
    PackDepthwise(Tensor::CopyOf(weights), zeros, instruction_set);
    return;
  }
  const Tensor dense = Tensor::CopyOf(WithChannelsLast(weights).view());
  auto* const bytes = dense.view().as<int8_t>();
  const bool is_unsigned = weights.element_type == kUint8;
  if (is_unsigned) {
    std::transform(bytes, bytes + dense.size(), bytes,
                   [](int8_t byte) { return static_cast<int8_t>(byte ^ INT8_MIN); });
  }
  const int64_t depth = segments_ * joined_taps_ * group_inputs_;
  zeros_.resize(sums_.size());
  for (int64_t output = 0; output < outputs(); ++output) {
    const int8_t* row = bytes + output * depth;
    zeros_[output] = ByteAt(zeros, output) - (is_unsigned ? 128 : 0);
    // It wraps around, as the totals do.
    sums_[output] = static_cast<int32_t>(std::accumulate(row, row + depth, 0U) - zeros_[output] * depth);
  }
  if (std::ranges::all_of(zeros_, std::logical_not())) zeros_.clear();

  const microkernels::QuantizedMicrokernels& for_any_weights = *kernels_;
  if (for_any_weights.in_runs != nullptr && reuse == Reuse::kOften && dense.size() > 0 &&
      depth <= INT32_MAX) {
    Pack(*for_any_weights.in_runs, bytes);
    if (TryCuttingIntoRuns()) return;
  }
  Pack(for_any_weights, bytes);
}

void IntegerFilters::PackDepthwise(const Tensor& weights, const TensorView& zeros,
                                   InstructionSet instruction_set) {
  const Tensor floats(kFloat32, weights.shape());
  const std::span values(floats.view().as<float>(), floats.size());
  for (int64_t at = 0; at < weights.size(); ++at) {
    const int32_t value = ByteAt(weights.view(), at) - ByteAt(zeros, at / segments_);
    values[at] = static_cast<float>(value);
    sums_[at / segments_] += value;
  }
  as_floats_.emplace(floats.view(), TensorView(), groups_, false, instruction_set);
  if (kernels_->convolve_depthwise == nullptr || weights.shape() != Shape{groups_, 1, 3, 3} ||
      std::ranges::any_of(values, [](float value) { return value < INT8_MIN || value > INT8_MAX; }))
    return;
  const int64_t block = 4 * kernels_->lanes;
  as_depthwise_bytes_.resize(12 * RoundUp(groups_, block));
  for (int64_t at = 0; at < weights.size(); ++at) {
    const int64_t place = microkernels::DepthwisePlaceOf(at / 9, kernels_->lanes);
    as_depthwise_bytes_[((place / block * 3 + at % 3) * block + place % block) * 4 + at % 9 / 3] =
        static_cast<int8_t>(values[at]);
  }
}

void IntegerFilters::Pack(const microkernels::QuantizedMicrokernels& kernels, const int8_t* weights) {
  const int64_t step = kernels.step_elements();
  const int64_t length = joined_taps_ * group_inputs_;
  const int64_t depth = segments_ * length;
  kernels_ = &kernels;
  steps_ = DivideUp(length, step);

  // Lays rows of `depth` out as the columns of a strip of this width.
  const auto interleave = [&](const int8_t* from, int64_t columns, const int8_t* to, int64_t width) {
    const int64_t whole_steps = length / step;
    const auto copy = [&](int64_t first_step, int64_t steps, int64_t run) {
      if (steps == 0 || run == 0) return;
      CopyAxis axes[] = {{segments_, length, steps_ * width * step},
                         {steps, step, width * step},
                         {columns, depth, step},
                         {run, 1, 1}};
      StridedCopy(reinterpret_cast<const std::byte*>(from + first_step * step),
                  reinterpret_cast<std::byte*>(const_cast<int8_t*>(to) + first_step * width * step), 1, axes);
    };
    copy(0, whole_steps, step);
    copy(whole_steps, 1, length % step);
  };
  packed_ = Tensor(kInt8, {groups_ * group_vectors_, segments_ * steps_, kernels_->lanes * step});
  Clear(packed_.view());
  for (int64_t index = 0; index < strips(); ++index) {
    const IntegerFilterStrip strip = Strip(index);
    interleave(weights + strip.columns.begin * depth, strip.columns.size(), strip.weights, strip.width);
  }
  if (zeros_.empty()) return;
  ones_.weights.assign(segments_ * steps_ * kernels_->lanes * step, 0);
  interleave(std::vector<int8_t>(depth, 1).data(), 1, ones_.weights.data(), kernels_->lanes);
}

bool IntegerFilters::TryCuttingIntoRuns() {
  // The end of a run costs about as much as a step. In int16, a step costs this many.
  constexpr double kWidenedCost = 2.2;
  std::vector<StripInRuns> cut;
  int64_t bytes = 0;
  int64_t cost = 0;
  for (int64_t index = 0; index < strips(); ++index) {
    const IntegerFilterStrip strip = Strip(index);
    const StripInRuns& in_runs = cut.emplace_back(CutIntoRuns(strip.weights, segments_, steps_, strip.width));
    bytes += std::ssize(in_runs.weights);
    cost += std::ssize(in_runs.weights) + std::ssize(in_runs.runs) * strip.width * kernels_->step_elements();
  }
  if (static_cast<double>(cost) > kWidenedCost * static_cast<double>(packed_.size())) return false;
  packed_ = {};
  packed_ = Tensor(kInt8, {bytes});
  int64_t start = 0;
  for (StripInRuns& strip : cut) {
    std::ranges::copy(strip.weights, packed_.view().as<int8_t>() + start);
    strip_starts_.push_back(std::exchange(start, start + std::ssize(strip.weights)));
    runs_.push_back(std::move(strip.runs));
  }
  if (!zeros_.empty()) ones_ = CutIntoRuns(ones_.weights.data(), segments_, steps_, kernels_->lanes);
  return true;
}

IntegerFilterStrip IntegerFilters::Strip(int64_t index) const {
  const int64_t lanes = kernels_->lanes;
  const int64_t group = index / group_strips_;
  const Interval vectors = PartOf(group_vectors_, group_strips_, index % group_strips_);
  const int64_t first = group * group_outputs_;
  const Interval columns{first + vectors.begin * lanes,
                         first + std::min(vectors.end * lanes, group_outputs_)};
  const int8_t* weights = packed_.view().as<int8_t>();
  if (!runs_.empty())
    return {group, columns, vectors.size() * lanes, weights + strip_starts_[index], runs_[index]};
  const int64_t vector_bytes = segments_ * steps_ * lanes * kernels_->step_elements();
  return {group, columns, vectors.size() * lanes,
          weights + (group * group_vectors_ + vectors.begin) * vector_bytes};
}

}  // namespace opweave::routines
