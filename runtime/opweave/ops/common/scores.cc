#include "opweave/ops/common/scores.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "opweave/ops/common/numbers.h"

namespace opweave::ops {
namespace {

/// By Winitzki's approximation of the inverse error function, as in ONNX's reference and in ONNX Runtime. Its
/// relative error is under 0.002.
double Probit(double probability) {
  constexpr double kShape = 0.147;
  const double x = 2 * probability - 1;
  const double logarithm = std::log((1 - x) * (1 + x));
  const double middle = 2 / (std::numbers::pi * kShape) + logarithm / 2;
  return std::copysign(std::sqrt(2 * (std::sqrt(middle * middle - logarithm / kShape) - middle)), x);
}

/// With `keeps_zeros`, a score of about 0 has no share.
void SoftmaxOfScores(std::span<double> scores, bool keeps_zeros) {
  constexpr double kAboutZero = 1e-7;
  const double peak = *std::ranges::max_element(scores);
  double total = 0;
  for (double& score : scores) {
    score = keeps_zeros && std::abs(score) <= kAboutZero ? 0 : std::exp(score - peak);
    total += score;
  }
  for (double& score : scores) score = total == 0 ? 0 : score / total;
}

}  // namespace

double Logistic(double x) { return 1 / (1 + std::exp(-x)); }

int64_t CountRows(const Inputs& inputs, int64_t features) {
  const TensorView& x = inputs[0];
  if (x.rank != 1 && x.rank != 2)
    Fail("x must be [rows, features] or one row, but has shape ", DimsText(x.shape()));
  if (!MayEqual(x.shape().back(), features))
    Fail("the model takes ", features, " features, but x has shape ", DimsText(x.shape()));
  return x.rank == 1 ? 1 : x.dims[0];
}

void AddToRows(std::span<const double> addends, double* rows, int64_t count) {
  for (; count > 0 && !addends.empty(); --count) {
    for (const double addend : addends) *rows++ += addend;
  }
}

void WriteScores(PostTransform transform, double* scores, int64_t first, int64_t count,
                 const TensorView& target) {
  const int64_t width = target.dims[1];
  const std::span all(scores, count * width);
  if (transform == PostTransform::kLogistic || transform == PostTransform::kProbit) {
    std::ranges::transform(all, scores, transform == PostTransform::kLogistic ? Logistic : Probit);
  } else if (transform != PostTransform::kNone) {
    for (size_t at = 0; at < all.size(); at += width)
      SoftmaxOfScores(all.subspan(at, width), transform == PostTransform::kSoftmaxZero);
  }
  WriteFloats(scores, count * width, target, first * width);
}

ClassLabels::ClassLabels(std::span<const int64_t> numbers, std::span<const std::string_view> texts)
    : numbers_(numbers), texts_(texts) {
  if (numbers.empty() == texts.empty()) Fail("needs one list of class labels, of either ints or strings");
}

void Classification::Infer(const ClassLabels& labels, int64_t rows, int64_t scores, OutputFacts& outputs) {
  const int64_t shape[] = {rows, scores};
  outputs.Set(0, labels.element_type(), Dims(shape).first(1));
  outputs.Set(1, kFloat32, shape);
}

void Classification::WriteBest(int64_t first, int64_t count, double* scores) const {
  const int64_t width = scores_.dims[1];
  for (int64_t row = 0; row < count; ++row) {
    const double* own = scores + row * width;
    // Scores that tie once they are rounded are a tie.
    const auto is_less = [](double a, double b) { return static_cast<float>(a) < static_cast<float>(b); };
    WriteLabel(first + row, std::max_element(own, own + width, is_less) - own);
  }
  WriteScores(first, count, scores);
}

void Classification::WriteBinary(int64_t first, int64_t count, const double* scores, double total,
                                 double threshold) const {
  for (int64_t row = first; row < first + count; ++row, ++scores) {
    WriteLabel(row, static_cast<float>(*scores) > threshold ? 1 : 0);
    if (transform_ != PostTransform::kLogistic) {
      double pair[] = {total - *scores, *scores};
      WriteScores(row, 1, pair);
      continue;
    }
    // The scores are s and -s, and one exponential gives both without cancellation.
    const double odds = std::exp(-std::abs(*scores));
    const double greater = 1 / (1 + odds);
    float* pair = scores_.as<float>() + 2 * row;
    const int winner = *scores > 0 ? 1 : 0;
    pair[winner] = static_cast<float>(greater);
    pair[1 - winner] = static_cast<float>(odds * greater);
  }
}

}  // namespace opweave::ops
