#include "opweave/model/modifier/formula_modifier.h"

#include "opweave/model/modifier/formula_parser.h"
#include "opweave/model/modifier/graph_modifier.h"

namespace opweave::runtime {

FormulaModifier::FormulaModifier(std::string_view formula, const std::map<std::string, Tensor>& tensors,
                                 const KernelContext& context)
    : context_(context), graph_(std::make_unique<Graph>(GraphOfFormula(formula, tensors))) {
  const std::map<std::string, int64_t> opsets;
  Preparation preparation{opsets, NodePreparer(context)};
  // As a subgraph it folds nothing, so each call sees the tensors as they are then.
  program_ = std::make_unique<Program>(*graph_, graph_->initializers, Schedule(*graph_, true),
                                       Program::Values(), preparation);
}

std::unique_ptr<TiledModifier> FormulaModifier::ForTiles(const TileGeometry& geometry,
                                                         std::string& obstacle) const {
  return GraphModifier(*program_, {}, context_).ForTiles(geometry, obstacle);
}

void FormulaModifier::ApplyToWhole(Tensor& scores) const {
  GraphModifier(*program_, {}, context_).ApplyToWhole(scores);
}

}  // namespace opweave::runtime
