#include "opweave/passes/rules.h"

namespace opweave::passes {

/// Comes before the patterns of layers, since a dead reader would keep them from matching.
Verdict RemoveDeadNode(Editor& editor, Node& node) {
  return editor.RemoveIfDead(node) ? Changed("removed, with what only it needed") : Verdict();
}

}  // namespace opweave::passes
