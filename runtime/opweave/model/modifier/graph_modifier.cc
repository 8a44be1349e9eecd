#include "opweave/model/modifier/graph_modifier.h"

#include <deque>

#include "opweave/model/iteration.h"
#include "opweave/model/modifier/tile_program.h"

namespace opweave::runtime {

std::unique_ptr<TiledModifier> GraphModifier::ForTiles(const TileGeometry& geometry,
                                                       std::string& obstacle) const {
  try {
    return std::make_unique<TileProgram>(program_, captured_, geometry, context_);
  } catch (const Obstacle& found) {
    obstacle = found.reason;
    return nullptr;
  }
}

void GraphModifier::ApplyToWhole(Tensor& scores) const {
  const Value input = scores;
  // A new frame keeps nothing from the last call, since which the tensors may have changed.
  Frame frame(program_);
  frame.Reset(captured_);
  frame.Bind(0, input);
  frame.Run();
  scores = frame.output(0).tensor();
}

ValueFunction WithModifiers(SpecNode node, size_t own_inputs, const Bodies& bodies,
                            const KernelContext& context) {
  for (const auto& [name, body] : bodies) {
    if (RequireBody(bodies, name, 1, 1).graph().outputs.size() != 1) Fail(name, " must have one output");
  }
  return [node = std::move(node), own_inputs, bodies, context](Program::Values inputs,
                                                               std::vector<Value>& outputs) {
    const List<AttributeRow> rows = node.row().attributes;
    std::vector<AttributeValue> attributes(node.attributes().values(),
                                           node.attributes().values() + rows.size());
    std::deque<GraphModifier> modifiers;
    for (size_t index = 0; index < rows.size(); ++index) {
      const auto body = bodies.find(rows[index].name);
      if (body != bodies.end())
        attributes[index].modifier =
            &modifiers.emplace_back(*body->second.program, body->second.Captured(inputs), context);
    }
    node.Run(inputs.first(own_inputs), attributes.data(), outputs);
  };
}

}  // namespace opweave::runtime
