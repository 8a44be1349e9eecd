#include "opweave/model/modifier/tile_diagonals.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "opweave/model/modifier/tile_bounds.h"

namespace opweave::runtime {
namespace {

using Term = TileProgram::Term;

constexpr int64_t kLongestWindow = 4096;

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
  const TileGeometry& geometry = program.geometry();
  if (!geometry.keys_are_rows || geometry.tile_keys + geometry.tile_queries > kLongestWindow) return false;
  const std::vector<Term>& terms = program.terms();
  const auto counts = [&](size_t query, size_t key) {
    return CountsAlong(TileProgram::kQuery, terms[query], geometry) &&
           CountsAlong(TileProgram::kKey, terms[key], geometry);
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
      varies_with_head_(std::ranges::any_of(program.terms(),
                                            [](const Term& term) {
                                              return term.follows_diagonals &&
                                                     (term.Varies(TileProgram::kBatch) ||
                                                      term.Varies(TileProgram::kHead));
                                            })),
      storage_(kInt64, {std::ssize(program.terms()), length_}),
      values_(program.terms().size()),
      rows_(program.terms().size()) {}

std::byte* DiagonalEvaluator::RowsOf(size_t index, const ScoreTile& tile, int64_t first_row) {
  const int64_t row_length = program_.geometry().row_length();
  const int64_t later_keys = program_.geometry().shape[TileProgram::kKey] - (tile.first_key + tile.keys);
  const int64_t first = tile.first_query + later_keys;
  Cover(tile, first, tile.keys + row_length - 1);
  Compute(index);
  const int64_t row_bytes = row_length * static_cast<int64_t>(ElementSize(program_.terms()[index].type));
  const int64_t spare_rows = DivideUp(kMaxLoopStep, row_length);
  Rows& rows = rows_[index];
  if (rows.storage.size() == 0) rows.storage = Tensor(kUint8, {(length_ + spare_rows) * row_bytes});
  // The tile's last row starts on diagonal `first`, and each row above it on the next.
  const int64_t top = length_ - row_length + 1 - (first - first_ + tile.keys);
  const int64_t bottom = top + tile.keys + spare_rows;
  if (rows.begin == rows.end) rows.begin = rows.end = top;
  if (top < rows.begin) WriteRows(index, top, std::exchange(rows.begin, top));
  if (bottom > rows.end) WriteRows(index, std::exchange(rows.end, bottom), bottom);
  return rows.storage.view().bytes() + (top + first_row) * row_bytes;
}

/// The spare rows past the first diagonal repeat its row.
void DiagonalEvaluator::WriteRows(size_t index, int64_t begin, int64_t end) {
  const int64_t row_length = program_.geometry().row_length();
  const auto width = static_cast<int64_t>(ElementSize(program_.terms()[index].type));
  std::byte* const target = rows_[index].storage.view().bytes();
  for (int64_t row = begin; row < end; ++row) {
    const int64_t diagonal = std::max<int64_t>(length_ - row_length - row, 0);
    std::memcpy(target + row * row_length * width, values_[index].data + diagonal * width,
                row_length * width);
  }
}

void DiagonalEvaluator::Cover(const ScoreTile& tile, int64_t first, int64_t count) {
  const bool has_head = !varies_with_head_ || (tile.batch == head_.batch && tile.head == head_.head);
  if (has_head && first >= first_ && first + count <= first_ + length_) return;
  head_ = tile;
  first_ = std::clamp<int64_t>(first - (length_ - count) / 2, 0, diagonals_ - length_);
  std::ranges::fill(values_, BlockValue{});
  for (Rows& rows : rows_) rows.begin = rows.end = 0;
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
