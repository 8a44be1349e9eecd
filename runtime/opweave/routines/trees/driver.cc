#include "opweave/routines/trees/driver.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "opweave/routines/trees/ranks.h"
#include "opweave/routines/trees/walk.h"

namespace opweave::trees {
namespace {

using microkernels::kRankLanes;
using microkernels::kSweepRows;
using runtime::DivideUp;
using runtime::RoundUp;
using runtime::Team;

/// Fewer rows than this go one at a time, with a tree in each lane.
constexpr int64_t kFewestRowsInGroup = 5;

/// Which leaf each row reached in each tree of a chunk. A sweep counts from the tree's first leaf, in bytes.
template <class Index>
struct FoundLeaves {
  size_t FirstOf(int64_t tree) const { return sizeof(Index) == 1 ? trees[tree].first_leaf : 0; }
  size_t At(int64_t tree, int64_t row) const { return FirstOf(tree) + leaves[tree * stride + row]; }

  const Tree* trees;
  int64_t tree_count;
  const Index* leaves;
  int64_t stride;
};

template <class Index, size_t... kLane>
void SumOneTarget(const double* weights, const FoundLeaves<Index>& found, int64_t rows, double* sums,
                  std::index_sequence<kLane...> /*lanes*/) {
  for (int64_t row = 0; row < rows; row += sizeof...(kLane)) {
    double totals[sizeof...(kLane)] = {};
    const Index* leaves = found.leaves + row;
    for (int64_t tree = 0; tree < found.tree_count; ++tree, leaves += found.stride) {
      const double* own = weights + found.FirstOf(tree);
      ((totals[kLane] += own[leaves[kLane]]), ...);
    }
    ((sums[row + kLane] = totals[kLane]), ...);
  }
}

template <class Index>
void SumAllTargets(const Forest& forest, const FoundLeaves<Index>& found, int64_t rows, double* sums) {
  const int64_t targets = forest.targets;
  for (int64_t row = 0; row < rows; ++row, sums += targets) {
    const double* leaves[Chunk::kMostTrees];
    for (int64_t tree = 0; tree < found.tree_count; ++tree)
      leaves[tree] = &forest.weights[found.At(tree, row) * targets];
    const auto sum = [&]<size_t... kLane>(int64_t first, std::index_sequence<kLane...>) {
      double totals[sizeof...(kLane)] = {};
      for (int64_t tree = 0; tree < found.tree_count; ++tree)
        ((totals[kLane] += leaves[tree][first + kLane]), ...);
      ((sums[first + kLane] = totals[kLane]), ...);
    };
    int64_t target = 0;
    for (; target + 4 <= targets; target += 4) sum(target, std::make_index_sequence<4>());
    if (targets - target == 3) sum(target, std::make_index_sequence<3>());
    if (targets - target == 2) sum(target, std::make_index_sequence<2>());
    if (targets - target == 1) sum(target, std::make_index_sequence<1>());
  }
}

/// For a least or greatest weight, a total is NaN until its first vote.
template <class Index>
void CastVotes(const Forest& forest, const FoundLeaves<Index>& found, int64_t rows, double* totals) {
  for (int64_t row = 0; row < rows; ++row, totals += forest.targets) {
    for (int64_t tree = 0; tree < found.tree_count; ++tree) {
      const auto [first, last] = forest.vote_ranges[found.At(tree, row)];
      for (const Vote& vote : std::span(forest.votes).subspan(first, last - first)) {
        double& total = totals[vote.target];
        if (forest.aggregate == Aggregate::kMin) {
          total = std::fmin(total, vote.weight);
        } else {
          total = forest.aggregate == Aggregate::kMax ? std::fmax(total, vote.weight) : total + vote.weight;
        }
      }
    }
  }
}

/// Scores some rows, whose ranks stay in the cache while all the trees pass.
class TileScorer {
 public:
  TileScorer(const ops::Context& context, const Forest& forest, const Rows& rows)
      : context_(context),
        forest_(forest),
        rows_(rows),
        kernels_(microkernels::TreesFor(context.instruction_set())),
        padded_(rows.count == 1 ? 1 : RoundUp(rows.count, kRankLanes)),
        blocks_(DivideUp(rows.count, kSweepRows)),
        sweeps_(std::ranges::any_of(forest.chunks, [this](const Chunk& chunk) { return IsSwept(chunk); })),
        ranks_(RoundUp(rows.count, kRankLanes) * forest.columns + kRankLanes),
        bytes_(sweeps_ ? blocks_ * kSweepRows * std::ssize(forest.byte_columns) : 0),
        totals_(rows.count * forest.targets) {}

  /// The numbers that a chunk gives for each row, unless its votes go straight to the totals.
  static int64_t SumsPerRow(const Forest& forest) {
    if (forest.leaves == Leaves::kVotes) return 0;
    return forest.leaves == Leaves::kOneTarget ? 1 : forest.targets;
  }

  /// The team shares the features, and then the chunks.
  void Score(const Team& team, const TakeTotals& take) const {
    team.ForRanges(std::ssize(forest_.features), [&](int64_t begin, int64_t end) {
      RankRows(forest_, std::span(forest_.features).subspan(begin, end - begin), rows_, ranks_.data());
    });
    if (forest_.columns == 0) std::fill_n(ranks_.data(), kRankLanes, 0);
    if (sweeps_) NarrowRanks();
    const bool compares = forest_.aggregate == Aggregate::kMin || forest_.aggregate == Aggregate::kMax;
    const std::span totals(totals_.data(), rows_.count * forest_.targets);
    std::ranges::fill(totals, compares ? std::numeric_limits<double>::quiet_NaN() : 0);
    const int64_t chunks = std::ssize(forest_.chunks);
    const int64_t size = padded_ * SumsPerRow(forest_);
    const bool is_shared = team.threads() > 1 && size > 0;
    const runtime::Scratch<double> sums(size * (is_shared ? chunks : 1));
    (is_shared ? team : Team()).ForRanges(chunks, [&](int64_t begin, int64_t end) {
      const runtime::Scratch<uint32_t> leaves(Chunk::kMostTrees * std::max(padded_, kSweepRows));
      const runtime::Scratch<Straggler> stragglers(padded_);
      for (int64_t index = begin; index < end; ++index) {
        if (index % 16 == 15 || rows_.count > kSweepRows) context_.CheckStop();
        SumChunk(forest_.chunks[index], leaves.data(), stragglers.data(),
                 sums.data() + (is_shared ? index * size : 0));
        if (!is_shared) AddToTotals(forest_.chunks[index], sums.data());
      }
    });
    for (int64_t index = 0; is_shared && index < chunks; ++index)
      AddToTotals(forest_.chunks[index], &sums[index * size]);
    if (compares)
      std::ranges::replace_if(
          totals, [](double total) { return std::isnan(total); }, 0.0);
    if (forest_.aggregate == Aggregate::kAverage && !forest_.trees.empty()) {
      for (double& total : totals) total /= static_cast<double>(forest_.trees.size());
    }
    take(rows_.first, rows_.count, totals.data());
  }

 private:
  /// A node of a sweep, for a whole block, takes about as long as two steps of one row's walk.
  bool IsSwept(const Chunk& chunk) const {
    return kernels_ != nullptr && chunk.can_be_swept && rows_.count > 1 &&
           2 * blocks_ * chunk.sweep_nodes < padded_ * (chunk.steps + chunk.trees);
  }

  int8_t* BytesOf(int64_t block) const {
    return bytes_.data() + block * kSweepRows * std::ssize(forest_.byte_columns);
  }

  void NarrowRanks() const {
    for (int64_t block = 0; block < blocks_; ++block) {
      const uint32_t* ranks = &ranks_[block * kSweepRows * forest_.columns];
      const int64_t groups = std::min(kSweepRows, padded_ - block * kSweepRows) / kRankLanes;
      int8_t* bytes = BytesOf(block);
      for (const auto& [column, first_threshold] : forest_.byte_columns) {
        kernels_->narrow(ranks + column * kRankLanes, forest_.columns * kRankLanes, groups, first_threshold,
                         bytes);
        bytes += kSweepRows;
      }
    }
  }

  void SumChunk(const Chunk& chunk, uint32_t* leaves, Straggler* stragglers, double* sums) const {
    const Tree* trees = &forest_.trees[chunk.first_tree];
    if (rows_.count == 1) {
      WalkTrees(forest_, chunk, ranks_.data(), leaves);
      return Sum(FoundLeaves<uint32_t>{trees, chunk.trees, leaves, 1}, 0, 1, sums);
    }
    if (!IsSwept(chunk)) {
      for (int64_t tree = 0; tree < chunk.trees; ++tree)
        WalkRows(forest_, trees[tree], ranks_.data(), padded_, leaves + tree * padded_, stragglers);
      return Sum(FoundLeaves<uint32_t>{trees, chunk.trees, leaves, padded_}, 0, rows_.count, sums);
    }
    auto* bytes = reinterpret_cast<uint8_t*>(leaves);
    for (int64_t block = 0; block < blocks_; ++block) {
      for (int64_t tree = 0; tree < chunk.trees; ++tree) {
        kernels_->sweep(forest_.sweep_nodes.data() + trees[tree].first_sweep_node, trees[tree].sweep_nodes,
                        BytesOf(block), bytes + tree * kSweepRows);
      }
      const int64_t top = block * kSweepRows;
      Sum(FoundLeaves<uint8_t>{trees, chunk.trees, bytes, kSweepRows}, top,
          std::min(kSweepRows, rows_.count - top), sums);
    }
  }

  template <class Index>
  void Sum(const FoundLeaves<Index>& found, int64_t top, int64_t count, double* sums) const {
    if (forest_.leaves == Leaves::kVotes)
      return CastVotes(forest_, found, count, &totals_[top * forest_.targets]);
    if (forest_.leaves == Leaves::kAllTargets)
      return SumAllTargets(forest_, found, count, sums + top * forest_.targets);
    if (rows_.count == 1)
      return SumOneTarget(forest_.weights.data(), found, 1, sums, std::make_index_sequence<1>());
    SumOneTarget(forest_.weights.data(), found, count, sums + top, std::make_index_sequence<kRankLanes>());
  }

  void AddToTotals(const Chunk& chunk, const double* sums) const {
    const int64_t count = rows_.count * SumsPerRow(forest_);
    const int64_t stride = forest_.leaves == Leaves::kOneTarget ? forest_.targets : 1;
    double* totals = &totals_[chunk.target];
    for (int64_t at = 0; at < count; ++at) totals[at * stride] += sums[at];
  }

  const ops::Context& context_;
  const Forest& forest_;
  Rows rows_;
  const microkernels::TreeMicrokernels* kernels_;
  int64_t padded_;  ///< The rows of whole groups.
  int64_t blocks_;
  bool sweeps_;
  runtime::Scratch<uint32_t> ranks_;
  runtime::Scratch<int8_t> bytes_;
  runtime::Scratch<double> totals_;
};

/// The rows of a tile. More of them make better use of a large tree once it is in the cache.
int64_t TileRows(const Forest& forest, int64_t sums_per_row) {
  constexpr int64_t kTileBytes = 256 << 10;
  constexpr int64_t kMostRows = 1024;
  const int64_t row_bytes =
      4 * forest.columns + std::ssize(forest.byte_columns) + 8 * (forest.targets + sums_per_row);
  const int64_t rows = std::min(kTileBytes / row_bytes, kMostRows);
  // A sweep is worth a tile that is a few times too large.
  if (rows >= kSweepRows / 8) return std::max(rows / kSweepRows, int64_t{1}) * kSweepRows;
  return std::max(rows / kRankLanes, int64_t{1}) * kRankLanes;
}

}  // namespace

void ScoreRows(const ops::Context& context, const Forest& forest, const runtime::TensorView& x, int64_t rows,
               const TakeTotals& take) {
  // A step takes about as long as moving this many bytes.
  constexpr double kBytesPerStep = 4;
  constexpr int64_t kStepsPerRank = 8;
  constexpr int64_t kFewestRowsPerThread = 2 * kSweepRows;
  const double steps =
      static_cast<double>(rows) * static_cast<double>(forest.steps + kStepsPerRank * forest.columns);
  const Team team = context.TeamForBytes(static_cast<int64_t>(std::min(steps * kBytesPerStep, 0x1p52)));
  const int64_t threads = team.threads();
  const int64_t sums_per_row = TileScorer::SumsPerRow(forest);
  // With few rows, each thread takes some of the trees, which then stay in its own cache.
  const bool shares_trees = threads > 1 && rows < threads * kFewestRowsPerThread && sums_per_row > 0;
  int64_t tile_rows = TileRows(forest, sums_per_row * (shares_trees ? std::ssize(forest.chunks) : 1));
  if (!shares_trees && threads > 1) {
    const int64_t even = DivideUp(rows, RoundUp(DivideUp(rows, tile_rows), threads));
    tile_rows = RoundUp(even, even > kSweepRows ? kSweepRows : kRankLanes);
  }
  if (rows < kFewestRowsInGroup) tile_rows = 1;
  (shares_trees ? Team() : team).ForRanges(DivideUp(rows, tile_rows), [&](int64_t begin, int64_t end) {
    for (int64_t first = begin * tile_rows; first < std::min(end * tile_rows, rows); first += tile_rows) {
      if (first > 0) context.CheckStop();
      TileScorer(context, forest, {x, first, std::min(tile_rows, rows - first)})
          .Score(shares_trees ? Team{team.executor, threads} : Team(), take);
    }
  });
}

}  // namespace opweave::trees
