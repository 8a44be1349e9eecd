// The soft cap and the masks of ONNX's Attention, as a modifier.
#if defined(OPWEAVE_SIMD_ATTENTION_STANDARD_MASK_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OPWEAVE_SIMD_ATTENTION_STANDARD_MASK_INL_H
#undef OPWEAVE_SIMD_ATTENTION_STANDARD_MASK_INL_H
#else
#define OPWEAVE_SIMD_ATTENTION_STANDARD_MASK_INL_H
#endif

#include "opweave/simd/attention/tiles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {

template <class C>
class StandardMaskWorker : public runtime::TileWorker {
 public:
  StandardMaskWorker(const routines::StandardMask& mask, const runtime::TileGeometry& geometry)
      : mask_(mask),
        keys_are_rows_(geometry.keys_are_rows),
        stride_(geometry.row_length()),
        addends_(mask.values ? geometry.tile_queries * geometry.tile_keys + kLanes : 0) {}

  bool Hides(const runtime::ScoreTile& tile) override {
    const auto [offset, limit] = mask_.BandOf(tile.batch);
    const int64_t first_seen = std::max(tile.first_key, tile.first_query + offset - mask_.left);
    const int64_t end_seen =
        std::min({tile.first_key + tile.keys, limit, tile.first_query + tile.queries + offset + mask_.right});
    if (first_seen >= end_seen) return true;
    const Uniformity values = UniformityOfValues(tile);
    return values == Uniformity::kFalse || values == Uniformity::kMinusInfinity;
  }

  void Apply(const runtime::ScoreTile& tile, void* data) override {
    auto* const scores = static_cast<C*>(data);
    if (const C cap = mask_.softcap; cap != 0) {
      for (int64_t row = 0; row < (keys_are_rows_ ? tile.keys : tile.queries); ++row) {
        ForEachStep<kLanes>(stride_, [at = scores + row * stride_, cap, inverse = 1 / cap](auto step)
                                         HWY_ATTR { step.Store(Tanh(step.Load(at) * inverse) * cap, at); });
      }
    }
    const Uniformity values = UniformityOfValues(tile);
    if (values != Uniformity::kTrue && values != Uniformity::kZero) AddValues(tile, scores);
    HideOutsideBand(tile, scores);
  }

 private:
  using Uniformity = runtime::Uniformity;
  static constexpr int64_t kLanes = Tile<C>::kLanes;

  int64_t MaskedKeys(const runtime::ScoreTile& tile) const {
    return std::min(tile.keys, mask_.limit - tile.first_key);
  }

  HeadMatrix ValuesOf(const runtime::ScoreTile& tile) const {
    return HeadMatrix(*mask_.values, tile.batch, tile.head).From(tile.first_query, tile.first_key);
  }

  Uniformity UniformityOfValues(const runtime::ScoreTile& tile) const {
    if (!mask_.values || MaskedKeys(tile) <= 0) return Uniformity::kTrue;
    const HeadMatrix values = ValuesOf(tile);
    if (values.column_stride != 1) return Uniformity::kMixed;
    return runtime::UniformityOf(values.data, values.type, tile.queries, MaskedKeys(tile),
                                 values.row_stride * values.width);
  }

  void AddValues(const runtime::ScoreTile& tile, C* scores) {
    using V = Vec<C, kLanes>;
    const HeadMatrix values = keys_are_rows_ ? ValuesOf(tile).Transposed() : ValuesOf(tile);
    const int64_t rows = keys_are_rows_ ? MaskedKeys(tile) : tile.queries;
    const int64_t columns = keys_are_rows_ ? tile.queries : MaskedKeys(tile);
    LoadTile(values, rows, columns, addends_.data(), stride_);
    for (int64_t row = 0; row < rows; ++row) {
      ForEachStep<kLanes>(columns, [&, at = scores + row * stride_](auto step) HWY_ATTR {
        const V addend = step.Load(addends_.data() + row * stride_);
        step.Store(values.type == runtime::kBool ? Where(addend == 0, V(-kInfinity), step.Load(at))
                                                 : step.Load(at) + addend,
                   at);
      });
    }
  }

  void HideOutsideBand(const runtime::ScoreTile& tile, C* scores) const {
    const auto [offset, limit] = mask_.BandOf(tile.batch);
    // How far the tile's first key lies after the place of its first query.
    const int64_t lead = tile.first_key - (tile.first_query + offset);
    const int64_t seen_keys = limit - tile.first_key;
    if (seen_keys >= tile.keys && lead + tile.keys - 1 <= mask_.right &&
        tile.queries - 1 - lead <= mask_.left)
      return;
    const int64_t columns = keys_are_rows_ ? tile.queries : tile.keys;
    for (int64_t row = 0; row < (keys_are_rows_ ? tile.keys : tile.queries); ++row, scores += stride_) {
      const int64_t begin = keys_are_rows_ ? row + lead - mask_.right : row - lead - mask_.left;
      const int64_t end = keys_are_rows_ ? (row < seen_keys ? row + lead + mask_.left + 1 : 0)
                                         : std::min(row - lead + mask_.right + 1, seen_keys);
      std::fill(scores, scores + std::clamp<int64_t>(begin, 0, columns), -kInfinity);
      std::fill(scores + std::clamp<int64_t>(end, 0, columns), scores + columns, -kInfinity);
    }
  }

  routines::StandardMask mask_;
  bool keys_are_rows_;
  int64_t stride_;
  std::vector<C> addends_;
};

template <class C>
class StandardMaskModifier : public runtime::Modifier {
 public:
  explicit StandardMaskModifier(const routines::StandardMask& mask) : mask_(mask) {}

  std::unique_ptr<runtime::TiledModifier> ForTiles(const runtime::TileGeometry& geometry,
                                                   std::string& /*obstacle*/) const override {
    return std::make_unique<Tiled>(mask_, geometry);
  }

  /// Each row is a tile.
  void ApplyToWhole(runtime::Tensor& scores) const override {
    if (scores.size() == 0) return;
    const runtime::Shape& shape = scores.shape();
    StandardMaskWorker<C> worker(mask_, {.shape = {},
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

 private:
  struct Tiled : runtime::TiledModifier {
    Tiled(const routines::StandardMask& given_mask, const runtime::TileGeometry& given_geometry)
        : mask(given_mask), geometry(given_geometry) {}

    std::unique_ptr<runtime::TileWorker> NewWorker() const override {
      return std::make_unique<StandardMaskWorker<C>>(mask, geometry);
    }

    const routines::StandardMask& mask;
    runtime::TileGeometry geometry;
  };

  routines::StandardMask mask_;
};

}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
