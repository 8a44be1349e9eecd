// The interfaces of modifiers, which attention applies to its scores or its probabilities.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "opweave/base/tensor.h"

namespace opweave::runtime {

/// How attention cuts its scores, of shape [batch, heads, queries, keys], into tiles.
struct TileGeometry {
  std::array<int64_t, 4> shape;
  int32_t tile_type;  ///< float32 or float64.
  int32_t seen_type;  ///< The type that the modifier expects, which softmax_precision chooses.
  int64_t tile_queries;
  int64_t tile_keys;
  bool keys_are_rows;

  int64_t row_length() const { return keys_are_rows ? tile_queries : tile_keys; }
};

/// One tile of one head. It starts at a multiple of the geometry's sizes, and is smaller only at the ends.
struct ScoreTile {
  int64_t batch;
  int64_t head;
  int64_t first_query;
  int64_t queries;
  int64_t first_key;
  int64_t keys;

  bool operator==(const ScoreTile&) const = default;
};

/// Applies a modifier to tiles, on one thread.
class TileWorker {
 public:
  virtual ~TileWorker() = default;

  /// Whether every score of the tile is proven to become -inf.
  virtual bool Hides(const ScoreTile& tile) = 0;

  /// The same for a block of any size, in a time that does not grow with it. It may prove less.
  virtual bool ProvesHidden(const ScoreTile& block) = 0;

  /// `scores` has rows of the geometry's row length. Whatever lies beside the tile in them may be changed,
  /// and so may what follows them, up to a multiple of kMaxLoopStep elements.
  virtual void Apply(const ScoreTile& tile, void* scores) = 0;
};

/// A modifier that is ready for the tiles of one call.
class TiledModifier {
 public:
  virtual ~TiledModifier() = default;
  virtual std::unique_ptr<TileWorker> NewWorker() const = 0;
};

class Modifier {
 public:
  virtual ~Modifier() = default;

  /// Null if the modifier needs the whole tensor; `obstacle` then says why.
  virtual std::unique_ptr<TiledModifier> ForTiles(const TileGeometry& geometry,
                                                  std::string& obstacle) const = 0;

  /// Changes the tensor, or replaces it. Attention checks that its type and shape stay.
  virtual void ApplyToWhole(Tensor& scores) const = 0;

  /// Whether it takes the type of Q, rather than that of the softmax.
  virtual bool takes_input_type() const { return false; }
};

/// Throws unless what a modifier gave has the type and shape of what it was given.
void CheckModified(const Tensor& modified, int32_t element_type, Dims shape);

/// A function of the whole tensor.
class WholeModifier : public Modifier {
 public:
  /// `function` and `description` must outlive this object.
  WholeModifier(const std::function<void(Tensor&)>& function, const char* description, bool takes_input_type)
      : function_(function), description_(description), takes_input_type_(takes_input_type) {}

  std::unique_ptr<TiledModifier> ForTiles(const TileGeometry& /*geometry*/,
                                          std::string& obstacle) const override {
    obstacle = description_;
    return nullptr;
  }
  void ApplyToWhole(Tensor& scores) const override { function_(scores); }
  bool takes_input_type() const override { return takes_input_type_; }

 private:
  const std::function<void(Tensor&)>& function_;
  const char* description_;
  bool takes_input_type_;
};

/// What all the elements of a part of a mask have in common.
enum class Uniformity : uint8_t { kUnknown, kMixed, kTrue, kFalse, kZero, kMinusInfinity };

/// For rows of consecutive bools or floats, `row_stride` bytes apart. Any other type is kMixed.
Uniformity UniformityOf(const std::byte* data, int32_t element_type, int64_t rows, int64_t columns,
                        int64_t row_stride);

/// The path that this thread's last call of an attention operator took, and why.
std::string& LastAttentionPath();

}  // namespace opweave::runtime
