#include "opweave/model/modifier/tile_evaluator.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "opweave/base/error.h"
#include "opweave/base/strided_copy.h"

namespace opweave::runtime {
namespace {

/// A few values of this many elements fit in the first-level cache. It is a whole tile with AVX2, whose keys'
/// positions are then packed once for all its strips.
constexpr int64_t kBlockElements = 1152;

int64_t WidthOf(const TileProgram::Term& term) { return static_cast<int64_t>(ElementSize(term.type)); }

}  // namespace

TileEvaluator::TileEvaluator(const TileProgram& program)
    : program_(program),
      terms_(program.terms()),
      row_axis_(program.geometry().keys_are_rows ? TileProgram::kKey : TileProgram::kQuery),
      column_axis_(program.geometry().keys_are_rows ? TileProgram::kQuery : TileProgram::kKey),
      row_length_(program.geometry().row_length()),
      block_rows_(
          RoundUp(DivideUp(kBlockElements, row_length_), kMaxLoopStep / std::gcd(kMaxLoopStep, row_length_))),
      tile_bounds_(program),
      block_bounds_(program),
      states_(terms_.size()),
      values_(terms_.size()),
      replacements_(terms_.size()),
      pruned_for_(terms_.size()) {
  if (std::ranges::any_of(terms_, &Term::follows_diagonals)) diagonals_.emplace(program);
  int64_t width = 0;
  for (const Term& term : terms_) width += WidthOf(term);
  // What lies beside a tile is computed too, and must not be a slow subnormal.
  storage_ = Tensor(kUint8, {width * block_rows_ * row_length_});
  std::byte* next = storage_.view().bytes();
  std::memset(next, 0, storage_.size_bytes());
  for (size_t index = 0; index < terms_.size(); ++index)
    states_[index].buffer = std::exchange(next, next + WidthOf(terms_[index]) * block_rows_ * row_length_);
}

bool TileEvaluator::Hides(const ScoreTile& tile) {
  Enter(tile);
  return Classify(program_.result()) == Uniformity::kMinusInfinity;
}

bool TileEvaluator::ProvesHidden(const ScoreTile& block) {
  block_bounds_.Enter(block);
  return block_bounds_.ProvesHidden();
}

void TileEvaluator::Apply(const ScoreTile& tile, void* scores) {
  Enter(tile);
  Prune(program_.result());
  const size_t result = replacements_[program_.result()];
  if (terms_[result].kind == Term::Kind::kScores) return;
  const int64_t width = WidthOf(terms_[result]);
  for (int64_t row = 0; row < rows_; row += block_rows_) {
    const Block block =
        BlockAt(row, block_rows_, static_cast<std::byte*>(scores) + row * row_length_ * width);
    const BlockValue& value = Evaluate(result, block, block.scores);
    CopyAxis run{block.rows * row_length_, value.held ? 0 : width, width};
    if (value.data != block.scores) StridedCopy(value.data, block.scores, width, {&run, 1});
  }
}

void TileEvaluator::Enter(const ScoreTile& tile) {
  if (tile_number_ != 0 && tile == tile_) return;
  tile_ = tile;
  rows_ = row_axis_ == TileProgram::kKey ? tile.keys : tile.queries;
  columns_ = row_axis_ == TileProgram::kKey ? tile.queries : tile.keys;
  ++tile_number_;
}

TileEvaluator::Block TileEvaluator::BlockAt(int64_t first_row, int64_t most_rows, std::byte* scores) {
  return {first_row, std::min(most_rows, rows_ - first_row), ++block_number_, scores};
}

Uniformity TileEvaluator::Classify(size_t index) {
  State& state = states_[index];
  if (state.tile == tile_number_) return state.uniformity;
  const Term& term = terms_[index];
  std::atomic<Uniformity>* shared =
      term.uniformity_cache ? &term.uniformity_cache[program_.CacheIndexOf(term, tile_)] : nullptr;
  state.uniformity = shared != nullptr ? shared->load(std::memory_order_relaxed) : Uniformity::kUnknown;
  if (state.uniformity == Uniformity::kUnknown) {
    state.uniformity = Deduce(index);
    if (shared != nullptr) shared->store(state.uniformity, std::memory_order_relaxed);
  }
  state.tile = tile_number_;
  return state.uniformity;
}

Uniformity TileEvaluator::Deduce(size_t index) {
  const Term& term = terms_[index];
  const std::vector<size_t>& inputs = term.step.inputs;
  if (term.type == kBool) {
    if (std::exchange(bounded_tile_, tile_number_) != tile_number_) tile_bounds_.Enter(tile_);
    if (tile_bounds_.TruthOf(index) != Uniformity::kUnknown) return tile_bounds_.TruthOf(index);
  }
  if (term.meaning == Term::Meaning::kSameNumber) return Classify(inputs[0]);
  if (term.meaning == Term::Meaning::kSum) {
    // The second is more often the mask, and then the first need not be looked at.
    if (Classify(inputs[1]) == Uniformity::kMinusInfinity ||
        Classify(inputs[0]) == Uniformity::kMinusInfinity)
      return Uniformity::kMinusInfinity;
    return Classify(inputs[0]) == Classify(inputs[1]) ? Classify(inputs[0]) : Uniformity::kMixed;
  }
  if (term.meaning == Term::Meaning::kWhere) {
    const Uniformity condition = Classify(inputs[0]);
    if (condition != Uniformity::kMixed) return Classify(inputs[condition == Uniformity::kTrue ? 1 : 2]);
    if (term.reads_scores)
      return Classify(inputs[1]) == Classify(inputs[2]) ? Classify(inputs[1]) : Uniformity::kMixed;
  }
  return term.reads_scores || !(term.type == kBool || IsFloatType(term.type)) ? Uniformity::kMixed
                                                                              : Inspect(index);
}

/// Computes the term until it shows two different values. One row is usually enough for that.
Uniformity TileEvaluator::Inspect(size_t index) {
  const Term& term = terms_[index];
  if (term.kind == Term::Kind::kTensor) {
    const std::byte* origin = OriginOf(term, {});
    const int64_t keys = term.Varies(TileProgram::kKey) ? tile_.keys : 1;
    if (keys == 1 || term.strides[TileProgram::kKey] == WidthOf(term))
      return UniformityOf(origin, term.type, tile_.queries, keys, term.strides[TileProgram::kQuery]);
  }
  Uniformity found = Uniformity::kUnknown;
  const int64_t rows = term.Varies(row_axis_) ? rows_ : 1;
  for (int64_t row = 0; row < rows && found != Uniformity::kMixed;) {
    const Block block = BlockAt(row, row == 0 ? 1 : block_rows_, nullptr);
    const BlockValue& value = Evaluate(index, block);
    const Uniformity part =
        value.held ? UniformityOf(value.data, term.type, 1, 1, 0)
                   : UniformityOf(value.data, term.type, block.rows, columns_, row_length_ * WidthOf(term));
    found = row == 0 || part == found ? part : Uniformity::kMixed;
    row += block.rows;
  }
  return found;
}

void TileEvaluator::Prune(size_t index) {
  if (std::exchange(pruned_for_[index], tile_number_) == tile_number_) return;
  const size_t replacement = ReplacementFor(index);
  if (replacement != index) {
    Prune(replacement);
    replacements_[index] = replacements_[replacement];
    return;
  }
  replacements_[index] = index;
  for (const size_t input : terms_[index].step.inputs) Prune(input);
}

size_t TileEvaluator::ReplacementFor(size_t index) {
  const std::vector<size_t>& inputs = terms_[index].step.inputs;
  if (terms_[index].meaning == Term::Meaning::kWhere && Classify(inputs[0]) != Uniformity::kMixed)
    return inputs[Classify(inputs[0]) == Uniformity::kTrue ? 1 : 2];
  if (terms_[index].meaning == Term::Meaning::kSum) {
    if (Classify(inputs[1]) == Uniformity::kZero) return inputs[0];
    if (Classify(inputs[0]) == Uniformity::kZero) return inputs[1];
  }
  return index;
}

const BlockValue& TileEvaluator::Evaluate(size_t index, const Block& block, std::byte* target) {
  BlockValue& value = values_[index];
  if (std::exchange(states_[index].block, block.number) == block.number) return value;
  // Only a block of scores comes after the pruning.
  if (block.scores != nullptr && replacements_[index] != index)
    return value = Evaluate(replacements_[index], block);
  const Term& term = terms_[index];
  if (diagonals_ && term.follows_diagonals)
    return value = {diagonals_->RowsOf(index, tile_, block.first_row)};
  for (const size_t input : term.step.inputs) Evaluate(input, block);
  if (term.kind == Term::Kind::kScores) return value = {block.scores};
  if (term.kind == Term::Kind::kTensor) return value = Pack(index, block);
  if (term.kind == Term::Kind::kLookup) return value = LookUp(index, block);
  for (const size_t output : term.step.outputs) values_[output] = {states_[output].buffer, output != index};
  if (target != nullptr) value.data = target;
  term.step.Run(values_, RoundUp(block.rows * row_length_, kMaxLoopStep));
  return value;
}

const std::byte* TileEvaluator::OriginOf(const Term& term, const Block& block) const {
  return term.AddressOf(tile_, tile_.first_query, tile_.first_key) +
         block.first_row * term.strides[row_axis_];
}

BlockValue TileEvaluator::Pack(size_t index, const Block& block) {
  const Term& term = terms_[index];
  State& state = states_[index];
  const std::byte* origin = OriginOf(term, block);
  if (!term.Varies(row_axis_) && !term.Varies(column_axis_)) return {const_cast<std::byte*>(origin), true};
  // What does not vary with the rows is the same in each block of a tile.
  if (origin != state.packed_from || block.rows > state.packed_extent.first ||
      columns_ != state.packed_extent.second) {
    const int64_t width = WidthOf(term);
    CopyAxis axes[] = {{block.rows, term.strides[row_axis_], row_length_ * width},
                       {columns_, term.strides[column_axis_], width}};
    StridedCopy(origin, state.buffer, width, axes);
    state.packed_from = origin;
    state.packed_extent = {block.rows, columns_};
  }
  return {state.buffer};
}

BlockValue TileEvaluator::LookUp(size_t index, const Block& block) {
  const Term& term = terms_[index];
  const BlockValue& indices = values_[term.step.inputs[0]];
  const auto look_up = [&]<class Word, class Index>(Word* to, const Index* from) {
    const int64_t length = term.table_length;
    const int64_t table_stride = term.table_stride;
    const int64_t column_stride = term.strides[column_axis_];
    const int64_t step = indices.held ? 0 : 1;
    for (int64_t row = 0; row < block.rows; ++row, to += row_length_, from += row_length_ * step) {
      const std::byte* table = OriginOf(term, block) + row * term.strides[row_axis_];
      for (int64_t column = 0, columns = columns_; column < columns; ++column, table += column_stride) {
        const int64_t at = from[column * step];
        if (at < -length || at >= length)
          Fail("index ", at, " is out of range for a table of length ", length);
        to[column] = *reinterpret_cast<const Word*>(table + (at < 0 ? at + length : at) * table_stride);
      }
    }
  };
  VisitWidth(WidthOf(term), [&]<class Word>(std::type_identity<Word>) {
    auto* to = reinterpret_cast<Word*>(states_[index].buffer);
    terms_[term.step.inputs[0]].type == kInt32 ? look_up(to, reinterpret_cast<const int32_t*>(indices.data))
                                               : look_up(to, reinterpret_cast<const int64_t*>(indices.data));
  });
  return {states_[index].buffer};
}

}  // namespace opweave::runtime
