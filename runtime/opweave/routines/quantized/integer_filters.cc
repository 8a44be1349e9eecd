#include "opweave/routines/quantized/integer_filters.h"

#include <functional>
#include <utility>

#include "opweave/base/window.h"
#include "opweave/routines/quantized/column_lists.h"

namespace opweave::routines {

using namespace runtime;
using microkernels::Matrix;

IntegerFilters::IntegerFilters(const TensorView& weights, const TensorView& zeros, int64_t groups,
                               InputOrder order, InstructionSet instruction_set, Reuse reuse)
    : kernels_(&microkernels::QuantizedFor(instruction_set)),
      groups_(groups),
      group_inputs_(weights.dims[1]),
      group_outputs_(weights.dims[0] / groups),
      joined_taps_(order.joins_taps && weights.rank > 2 ? weights.shape().back() : 1),
      segments_(ElementCount(weights.shape().subspan(2)) / joined_taps_),
      group_vectors_(DivideUp(group_outputs_, kernels_->lanes)),
      group_strips_(DivideUp(group_outputs_, kernels_->tile_columns)),
      sums_(outputs() + kernels_->lanes) {
  // With more, a dot product of bytes repays transposing the images.
  constexpr int64_t kFewOutputs = 8;
  constexpr int64_t kFewProducts = 128;
  const int64_t products = ElementCount(weights.shape().subspan(1));
  if (products > 0 &&
      (IsDepthwise() || (order.is_planar && (group_outputs_ <= kFewOutputs || products <= kFewProducts))))
    TryPackingAsFloats(Tensor::CopyOf(weights), zeros, instruction_set);
  if (is_depthwise_in_floats()) return;
  zeros_.resize(sums_.size());
  const int64_t listed = zeros.element_type != kUndefinedType ? zeros.size() : 1;
  for (int64_t output = 0; output < listed; ++output)
    zeros_[output] = ByteAt(zeros, output) - (weights.element_type == kUint8 ? 128 : 0);
  if (listed == 1) std::fill_n(zeros_.begin(), outputs(), +zeros_[0]);

  Window outputs_last = WithChannelsLast(weights);
  for (size_t axis = 1; axis < weights.rank; ++axis) outputs_last.Swap(axis - 1, axis);
  const bool is_ready = weights.rank == 2 && outputs_last.stride(1) == 1;
  const Tensor copy = is_ready ? Tensor() : Tensor::CopyOf(outputs_last.view());
  Matrix rows(is_ready ? weights.data : copy.data(), weights.element_type,
              is_ready ? outputs_last.stride(0) : outputs());
  const Tensor centred = reuse == Reuse::kOften ? TryCentring(rows) : Tensor();
  if (centred.size() > 0) rows = Matrix(centred.data(), kInt8, outputs());

  const microkernels::QuantizedMicrokernels& for_any_weights = *kernels_;
  if (for_any_weights.in_runs != nullptr && reuse == Reuse::kOften && weights.size() > 0 &&
      weights.size() / outputs() <= INT32_MAX) {
    Pack(*for_any_weights.in_runs, rows);
    if (TryCuttingIntoRuns()) return;
  }
  Pack(for_any_weights, rows);
}

Tensor IntegerFilters::TryCentring(const Matrix& weights) {
  if (std::ranges::all_of(zeros_, std::logical_not())) return {};
  const int64_t depth = segments_ * joined_taps_ * group_inputs_;
  const int64_t columns = outputs();
  const uint8_t flip = weights.type == kUint8 ? 0x80 : 0;
  Tensor centred(kInt8, {depth, columns});
  for (int64_t row = 0; row < depth; ++row) {
    const uint8_t* from = weights.From(row).as<uint8_t>();
    int8_t* to = centred.view().as<int8_t>() + row * columns;
    int32_t lost = 0;
    for (int64_t column = 0; column < columns; ++column) {
      const int32_t value = static_cast<int8_t>(from[column] ^ flip) - zeros_[column];
      to[column] = static_cast<int8_t>(value);
      lost |= value ^ to[column];
    }
    if (lost != 0) return {};
  }
  std::ranges::fill(zeros_, 0);
  return centred;
}

void IntegerFilters::TryPackingAsFloats(const Tensor& weights, const TensorView& zeros,
                                        InstructionSet instruction_set) {
  // An input is at most 255 from its zero point, and float32 holds every whole number up to 2^24.
  constexpr int64_t kMostMagnitude = (1 << 24) / UINT8_MAX;
  const Tensor floats(kFloat32, weights.shape());
  const std::span values(floats.view().as<float>(), floats.size());
  const int64_t products = weights.size() / outputs();
  int64_t greatest = 0;
  for (int64_t output = 0; output < outputs(); ++output) {
    const int32_t zero = ByteAt(zeros, output);
    int64_t magnitude = 0;
    for (int64_t at = output * products; at < (output + 1) * products; ++at) {
      const int32_t value = ByteAt(weights.view(), at) - zero;
      magnitude += std::abs(value);
      values[at] = static_cast<float>(value);
      sums_[output] = static_cast<int32_t>(int64_t{sums_[output]} + value);
    }
    greatest = std::max(greatest, magnitude);
  }
  are_floats_exact_ = greatest <= kMostMagnitude;
  if (!are_floats_exact_ &&
      !(IsDepthwise() && std::ranges::max(weights.view().shape().subspan(2)) <= kExactFloatProducts))
    return;
  as_floats_.emplace(floats.view(), TensorView(), groups_, false, instruction_set);
  if (!IsDepthwise()) return;
  if (kernels_->in_runs != nullptr) kernels_ = kernels_->in_runs;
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

ZeroRemoval IntegerFilters::CheapestZeroRemoval() const {
  if (std::ranges::all_of(zeros_, std::logical_not())) return ZeroRemoval::kNone;
  if (strips() == 1 && outputs() % kernels_->lanes != 0) return ZeroRemoval::kLastColumn;
  // Widening slows every step by a twelfth. Sums of the rows cost one more vector, and one more step.
  const auto share_of = [](int64_t count) { return 1 / static_cast<double>(std::max<int64_t>(count, 1)); };
  const bool widening_pays = share_of(group_vectors_) + share_of(segments_ * steps_) > share_of(12);
  return kernels_->left_type == kInt16 && widening_pays ? ZeroRemoval::kWidening : ZeroRemoval::kRowSums;
}

void IntegerFilters::FillColumnWithOnes(int8_t* strip, int64_t width, int64_t column) const {
  const int64_t step = kernels_->step_elements();
  for (int64_t segment = 0; segment < segments_; ++segment)
    FillWithOnes(*kernels_, joined_taps_ * group_inputs_, width,
                 strip + (segment * steps_ * width + column) * step);
}

void IntegerFilters::Pack(const microkernels::QuantizedMicrokernels& kernels, const Matrix& weights) {
  // So many rows stay in the cache while each strip takes its columns.
  constexpr int64_t kBlockDepth = 64;
  const int64_t step = kernels.step_elements();
  const int64_t length = joined_taps_ * group_inputs_;
  kernels_ = &kernels;
  steps_ = DivideUp(length, step);
  zero_removal_ = CheapestZeroRemoval();
  packed_ = Tensor(kInt8, {groups_ * group_vectors_, segments_ * steps_, kernels.lanes * step});
  ListStrips();
  std::ranges::fill(sums_, 0);
  for (int64_t segment = 0; segment < segments_; ++segment) {
    for (int64_t front = 0; front < length; front += kBlockDepth) {
      for (int64_t index = 0; index < strips(); ++index) {
        const IntegerFilterStrip& strip = Strip(index);
        const int64_t left = strip.columns.begin;
        kernels.pack_steps(
            {.first = weights.From(segment * length + front, left).as<uint8_t>(),
             .stride = weights.row_stride,
             .depth = std::min(kBlockDepth, length - front),
             .columns = strip.columns.size(),
             .is_signed = weights.type == kInt8,
             .steps = const_cast<int8_t*>(strip.weights) + (segment * steps_ * step + front) * strip.width,
             .sums = &sums_[left],
             .padding = zero_removal_ == ZeroRemoval::kWidening ? &zeros_[left] : nullptr});
      }
    }
  }
  // They wrap around, as the totals do.
  for (int64_t output = 0; output < outputs(); ++output)
    sums_[output] = static_cast<int32_t>(sums_[output] - zeros_[output] * segments_ * length);

  ones_ = {};
  if (zero_removal_ == ZeroRemoval::kLastColumn) {
    FillColumnWithOnes(packed_.view().as<int8_t>(), Strip(0).width, Strip(0).width - 1);
  } else if (zero_removal_ == ZeroRemoval::kWidening) {
    for (const int32_t zero : zeros_) zero_pairs_.insert(zero_pairs_.end(), 2, static_cast<int16_t>(zero));
  } else if (zero_removal_ == ZeroRemoval::kRowSums) {
    ones_.weights.resize(segments_ * steps_ * kernels.lanes * step);
    FillColumnWithOnes(ones_.weights.data(), kernels.lanes, 0);
  }
}

bool IntegerFilters::TryCuttingIntoRuns() {
  // The end of a run costs about as much as a step. A step in int16, of half the elements, costs this many.
  constexpr double kWidenedCost = 1.1;
  std::vector<StripInRuns> cut;
  int64_t bytes = 0;
  int64_t cost = 0;
  for (int64_t index = 0; index < strips(); ++index) {
    const IntegerFilterStrip& strip = Strip(index);
    const StripInRuns& in_runs = cut.emplace_back(CutIntoRuns(strip.weights, segments_, steps_, strip.width));
    bytes += std::ssize(in_runs.weights);
    cost += std::ssize(in_runs.weights) + std::ssize(in_runs.runs) * strip.width * kernels_->step_elements();
  }
  const int64_t widened_cost = packed_.size() / steps_ * DivideUp(joined_taps_ * group_inputs_, 2);
  if (static_cast<double>(cost) > kWidenedCost * static_cast<double>(widened_cost)) return false;
  packed_ = {};
  packed_ = Tensor(kInt8, {bytes});
  int8_t* next = packed_.view().as<int8_t>();
  for (int64_t index = 0; index < strips(); ++index) {
    strips_[index].weights = next;
    strips_[index].runs = runs_.emplace_back(std::move(cut[index].runs));
    next = std::ranges::copy(cut[index].weights, next).out;
  }
  if (zero_removal_ == ZeroRemoval::kRowSums)
    ones_ = CutIntoRuns(ones_.weights.data(), segments_, steps_, kernels_->lanes);
  return true;
}

void IntegerFilters::ListStrips() {
  const int64_t lanes = kernels_->lanes;
  const int64_t column_bytes = segments_ * steps_ * kernels_->step_elements();
  const int8_t* weights = packed_.view().as<int8_t>();
  strips_.clear();
  strips_.reserve(strips());
  for (int64_t index = 0; index < strips(); ++index) {
    const int64_t group = index / group_strips_;
    const Interval columns = PartOf(group_outputs_, group_strips_, index % group_strips_, lanes);
    const int64_t first = group * group_outputs_;
    const int64_t width = RoundUp(columns.size(), lanes);
    strips_.push_back({group, {first + columns.begin, first + columns.end}, width, weights});
    weights += width * column_bytes;
  }
}

void FillWithOnes(const microkernels::QuantizedMicrokernels& kernels, int64_t length, int64_t width,
                  int8_t* column) {
  const int64_t step = kernels.step_elements();
  for (int64_t front = 0; front < length; front += step)
    std::fill_n(column + front * width, std::min(step, length - front), 1);
}

void AddUpRows(const microkernels::QuantizedMicrokernels& kernels, const microkernels::IntegerStrip& by_ones,
               int32_t* sums) {
  static constexpr int32_t kNoOffsets[kSpareElements] = {};
  const microkernels::WordResults results{sums, 1, 1, kNoOffsets};
  kernels.multiply_integers({.a_rows = by_ones.a_rows,
                             .a_offsets = by_ones.a_offsets,
                             .b = by_ones.b,
                             .rows = by_ones.rows,
                             .segments = by_ones.segments,
                             .steps = by_ones.steps,
                             .columns = by_ones.columns,
                             .runs = by_ones.runs,
                             .words = &results});
}

}  // namespace opweave::routines
