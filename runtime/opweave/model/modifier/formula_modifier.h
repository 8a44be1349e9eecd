#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "opweave/base/modifier.h"
#include "opweave/model/program.h"

namespace opweave::runtime {

/// A modifier written as a formula, such as `where(q >= k, score, -inf)`. It reads `score` (or `prob`), the
/// positions `b`, `h`, `q` and `k`, and named tensors, as in `slopes[h]`. Several threads may use it at once.
class FormulaModifier : public Modifier {
 public:
  /// Throws, with the line and column, for a mistake in the formula. The tensors are shared, not copied.
  explicit FormulaModifier(std::string_view formula, const std::map<std::string, Tensor>& tensors = {},
                           const KernelContext& context = {});

  std::unique_ptr<TiledModifier> ForTiles(const TileGeometry& geometry, std::string& obstacle) const override;
  void ApplyToWhole(Tensor& scores) const override;

 private:
  KernelContext context_;
  std::unique_ptr<const Graph> graph_;
  std::unique_ptr<const Program> program_;
};

}  // namespace opweave::runtime
