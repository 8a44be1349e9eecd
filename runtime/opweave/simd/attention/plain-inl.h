// Attention through the whole tensor of scores, for a modifier that needs it.
#if defined(OPWEAVE_SIMD_ATTENTION_PLAIN_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OPWEAVE_SIMD_ATTENTION_PLAIN_INL_H
#undef OPWEAVE_SIMD_ATTENTION_PLAIN_INL_H
#else
#define OPWEAVE_SIMD_ATTENTION_PLAIN_INL_H
#endif

#include "opweave/base/error.h"
#include "opweave/base/interruption.h"
#include "opweave/simd/attention/tiles-inl.h"
#include "opweave/simd/templates/softmax-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {

/// Rounds a dense tensor of C into one of the same shape.
template <class C>
void StoreWhole(const runtime::Tensor& from, const runtime::TensorView& to) {
  StoreRows(from.values<C>().data(), 0, 1, from.size(), HeadMatrix(runtime::Window(to), 0, 0));
}

template <class C>
class PlainAttention {
 public:
  PlainAttention(const AttentionProblem& problem, runtime::Team team)
      : problem_(problem),
        team_(team),
        scores_(runtime::kElementTypeOf<C>, {problem.batch, problem.heads, problem.queries, problem.keys}) {}

  void Run() {
    ForEachBlock([this](const Block& block) HWY_ATTR { MakeScores(block); });
    Modify(problem_.score_mod, "score_mod");
    ForEachBlock([this](const Block& block) HWY_ATTR { MakeProbabilities(block); });
    Modify(problem_.prob_mod, "prob_mod");
    ForEachBlock([this](const Block& block) HWY_ATTR { MakeResults(block); });
  }

 private:
  static constexpr int64_t kLanes = Tile<C>::kLanes;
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
    const int64_t blocks = runtime::DivideUp(problem_.queries, kRows);
    team_.ForRanges(problem_.batch * problem_.heads * blocks, [&](int64_t begin, int64_t end) HWY_ATTR {
      for (int64_t unit = begin; unit < end; ++unit) {
        runtime::Interruption::Check();
        const int64_t head = unit / blocks;
        const int64_t first = unit % blocks * kRows;
        visit({head / problem_.heads, head % problem_.heads, first, std::min(kRows, problem_.queries - first),
               scores_.view().as<C>() + (head * problem_.queries + first) * problem_.keys});
      }
    });
  }

  /// c = a b, where a has dense rows.
  static void Multiply(const C* a, int64_t a_stride, const HeadMatrix& b, C* c, int64_t rows, int64_t depth,
                       int64_t columns) {
    constexpr int64_t kStrip = Tile<C>::kColumns;
    constexpr int64_t kDepth = 128;
    if (depth == 0) std::fill_n(c, rows * columns, 0);
    HWY_ALIGN C strip[kDepth * kStrip];
    for (int64_t left = 0; left < columns; left += kStrip) {
      for (int64_t front = 0; front < depth; front += kDepth) {
        const StripProduct<C> product{a + front,
                                      a_stride,
                                      1,
                                      strip,
                                      kStrip,
                                      c + left,
                                      columns,
                                      rows,
                                      std::min(kDepth, depth - front),
                                      std::min(kStrip, columns - left),
                                      front > 0};
        LoadTile(b.From(front, left), product.depth, product.columns, strip, kStrip);
        MultiplyStrip(product);
      }
    }
  }

  void MakeScores(const Block& block) const {
    const int64_t stride = runtime::RoundUp(problem_.head_size, kLanes);
    const runtime::Scratch<C> queries(block.rows * stride);
    if (stride > 0)
      LoadTile(HeadMatrix(problem_.q, block.batch, block.head).From(block.first), block.rows,
               problem_.head_size, queries.data(), stride);
    ScaleRow<C>(queries.data(), block.rows * stride, problem_.scale);
    Multiply(queries.data(), stride,
             HeadMatrix(problem_.k, block.batch, block.head / problem_.group()).Transposed(), block.scores,
             block.rows, problem_.head_size, problem_.keys);
  }

  void MakeProbabilities(const Block& block) const {
    const int64_t keys = problem_.keys;
    for (C* row = block.scores; row != block.scores + block.rows * keys; row += keys) {
      const bool is_masked = std::all_of(row, row + keys, [](C score) { return score == -kInfinity; });
      is_masked ? static_cast<void>(std::fill_n(row, keys, 0)) : SoftmaxOfRow(row, row, keys);
    }
  }

  void MakeResults(const Block& block) const {
    const int64_t size = problem_.value_size;
    const runtime::Scratch<C> results(block.rows * size);
    Multiply(block.scores, problem_.keys, HeadMatrix(problem_.v, block.batch, block.head / problem_.group()),
             results.data(), block.rows, problem_.keys, size);
    if (size > 0)
      StoreRows(results.data(), size, block.rows, size,
                HeadMatrix(problem_.y, block.batch, block.head).From(block.first));
  }

  void Modify(const runtime::Modifier* modifier, const char* name) {
    if (modifier == nullptr) return;
    const int32_t type =
        modifier->takes_input_type() ? problem_.q.view().element_type : problem_.softmax_type;
    runtime::Tensor seen = type == scores_.element_type() ? scores_ : runtime::Tensor(type, scores_.shape());
    if (type != scores_.element_type()) StoreWhole<C>(scores_, seen.view());
    WithPlace(name, [&] {
      modifier->ApplyToWhole(seen);
      runtime::CheckModified(seen, type, scores_.shape());
    });
    if (seen.data() == scores_.data() && seen.is_dense()) return;
    if (!seen.is_dense()) seen = seen.Clone();
    VisitFloatType<C>(type, [&]<class T>(T) HWY_ATTR {
      const T* from = seen.view().as<T>();
      ForEachStep<kLanes>(seen.size(), [&](auto step) HWY_ATTR {
        step.Store(Cast<C>(step.Load(from)), scores_.view().as<C>());
      });
    });
  }

  const AttentionProblem& problem_;
  runtime::Team team_;
  runtime::Tensor scores_;
};

}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
