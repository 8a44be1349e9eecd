// What the classifiers and regressors of ai.onnx.ml share: rows of features in, and labels and scores out.
#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "opweave/op/contract.h"

namespace opweave::ops {

enum class PostTransform { kNone, kSoftmax, kLogistic, kSoftmaxZero, kProbit };

template <class Choice>
PostTransform PostTransformOf(Choice choice) {
  if (choice == Choice::kSoftmax) return PostTransform::kSoftmax;
  if (choice == Choice::kLogistic) return PostTransform::kLogistic;
  if (choice == Choice::kSoftmaxZero) return PostTransform::kSoftmaxZero;
  return choice == Choice::kProbit ? PostTransform::kProbit : PostTransform::kNone;
}

double Logistic(double x);

/// The rows of the first input, which is [rows, features] or one row. Throws unless a row can have this many
/// features.
int64_t CountRows(const Inputs& inputs, int64_t features = kUnknown);

/// Adds one row, if it is not empty, to each of `count`.
void AddToRows(std::span<const double> addends, double* rows, int64_t count);

/// Transforms `count` rows of scores in place, and rounds them into the rows of `target` from `first` on.
void WriteScores(PostTransform transform, double* scores, int64_t first, int64_t count,
                 const TensorView& target);

/// The labels of a classifier.
class ClassLabels {
 public:
  /// Throws unless exactly one of the lists is given.
  ClassLabels(std::span<const int64_t> numbers, std::span<const std::string_view> texts);

  int64_t count() const { return std::ssize(numbers_) + std::ssize(texts_); }
  int32_t element_type() const { return texts_.empty() ? kInt64 : kString; }

  void Write(int64_t label, const TensorView& target, int64_t at) const {
    texts_.empty() ? void(target.as<int64_t>()[at] = numbers_[label])
                   : CopyElement(texts_[label], target.as<std::string>()[at]);
  }

 private:
  std::span<const int64_t> numbers_;
  std::span<const std::string_view> texts_;
};

/// The two outputs of a classifier.
class Classification {
 public:
  static void Infer(const ClassLabels& labels, int64_t rows, int64_t scores, OutputFacts& outputs);

  Classification(const ClassLabels& labels, PostTransform transform, Outputs& outputs)
      : labels_(labels), transform_(transform), chosen_(outputs.Make(0)), scores_(outputs.Make(1)) {}

  void WriteLabel(int64_t row, int64_t label) const { labels_.Write(label, chosen_, row); }
  void WriteScores(int64_t first, int64_t count, double* scores) const {
    ops::WriteScores(transform_, scores, first, count, scores_);
  }

  /// For a score for each class. The first of the greatest wins.
  void WriteBest(int64_t first, int64_t count, double* scores) const;

  /// For two classes and one score s. The second wins if s is over `threshold`. The first scores total - s,
  /// or -s before a logistic function.
  void WriteBinary(int64_t first, int64_t count, const double* scores, double total, double threshold) const;

 private:
  ClassLabels labels_;
  PostTransform transform_;
  TensorView chosen_;
  TensorView scores_;
};

}  // namespace opweave::ops
