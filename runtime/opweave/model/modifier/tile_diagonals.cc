#include "opweave/model/modifier/tile_diagonals.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "opweave/model/modifier/tile_bounds.h"

namespace opweave::runtime {
namespace {

using Term = TileProgram::Term;

constexpr int64_t kLongestWindow = 1024;

bool IsConstantInTile(const Term& term) {
  return term.kind == Term::Kind::kTensor && !term.Varies(TileProgram::kQuery) &&
         !term.Varies(TileProgram::kKey);
}

template <class Position>
bool AreConsecutive(const std::byte* first, const std::byte* second) {
  const Position before = *reinterpret_cast<const Position*>(first);
  const Position after = *reinterpret_cast<const Position*>(second);
  if constexpr (std::floating_point<Position>) {
    // A sum with a fraction could be rounded.
    if (std::trunc(before) != before) return false;
  }
  return before < after && before + 1 == after && after - 1 == before;
}

/// Whether it is a tensor that goes up by one along this axis, and stays the same along the other.
bool CountsAlong(TileProgram::Axis axis, const Term& term, const TileGeometry& geometry) {
  if (term.kind != Term::Kind::kTensor || !term.Varies(axis) ||
      term.Varies(TileProgram::kQuery) == term.Varies(TileProgram::kKey))
    return false;
  if (term.type == kInt64) return AllNeighbours(term, geometry, AreConsecutive<int64_t>);
  if (term.type == kInt32) return AllNeighbours(term, geometry, AreConsecutive<int32_t>);
  return term.type == kFloat32 && AllNeighbours(term, geometry, AreConsecutive<float>);
}

}  // namespace

bool FollowsDiagonals(bool takes_difference, const std::vector<size_t>& inputs, const TileProgram& program) {
  if (!program.geometry().keys_are_rows) return false;
  const std::vector<Term>& terms = program.terms();
  const auto counts = [&](size_t query, size_t key) {
    return CountsAlong(TileProgram::kQuery, terms[query], program.geometry()) &&
           CountsAlong(TileProgram::kKey, terms[key], program.geometry());
  };
  if (takes_difference && (counts(inputs[0], inputs[1]) || counts(inputs[1], inputs[0]))) return true;
  const auto follows = [&](size_t input) { return terms[input].follows_diagonals; };
  return std::ranges::any_of(inputs, follows) && std::ranges::all_of(inputs, [&](size_t input) {
           return follows(input) || IsConstantInTile(terms[input]);
         });
}

DiagonalEvaluator::DiagonalEvaluator(const TileProgram& program)
    : program_(program),
      diagonals_(RoundUp(program.geometry().shape[TileProgram::kQuery] +
                             program.geometry().shape[TileProgram::kKey] + program.geometry().row_length(),
                         kMaxLoopStep)),
      length_(std::min(diagonals_, kLongestWindow)),
      storage_(kInt64, {std::ssize(program.terms()), length_}),
      values_(program.terms().size()) {}

void DiagonalEvaluator::Fill(size_t index, const ScoreTile& tile, int64_t first_row, int64_t rows,
                             std::byte* target) {
  const int64_t row_length = program_.geometry().row_length();
  const int64_t later_keys =
      program_.geometry().shape[TileProgram::kKey] - (tile.first_key + first_row + rows);
  const int64_t first = tile.first_query + later_keys;
  Cover(tile, first, rows + row_length - 1);
  Compute(index);
  const auto width = static_cast<int64_t>(ElementSize(program_.terms()[index].type));
  const std::byte* last_row = values_[index].data + (first - first_) * width;
  for (int64_t row = 0; row < rows; ++row)
    std::memcpy(target + row * row_length * width, last_row + (rows - 1 - row) * width, row_length * width);
}

void DiagonalEvaluator::Cover(const ScoreTile& tile, int64_t first, int64_t count) {
  if (tile.batch == head_.batch && tile.head == head_.head && first >= first_ &&
      first + count <= first_ + length_)
    return;
  head_ = tile;
  first_ = std::clamp<int64_t>(first - (length_ - count) / 2, 0, diagonals_ - length_);
  std::ranges::fill(values_, BlockValue{});
}

void DiagonalEvaluator::Compute(size_t index) {
  if (values_[index].data != nullptr) return;
  const Term& term = program_.terms()[index];
  if (term.kind == Term::Kind::kTensor) {
    values_[index] = Pack(index);
    return;
  }
  for (const size_t input : term.step.inputs) Compute(input);
  for (const size_t output : term.step.outputs) values_[output] = {BufferOf(output), output != index};
  term.step.Run(values_, length_);
}

/// Each diagonal is read where it meets the last key or the last query.
BlockValue DiagonalEvaluator::Pack(size_t index) {
  const Term& term = program_.terms()[index];
  if (IsConstantInTile(term)) return {const_cast<std::byte*>(term.AddressOf(head_, 0, 0)), true};
  const int64_t last_query = program_.geometry().shape[TileProgram::kQuery] - 1;
  const int64_t last_key = program_.geometry().shape[TileProgram::kKey] - 1;
  VisitWidth(ElementSize(term.type), [&]<class Word>(std::type_identity<Word>) {
    const std::byte* origin = term.AddressOf(head_, 0, 0);
    const int64_t query_stride = term.strides[TileProgram::kQuery];
    const int64_t key_stride = term.strides[TileProgram::kKey];
    auto* to = reinterpret_cast<Word*>(BufferOf(index));
    for (int64_t diagonal = first_, end = first_ + length_; diagonal < end; ++diagonal) {
      const int64_t query = std::min(diagonal, last_query);
      const int64_t key = std::max<int64_t>(last_key - (diagonal - query), 0);
      *to++ = *reinterpret_cast<const Word*>(origin + query * query_stride + key * key_stride);
    }
  });
  return {BufferOf(index)};
}

}  // namespace opweave::runtime
