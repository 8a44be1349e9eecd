#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "opweave/routines/attention/paths.h"

namespace opweave::routines {
namespace {

using namespace runtime;

template <class C>
class StandardMaskWorker : public TileWorker {
 public:
  StandardMaskWorker(const AttentionKernels<C>& kernels, const StandardMask& mask,
                     const TileGeometry& geometry)
      : kernels_(kernels),
        mask_(mask),
        keys_are_rows_(geometry.keys_are_rows),
        stride_(geometry.row_length()),
        addends_(mask.values ? geometry.tile_queries * geometry.tile_keys + kernels.gemm.lanes : 0) {}

  bool ProvesHidden(const ScoreTile& block) override {
    const auto [offset, limit] = mask_.BandOf(block.batch);
    const int64_t first_seen = std::max(block.first_key, block.first_query + offset - mask_.left);
    const int64_t end_seen = std::min(
        {block.first_key + block.keys, limit, block.first_query + block.queries + offset + mask_.right});
    return first_seen >= end_seen;
  }

  bool Hides(const ScoreTile& tile) override {
    if (ProvesHidden(tile)) return true;
    const Uniformity values = UniformityOfValues(tile);
    return values == Uniformity::kFalse || values == Uniformity::kMinusInfinity;
  }

  void Apply(const ScoreTile& tile, void* data) override {
    auto* const scores = static_cast<C*>(data);
    if (mask_.softcap != 0)
      kernels_.soft_cap(scores, stride_, keys_are_rows_ ? tile.keys : tile.queries, stride_, mask_.softcap);
    const Uniformity values = UniformityOfValues(tile);
    if (values != Uniformity::kTrue && values != Uniformity::kZero) AddValues(tile, scores);
    HideOutsideBand(tile, scores);
  }

 private:
  int64_t MaskedKeys(const ScoreTile& tile) const {
    return std::min(tile.keys, mask_.limit - tile.first_key);
  }

  Matrix ValuesOf(const ScoreTile& tile) const {
    return HeadOf(*mask_.values, tile.batch, tile.head).From(tile.first_query, tile.first_key);
  }

  /// Hides and Apply ask about the same tile in turn.
  Uniformity UniformityOfValues(const ScoreTile& tile) {
    if (std::exchange(last_tile_, tile) != tile) last_uniformity_ = FindUniformity(tile);
    return last_uniformity_;
  }

  Uniformity FindUniformity(const ScoreTile& tile) const {
    if (!mask_.values || MaskedKeys(tile) <= 0) return Uniformity::kTrue;
    const Matrix values = ValuesOf(tile);
    if (values.column_stride != 1) return Uniformity::kMixed;
    return UniformityOf(values.data, values.type, tile.queries, MaskedKeys(tile),
                        values.row_stride * values.width);
  }

  void AddValues(const ScoreTile& tile, C* scores) {
    const Matrix values = keys_are_rows_ ? ValuesOf(tile).Transposed() : ValuesOf(tile);
    const int64_t rows = keys_are_rows_ ? MaskedKeys(tile) : tile.queries;
    const int64_t columns = keys_are_rows_ ? tile.queries : MaskedKeys(tile);
    kernels_.LoadAnyLayout(values, rows, columns, addends_.data(), stride_);
    kernels_.apply_mask(scores, addends_.data(), stride_, rows, columns, values.type == kBool);
  }

  void HideOutsideBand(const ScoreTile& tile, C* scores) const {
    const auto [offset, limit] = mask_.BandOf(tile.batch);
    // How far the tile's first key lies after the place of its first query.
    const int64_t key_offset = tile.first_key - (tile.first_query + offset);
    const int64_t seen_keys = limit - tile.first_key;
    if (seen_keys >= tile.keys && key_offset + tile.keys - 1 <= mask_.right &&
        tile.queries - 1 - key_offset <= mask_.left)
      return;
    const int64_t columns = keys_are_rows_ ? tile.queries : tile.keys;
    for (int64_t row = 0; row < (keys_are_rows_ ? tile.keys : tile.queries); ++row, scores += stride_) {
      const int64_t begin = keys_are_rows_ ? row + key_offset - mask_.right : row - key_offset - mask_.left;
      const int64_t end = keys_are_rows_ ? (row < seen_keys ? row + key_offset + mask_.left + 1 : 0)
                                         : std::min(row - key_offset + mask_.right + 1, seen_keys);
      std::fill(scores, scores + std::clamp<int64_t>(begin, 0, columns), kHiddenScore<C>);
      std::fill(scores + std::clamp<int64_t>(end, 0, columns), scores + columns, kHiddenScore<C>);
    }
  }

  const AttentionKernels<C>& kernels_;
  StandardMask mask_;
  bool keys_are_rows_;
  int64_t stride_;
  std::vector<C> addends_;
  std::optional<ScoreTile> last_tile_;
  Uniformity last_uniformity_ = Uniformity::kMixed;
};

template <class C>
class TiledStandardMask : public TiledModifier {
 public:
  TiledStandardMask(const AttentionKernels<C>& kernels, const StandardMask& mask,
                    const TileGeometry& geometry)
      : kernels_(kernels), mask_(mask), geometry_(geometry) {}

  std::unique_ptr<TileWorker> NewWorker() const override {
    return std::make_unique<StandardMaskWorker<C>>(kernels_, mask_, geometry_);
  }

 private:
  const AttentionKernels<C>& kernels_;
  const StandardMask& mask_;
  TileGeometry geometry_;
};

}  // namespace

template <class C>
std::unique_ptr<TiledModifier> StandardMaskModifier<C>::ForTiles(const TileGeometry& geometry,
                                                                 std::string& /*obstacle*/) const {
  return std::make_unique<TiledStandardMask<C>>(kernels_, mask_, geometry);
}

/// Each row is a tile.
template <class C>
void StandardMaskModifier<C>::ApplyToWhole(Tensor& scores) const {
  if (scores.size() == 0) return;
  const Shape& shape = scores.shape();
  StandardMaskWorker<C> worker(kernels_, mask_,
                               {.shape = {},
                                .tile_type = 0,
                                .seen_type = 0,
                                .tile_queries = 1,
                                .tile_keys = shape[3],
                                .keys_are_rows = false});
  for (int64_t row = 0; row * shape[3] < scores.size(); ++row) {
    worker.Apply({row / shape[2] / shape[1], row / shape[2] % shape[1], row % shape[2], 1, 0, shape[3]},
                 scores.mutable_values<C>().data() + row * shape[3]);
  }
}

template class StandardMaskModifier<float>;
template class StandardMaskModifier<double>;

}  // namespace opweave::routines
