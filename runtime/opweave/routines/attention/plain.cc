#include <algorithm>

#include "opweave/base/error.h"
#include "opweave/base/interruption.h"
#include "opweave/memory/scratch.h"
#include "opweave/routines/attention/paths.h"

namespace opweave::routines {
namespace {

using namespace runtime;

template <class C>
class PlainAttention {
 public:
  PlainAttention(const AttentionKernels<C>& kernels, const AttentionProblem& problem, Team team)
      : kernels_(kernels),
        problem_(problem),
        team_(team),
        scores_(kElementTypeOf<C>, {problem.batch, problem.heads, problem.queries, problem.keys}) {}

  void Run() {
    ForEachBlock([this](const Block& block) { MakeScores(block); });
    Modify(problem_.score_mod, "score_mod");
    ForEachBlock([this](const Block& block) { MakeProbabilities(block); });
    Modify(problem_.prob_mod, "prob_mod");
    ForEachBlock([this](const Block& block) { MakeResults(block); });
  }

 private:
  static constexpr int64_t kRows = 128;

  /// Some queries of one head.
  struct Block {
    int64_t batch;
    int64_t head;
    int64_t first;
    int64_t rows;
    C* scores;
  };

  template <class Visit>
  void ForEachBlock(const Visit& visit) const {
    if (scores_.size() == 0 && problem_.y.view().size() == 0) return;
    const int64_t blocks = DivideUp(problem_.queries, kRows);
    team_.ForRanges(problem_.batch * problem_.heads * blocks, [&](int64_t begin, int64_t end) {
      for (int64_t unit = begin; unit < end; ++unit) {
        Interruption::Check();
        const int64_t head = unit / blocks;
        const int64_t first = unit % blocks * kRows;
        visit({head / problem_.heads, head % problem_.heads, first, std::min(kRows, problem_.queries - first),
               scores_.view().as<C>() + (head * problem_.queries + first) * problem_.keys});
      }
    });
  }

  /// c = a b, where a has dense rows.
  void Multiply(const C* a, int64_t a_stride, const Matrix& b, C* c, int64_t rows, int64_t depth,
                int64_t columns) const {
    constexpr int64_t kDepth = 128;
    const int64_t strip_columns = kernels_.gemm.tile_columns;
    if (depth == 0) std::fill_n(c, rows * columns, 0);
    alignas(64) C strip[kDepth * microkernels::kMaxTileBytes / sizeof(C)];
    for (int64_t left = 0; left < columns; left += strip_columns) {
      for (int64_t front = 0; front < depth; front += kDepth) {
        const microkernels::GemmStrip product{a + front,
                                              a_stride,
                                              1,
                                              strip,
                                              strip_columns,
                                              c + left,
                                              columns,
                                              rows,
                                              std::min(kDepth, depth - front),
                                              std::min(strip_columns, columns - left),
                                              front > 0};
        kernels_.load(b.From(front, left), product.depth, product.columns, strip, strip_columns);
        kernels_.gemm.multiply(product);
      }
    }
  }

  void MakeScores(const Block& block) const {
    const int64_t stride = kernels_.Padded(problem_.head_size);
    const Scratch<C> queries(block.rows * stride);
    if (stride > 0)
      kernels_.load(HeadOf(problem_.q, block.batch, block.head).From(block.first), block.rows,
                    problem_.head_size, queries.data(), stride);
    kernels_.scale(queries.data(), block.rows * stride, problem_.scale);
    Multiply(queries.data(), stride,
             HeadOf(problem_.k, block.batch, block.head / problem_.group()).Transposed(), block.scores,
             block.rows, problem_.head_size, problem_.keys);
  }

  void MakeProbabilities(const Block& block) const {
    const int64_t keys = problem_.keys;
    for (C* row = block.scores; row != block.scores + block.rows * keys; row += keys) {
      const bool is_masked = std::all_of(row, row + keys, [](C score) { return score == kHiddenScore<C>; });
      is_masked ? static_cast<void>(std::fill_n(row, keys, 0)) : kernels_.softmax(row, row, keys);
    }
  }

  void MakeResults(const Block& block) const {
    const int64_t size = problem_.value_size;
    const Scratch<C> results(block.rows * size);
    Multiply(block.scores, problem_.keys, HeadOf(problem_.v, block.batch, block.head / problem_.group()),
             results.data(), block.rows, problem_.keys, size);
    if (size > 0)
      kernels_.store(results.data(), size, block.rows, size,
                     HeadOf(problem_.y, block.batch, block.head).From(block.first));
  }

  void Modify(const Modifier* modifier, const char* name) {
    if (modifier == nullptr) return;
    const int32_t type =
        modifier->takes_input_type() ? problem_.q.view().element_type : problem_.softmax_type;
    Tensor seen = type == scores_.element_type() ? scores_ : Tensor(type, scores_.shape());
    if (type != scores_.element_type()) kernels_.StoreWhole(scores_, seen.view());
    WithPlace(name, [&] {
      modifier->ApplyToWhole(seen);
      CheckModified(seen, type, scores_.shape());
    });
    if (seen.data() == scores_.data() && seen.is_dense()) return;
    if (!seen.is_dense()) seen = seen.Clone();
    LoadScores({seen.data(), type, 0});
  }

  /// The packer writes whole vectors, so the last few scores go through a buffer.
  void LoadScores(const Matrix& from) const {
    C* const scores = scores_.view().as<C>();
    const int64_t rest = scores_.size() % kernels_.gemm.lanes;
    const int64_t whole = scores_.size() - rest;
    C last[microkernels::kMaxTileBytes / sizeof(C)];
    kernels_.load(from, 1, whole, scores, 0);
    kernels_.load(from.From(0, whole), 1, rest, last, 0);
    std::copy_n(last, rest, scores + whole);
  }

  const AttentionKernels<C>& kernels_;
  const AttentionProblem& problem_;
  Team team_;
  Tensor scores_;
};

}  // namespace

template <class C>
void RunPlainAttention(const AttentionKernels<C>& kernels, const AttentionProblem& problem, Team team) {
  PlainAttention<C>(kernels, problem, team).Run();
}

template void RunPlainAttention(const AttentionKernels<float>&, const AttentionProblem&, Team);
template void RunPlainAttention(const AttentionKernels<double>&, const AttentionProblem&, Team);

}  // namespace opweave::routines
