#pragma once

#include "opweave/base/modifier.h"
#include "opweave/model/control_flow.h"

namespace opweave::runtime {

/// A graph from the scores to the scores, with the outer values of one run. All must outlive it.
class GraphModifier : public Modifier {
 public:
  GraphModifier(const Program& program, Program::Values captured, const KernelContext& context)
      : program_(program), captured_(captured), context_(context) {}

  std::unique_ptr<TiledModifier> ForTiles(const TileGeometry& geometry, std::string& obstacle) const override;
  void ApplyToWhole(Tensor& scores) const override;

 private:
  const Program& program_;
  Program::Values captured_;
  const KernelContext& context_;
};

/// Runs a node whose graphs are modifiers. It has `own_inputs` inputs before those that they capture.
ValueFunction WithModifiers(SpecNode node, size_t own_inputs, const Bodies& bodies,
                            const KernelContext& context);

}  // namespace opweave::runtime
