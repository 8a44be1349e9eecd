#include "opweave/ops/ml/svm_classifier.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "opweave/ops/common/scores.h"
#include "opweave/ops/common/states.h"
#include "opweave/ops/common/support_vectors.h"

namespace opweave::ops {
namespace {

/// The sizes that the attributes imply.
struct SvmSizes {
  explicit SvmSizes(const SvmClassifierOp::Attributes& attributes)
      : classes(ClassLabels(attributes.classlabels_ints, attributes.classlabels_strings).count()),
        pairs(classes * (classes - 1) / 2) {
    for (const int64_t count : attributes.vectors_per_class) {
      if (count < 0 || count > std::ssize(attributes.support_vectors)) Fail("vectors_per_class has ", count);
      vectors += count;
    }
    features = vectors == 0
                   ? FeaturesPerFunction("coefficients", attributes.coefficients.size(), classes)
                   : FeaturesPerFunction("support_vectors", attributes.support_vectors.size(), vectors);
    const auto require = [](const char* name, size_t size, int64_t needed) {
      if (static_cast<int64_t>(size) != needed) Fail(name, " has ", size, " entries, but needs ", needed);
    };
    if (attributes.rho.empty()) Fail("rho is empty");
    if (vectors == 0) return;
    require("vectors_per_class", attributes.vectors_per_class.size(), classes);
    require("coefficients", attributes.coefficients.size(), (classes - 1) * vectors);
    require("rho", attributes.rho.size(), pairs);
    require("prob_b", attributes.prob_b.size(), std::ssize(attributes.prob_a));
    if (!attributes.prob_a.empty()) require("prob_a", attributes.prob_a.size(), pairs);
  }

  int64_t classes;
  int64_t pairs;
  int64_t vectors = 0;
  int64_t features;
};

/// The probabilities p that best explain the pairwise ones, by the second method of Wu, Lin and Weng (2004):
/// they minimise p Q p, one coordinate at a time. `wins` is [classes, classes]. It stops when LIBSVM does, as
/// the trained model's own predictions do.
void CoupleProbabilities(const Context& context, const double* wins, int64_t classes, double* p) {
  constexpr int kMostRounds = 100;
  const double tolerance = 0.005 / static_cast<double>(classes);
  const auto q = context.Scratch<double>(classes * (classes + 1));
  double* const slopes = &q[classes * classes];
  for (int64_t i = 0; i < classes; ++i) {
    double diagonal = 0;
    for (int64_t j = 0; j < classes; ++j) {
      if (j == i) continue;
      diagonal += wins[j * classes + i] * wins[j * classes + i];
      q[i * classes + j] = -wins[j * classes + i] * wins[i * classes + j];
    }
    q[i * classes + i] = diagonal;
  }
  std::fill_n(p, classes, 1 / static_cast<double>(classes));
  for (int round = 0; round < kMostRounds; ++round) {
    for (int64_t i = 0; i < classes; ++i)
      slopes[i] = std::inner_product(p, p + classes, &q[i * classes], 0.0);
    double cost = std::inner_product(p, p + classes, slopes, 0.0);
    if (std::none_of(slopes, slopes + classes,
                     [&](double slope) { return std::abs(slope - cost) >= tolerance; }))
      return;
    for (int64_t i = 0; i < classes; ++i) {
      const double* row = &q[i * classes];
      const double step = (cost - slopes[i]) / row[i];
      const double shrink = 1 / (1 + step);
      p[i] += step;
      cost = (cost + step * (step * row[i] + 2 * slopes[i])) * shrink * shrink;
      for (int64_t j = 0; j < classes; ++j) {
        slopes[j] = (slopes[j] + step * row[j]) * shrink;
        p[j] *= shrink;
      }
    }
  }
}

/// Writes one row's label and scores. `margins` has one for each pair of classes, and is positive if the
/// first wins.
void ElectClass(const Context& context, const SvmClassifierOp::Attributes& attributes, int64_t classes,
                double* margins, int64_t row, const Classification& results) {
  constexpr double kLeastProbability = 1e-7;
  const bool has_probabilities = !attributes.prob_a.empty();
  const auto memory = context.Scratch<double>(classes * (1 + (has_probabilities ? classes : 0)));
  double* const tally = memory.data();
  double* const wins = tally + classes;
  std::fill_n(tally, classes, 0);
  for (int64_t i = 0, pair = 0; i < classes; ++i) {
    for (int64_t j = i + 1; j < classes; ++j, ++pair) {
      ++tally[margins[pair] > 0 ? i : j];
      if (!has_probabilities) continue;
      const double chance = Logistic(-(margins[pair] * attributes.prob_a[pair] + attributes.prob_b[pair]));
      wins[i * classes + j] = std::clamp(chance, kLeastProbability, 1 - kLeastProbability);
      wins[j * classes + i] = 1 - wins[i * classes + j];
    }
  }
  results.WriteLabel(row, std::max_element(tally, tally + classes) - tally);
  if (has_probabilities) {
    CoupleProbabilities(context, wins, classes, tally);
    return results.WriteScores(row, 1, tally);
  }
  double both[] = {-margins[0], margins[0]};
  results.WriteScores(row, 1, classes == 2 ? both : margins);
}

}  // namespace

struct SvmClassifierOp::State {
  std::optional<LinearModel> linear;
  std::optional<SupportVectors> vectors;
  /// For each class: what its vectors add to its margin against each of the others.
  std::vector<LinearFunctions<double>> shares;
};

void SvmClassifierOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  const SvmSizes sizes(attributes);
  const bool scores_pairs = sizes.vectors > 0 && attributes.prob_a.empty() && sizes.classes > 2;
  Classification::Infer({attributes.classlabels_ints, attributes.classlabels_strings},
                        CountRows(inputs, sizes.features), scores_pairs ? sizes.pairs : sizes.classes,
                        outputs);
}

std::shared_ptr<const SvmClassifierOp::State> SvmClassifierOp::Prepare(InstructionSet instruction_set,
                                                                       const Attributes& attributes,
                                                                       const Inputs& /*constants*/) {
  const SvmSizes sizes(attributes);
  auto state = std::make_shared<State>();
  if (sizes.vectors == 0) {
    state->linear.emplace(attributes.coefficients, std::vector<float>(sizes.classes, attributes.rho[0]),
                          sizes.classes, instruction_set);
    return state;
  }
  state->vectors.emplace(SvmKernel::From(attributes), attributes.support_vectors, sizes.vectors,
                         instruction_set);
  const std::vector<double> coefficients(attributes.coefficients.begin(), attributes.coefficients.end());
  for (const double* first = coefficients.data(); const int64_t count : attributes.vectors_per_class) {
    state->shares.emplace_back(first, sizes.classes - 1, count, sizes.vectors, instruction_set);
    first += count;
  }
  return state;
}

void SvmClassifierOp::Run(const Context& context, const State* state, const Attributes& attributes,
                          const Inputs& inputs, Outputs& outputs) {
  const auto model = StateOrNew<SvmClassifierOp>(context, state, attributes, inputs);
  const SvmSizes sizes(attributes);
  const Classification results({attributes.classlabels_ints, attributes.classlabels_strings},
                               PostTransformOf(attributes.post_transform), outputs);
  if (model->linear)
    return model->linear->Score(context, inputs[kX], [&](int64_t first, int64_t count, double* scores) {
      results.WriteBest(first, count, scores);
    });
  const int64_t others = sizes.classes - 1;
  const auto write = [&](int64_t first, int64_t count, double* kernels) {
    const auto shares = context.Scratch<double>(sizes.classes * count * others);
    const auto margins = context.Scratch<double>(sizes.pairs);
    const auto share = [&](int64_t label, int64_t row) { return &shares[(label * count + row) * others]; };
    for (int64_t label = 0; label < sizes.classes; ++label) {
      model->shares[label].Apply(context, kernels, count, sizes.vectors, share(label, 0));
      kernels += attributes.vectors_per_class[label];
    }
    for (int64_t row = 0; row < count; ++row) {
      for (int64_t i = 0, pair = 0; i < sizes.classes; ++i) {
        for (int64_t j = i + 1; j < sizes.classes; ++j, ++pair)
          margins[pair] = share(i, row)[j - 1] + share(j, row)[i] + attributes.rho[pair];
      }
      ElectClass(context, attributes, sizes.classes, margins.data(), first + row, results);
    }
  };
  model->vectors->Evaluate(context, inputs[kX], std::cref(write));
}

}  // namespace opweave::ops
