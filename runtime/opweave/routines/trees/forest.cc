#include "opweave/routines/trees/forest.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <numeric>

#include "opweave/base/error.h"
#include "opweave/routines/trees/splits.h"

namespace opweave::trees {
namespace {

using microkernels::kRankLanes;
using microkernels::kThresholdsPerByte;

constexpr uint32_t kNodeBytes = sizeof(WalkNode);

/// What lies below a link, with a shared part counted once for each path to it.
struct Summary {
  static constexpr int64_t kNoTarget = -1;
  static constexpr int64_t kSeveralTargets = -2;

  static int64_t Common(int64_t a, int64_t b) {
    if (a == kNoTarget || b == kNoTarget) return a == kNoTarget ? b : a;
    return a == b ? a : kSeveralTargets;
  }

  static Summary Above(const Summary& a, const Summary& b) {
    constexpr double kCountless = 1e30;
    return {std::min(a.leaves + b.leaves, kCountless),
            1 + (a.leaves * a.mean_depth + b.leaves * b.mean_depth) / (a.leaves + b.leaves),
            1 + std::max(a.depth, b.depth), Common(a.target, b.target)};
  }

  double leaves = 1;
  double mean_depth = 0;
  uint32_t depth = 0;
  int64_t target = kNoTarget;
};

/// A split's column of ranks, and the rank of its threshold.
struct RankTest {
  uint32_t column;
  uint32_t threshold;
};

class ForestBuilder {
 public:
  ForestBuilder(const Ensemble& ensemble, Forest& forest)
      : ensemble_(ensemble), forest_(forest), splits_(SplitsOf(ensemble)), children_(splits_.size()) {
    constexpr size_t kMostNodes = size_t{1} << 25;
    const size_t size = splits_.size() + ensemble.roots.size();
    if (size > kMostNodes) Fail("the trees have over ", kMostNodes, " nodes");
    unfolding_budget_ = static_cast<double>(2 * size + 4 * microkernels::kSweepLeaves);
  }

  void Build() {
    Summarise();
    RankThresholds();
    std::vector<Link> roots = ensemble_.roots;
    const bool adds = ensemble_.aggregate == Aggregate::kSum || ensemble_.aggregate == Aggregate::kAverage;
    const auto target_of = [this](Link root) { return SummaryOf(root).target; };
    const bool has_one_target = adds && std::ranges::count(roots, Summary::kSeveralTargets, target_of) == 0;
    if (has_one_target) std::ranges::stable_sort(roots, {}, target_of);
    for (const Link root : roots) AddTree(root, has_one_target ? std::max<int64_t>(target_of(root), 0) : 0);
    // A weight for each target must not take far more room than the votes do.
    const bool is_dense = forest_.targets <= 8 * (std::ssize(ensemble_.votes) + 64) /
                                                 (std::max(std::ssize(sources_), ensemble_.leaf_count) + 1);
    forest_.leaves =
        has_one_target ? Leaves::kOneTarget : (adds && is_dense ? Leaves::kAllTargets : Leaves::kVotes);
    FillLeaves();
  }

 private:
  const Summary& SummaryOf(Link link) const { return link < 0 ? leaf_summaries_[~link] : summaries_[link]; }

  void Summarise() {
    leaf_summaries_.resize(ensemble_.leaf_count);
    for (const Vote& vote : ensemble_.votes) {
      int64_t& target = leaf_summaries_[vote.leaf].target;
      target = Summary::Common(target, vote.target);
    }
    summaries_.resize(splits_.size());
    for (const Link link : ChildrenFirst(splits_))
      summaries_[link] = Summary::Above(SummaryOf(splits_[link].left), SummaryOf(splits_[link].right));
  }

  void RankThresholds() {
    struct Use {
      int64_t feature;
      uint64_t threshold;
      size_t split;
      auto operator<=>(const Use&) const = default;
    };
    std::vector<Use> uses(splits_.size());
    for (size_t index = 0; index < uses.size(); ++index)
      uses[index] = {splits_[index].feature, splits_[index].threshold, index};
    std::sort(uses.begin(), uses.end());
    tests_.resize(splits_.size());
    for (auto use = uses.begin(); use != uses.end();) {
      Feature feature{use->feature, forest_.thresholds.size(), 0, {-1, -1}};
      std::vector<uint64_t> sorted;
      for (; use != uses.end() && use->feature == feature.position; ++use) {
        if (sorted.empty() || sorted.back() != use->threshold) sorted.push_back(use->threshold);
        int32_t& column = feature.columns[splits_[use->split].sends_nan_right ? 1 : 0];
        if (column < 0) column = static_cast<int32_t>(forest_.columns++);
        tests_[use->split] = {static_cast<uint32_t>(column), static_cast<uint32_t>(sorted.size() - 1)};
      }
      feature.depth = static_cast<int32_t>(std::bit_width(sorted.size()));
      forest_.thresholds.resize(feature.table + (size_t{1} << feature.depth), UINT64_MAX);
      // In a perfect search tree, the trailing zeros of a place in the sorted order tell its height.
      for (size_t place = 1; place <= sorted.size(); ++place) {
        const size_t index = (place | size_t{1} << feature.depth) >> (std::countr_zero(place) + 1);
        forest_.thresholds[feature.table + index] = sorted[place - 1];
      }
      forest_.features.push_back(feature);
    }
  }

  void AddTree(Link root, int64_t target) {
    const Summary& summary = SummaryOf(root);
    const auto typical = static_cast<uint32_t>(std::lround(summary.mean_depth));
    Tree tree{NewNodes(1), summary.depth <= typical + 2 ? summary.depth : typical};
    const bool can_be_swept =
        summary.leaves <= std::min<double>(microkernels::kSweepLeaves, unfolding_budget_);
    if (can_be_swept) {
      unfolding_budget_ -= summary.leaves;
      tree.first_leaf = sources_.size();
      tree.first_sweep_node = forest_.sweep_nodes.size();
      tree.sweep_nodes = static_cast<uint32_t>(summary.leaves) - 1;
      Unfold(root, tree.root, tree.first_leaf);
    } else {
      AddByLevels(root, tree.root);
    }
    std::vector<Chunk>& chunks = forest_.chunks;
    if (chunks.empty() || chunks.back().trees == Chunk::kMostTrees || chunks.back().target != target)
      chunks.push_back({.first_tree = std::ssize(forest_.trees), .target = target});
    Chunk& chunk = chunks.back();
    ++chunk.trees;
    chunk.steps += tree.steps;
    chunk.sweep_nodes += tree.sweep_nodes;
    chunk.can_be_swept = chunk.can_be_swept && can_be_swept;
    forest_.steps += tree.steps + 1;
    forest_.trees.push_back(tree);
  }

  uint32_t NewNodes(size_t count) {
    forest_.nodes.resize(forest_.nodes.size() + count);
    return (forest_.nodes.size() - count) * kNodeBytes;
  }

  void SetLeaf(uint32_t node, Link link) {
    forest_.nodes[node / kNodeBytes] = {0, WalkNode::kLeaf | static_cast<uint32_t>(sources_.size()), node};
    sources_.push_back(~link);
  }

  void SetSplit(uint32_t node, Link link, uint32_t left) {
    forest_.nodes[node / kNodeBytes] = {tests_[link].column * uint32_t{kRankLanes}, tests_[link].threshold,
                                        left};
  }

  /// Lays a small tree out for walking and for sweeping, with a copy of a shared part for each path.
  void Unfold(Link link, uint32_t node, uint32_t first_leaf) {
    if (link < 0) return SetLeaf(node, link);
    const auto repeated = [](size_t byte) { return static_cast<uint32_t>(byte & 0xFF) * 0x01010101U; };
    const RankTest test = tests_[link];
    const size_t first = sources_.size() - first_leaf;
    const ByteColumn source{test.column, test.threshold / kThresholdsPerByte * kThresholdsPerByte};
    const auto [column, is_new] =
        byte_columns_.emplace(std::pair(source.column, source.first_threshold), byte_columns_.size());
    if (is_new) forest_.byte_columns.push_back(source);
    forest_.sweep_nodes.push_back(
        {static_cast<uint32_t>(column->second * microkernels::kSweepRows),
         repeated(test.threshold - source.first_threshold + 128), repeated(first),
         repeated(first + static_cast<size_t>(SummaryOf(splits_[link].left).leaves))});
    const uint32_t left = NewNodes(2);
    SetSplit(node, link, left);
    Unfold(splits_[link].left, left, first_leaf);
    Unfold(splits_[link].right, left + kNodeBytes, first_leaf);
  }

  /// The upper levels, which every row visits, lie together. A shared split has its children once.
  void AddByLevels(Link root, uint32_t root_node) {
    std::vector<std::pair<Link, uint32_t>> queue = {{root, root_node}};
    for (size_t next = 0; next < queue.size(); ++next) {
      const auto [link, node] = queue[next];
      if (link < 0) {
        SetLeaf(node, link);
        continue;
      }
      uint32_t& left = children_[link];
      if (left == 0) {
        left = NewNodes(2);
        queue.insert(queue.end(), {{splits_[link].left, left}, {splits_[link].right, left + kNodeBytes}});
      }
      SetSplit(node, link, left);
    }
  }

  void FillLeaves() {
    std::vector<Vote> votes = ensemble_.votes;
    std::ranges::stable_sort(votes, {}, &Vote::leaf);
    std::vector<size_t> starts(ensemble_.leaf_count + 1);
    for (const Vote& vote : votes) ++starts[vote.leaf + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    if (forest_.leaves == Leaves::kVotes) {
      for (const int64_t source : sources_)
        forest_.vote_ranges.emplace_back(starts[source], starts[source + 1]);
      forest_.votes = std::move(votes);
      return;
    }
    const int64_t width = forest_.leaves == Leaves::kOneTarget ? 1 : forest_.targets;
    std::vector<double> merged(ensemble_.leaf_count * width);
    for (const Vote& vote : votes) merged[vote.leaf * width + (width == 1 ? 0 : vote.target)] += vote.weight;
    forest_.weights.reserve(sources_.size() * width);
    for (const int64_t source : sources_)
      forest_.weights.insert(forest_.weights.end(), &merged[source * width], &merged[source * width] + width);
  }

  const Ensemble& ensemble_;
  Forest& forest_;
  std::vector<Split> splits_;
  std::vector<Summary> summaries_;
  std::vector<Summary> leaf_summaries_;
  std::vector<RankTest> tests_;
  std::vector<uint32_t> children_;  ///< By split: its left child's node, or 0 before it has one.
  std::vector<int64_t> sources_;    ///< For each leaf of the forest, the ensemble's.
  std::map<std::pair<uint32_t, uint32_t>, size_t> byte_columns_;
  double unfolding_budget_;  ///< Leaves. It keeps a small model whose trees share nodes from growing.
};

}  // namespace

Forest::Forest(const Ensemble& ensemble) : targets(ensemble.targets), aggregate(ensemble.aggregate) {
  ForestBuilder(ensemble, *this).Build();
}

}  // namespace opweave::trees
