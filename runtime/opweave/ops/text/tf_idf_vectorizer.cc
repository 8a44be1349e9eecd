#include "opweave/ops/text/tf_idf_vectorizer.h"

#include <algorithm>
#include <unordered_map>

#include "opweave/ops/common/states.h"
#include "opweave/ops/common/vocabulary.h"

namespace opweave::ops {

/// The n-grams are a trie over the tokens' positions in the pool. Node 0 is its root.
struct TfIdfVectorizerOp::State {
  explicit State(const Tensor& pool) : tokens(pool) {}

  uint64_t EdgeOf(int64_t node, int64_t token) const { return node * (tokens.size() + 1) + token; }

  void Add(std::span<const int64_t> gram, int64_t number) {
    int64_t node = 0;
    for (const int64_t token : gram) {
      node = children.emplace(EdgeOf(node, token), std::ssize(grams)).first->second;
      if (node == std::ssize(grams)) grams.push_back(-1);
    }
    if (grams[node] >= 0) Fail("n-gram ", number, " of the pool repeats n-gram ", grams[node]);
    grams[node] = number;
  }

  /// Calls found(gram) for each occurrence in a row.
  template <class Found>
  void Search(const Context& context, const Attributes& attributes, std::span<const int64_t> row,
              const Found& found) const {
    const int64_t size = std::ssize(row);
    const int64_t most_skips = attributes.max_gram_length > 1 ? std::min(attributes.max_skip_count, size) : 0;
    for (int64_t step = 1; step <= most_skips + 1; ++step) {
      if (step > 1) context.CheckStop();
      // A skip makes no new 1-gram.
      const int64_t shortest = std::max<int64_t>(attributes.min_gram_length, step > 1 ? 2 : 1);
      for (int64_t start = 0; start < size; ++start) {
        for (int64_t at = start, length = 1, node = 0; at < size && length <= attributes.max_gram_length;
             at += step, ++length) {
          const auto child = row[at] < tokens.size() ? children.find(EdgeOf(node, row[at])) : children.end();
          if (child == children.end()) break;
          node = child->second;
          if (length >= shortest && grams[node] >= 0) found(grams[node]);
        }
      }
    }
  }

  Vocabulary tokens;
  std::unordered_map<uint64_t, int64_t> children;
  std::vector<int64_t> grams = {-1};  ///< For each node, the number of the n-gram that ends there, or -1.
};

void TfIdfVectorizerOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  const TensorView& x = inputs[kX];
  if (x.rank > 2) Fail("x must be [rows, tokens] or one row, but has shape ", DimsText(x.shape()));
  if (attributes.ngram_indexes.empty()) Fail("ngram_indexes is empty");
  const auto [least, greatest] = std::ranges::minmax(attributes.ngram_indexes);
  if (least < 0 || greatest == INT64_MAX) Fail("ngram_indexes has ", least < 0 ? least : greatest);
  const int64_t shape[] = {x.rank == 2 ? x.dims[0] : 1, greatest + 1};
  outputs.Set(kY, kFloat32, Dims(shape).last(x.rank == 2 ? 2 : 1));
}

std::shared_ptr<const TfIdfVectorizerOp::State> TfIdfVectorizerOp::Prepare(InstructionSet /*instruction_set*/,
                                                                           const Attributes& attributes,
                                                                           const Inputs& /*constants*/) {
  if (attributes.min_gram_length < 1 || attributes.max_gram_length < attributes.min_gram_length)
    Fail("no n-gram has a length from ", attributes.min_gram_length, " to ", attributes.max_gram_length);
  if (attributes.max_skip_count < 0)
    Fail("max_skip_count must not be negative, but is ", attributes.max_skip_count);
  const Tensor pool =
      EitherList("pool_int64s", attributes.pool_int64s, "pool_strings", attributes.pool_strings);
  auto state = std::make_shared<State>(pool);
  std::vector<int64_t> tokens(pool.size());
  state->tokens.Find(pool.view(), tokens.data());
  const std::span<const int64_t> starts = attributes.ngram_counts;
  int64_t grams = 0;
  for (int64_t length = 1; length <= std::ssize(starts); ++length) {
    const int64_t first = starts[length - 1];
    const int64_t end = length < std::ssize(starts) ? starts[length] : pool.size();
    if (first < 0 || end < first || end > pool.size() || (end - first) % length != 0)
      Fail("ngram_counts puts the ", length, "-grams from ", first, " to ", end, " in a pool of ",
           pool.size());
    for (int64_t at = first; at < end; at += length)
      state->Add(std::span(tokens).subspan(at, length), grams++);
  }
  if (std::ssize(attributes.ngram_indexes) < grams)
    Fail("ngram_indexes has ", attributes.ngram_indexes.size(), " entries for ", grams, " n-grams");
  if (!attributes.weights.empty() && attributes.weights.size() != attributes.ngram_indexes.size())
    Fail("weights has ", attributes.weights.size(), " entries, but ngram_indexes has ",
         attributes.ngram_indexes.size());
  return state;
}

void TfIdfVectorizerOp::Run(const Context& context, const State* state, const Attributes& attributes,
                            const Inputs& inputs, Outputs& outputs) {
  const auto pool = StateOrNew<TfIdfVectorizerOp>(context, state, attributes, inputs);
  const TensorView& x = inputs[kX];
  const auto tokens = context.Scratch<int64_t>(x.size());
  pool->tokens.Find(x, tokens.data());
  const TensorView y = outputs.Make(kY);
  Clear(y, context.TeamFor(y));
  if (x.size() == 0) return;
  const int64_t rows = x.rank == 2 ? x.dims[0] : 1;
  const size_t length = x.size() / rows;
  const bool is_weighted = attributes.mode != Attributes::Mode::kTf && !attributes.weights.empty();
  context.TeamFor(8 * x.size(), kInt64).ForRanges(rows, [&](int64_t begin, int64_t end) {
    context.CheckStop();
    std::vector<int64_t> found;
    for (int64_t row = begin; row < end; ++row) {
      float* columns = y.as<float>() + row * y.shape().back();
      found.clear();
      pool->Search(context, attributes, {&tokens[row * length], length}, [&](int64_t gram) {
        if (columns[attributes.ngram_indexes[gram]]++ == 0) found.push_back(gram);
      });
      for (const int64_t gram : found) {
        float& count = columns[attributes.ngram_indexes[gram]];
        count = (attributes.mode == Attributes::Mode::kIdf ? 1 : count) *
                (is_weighted ? attributes.weights[gram] : 1);
      }
    }
  });
}

}  // namespace opweave::ops
