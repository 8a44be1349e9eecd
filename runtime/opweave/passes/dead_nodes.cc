#include "opweave/passes/rules.h"

namespace opweave::passes {

/// Without its dead readers, a value may turn out to be private to a pattern.
Verdict RemoveDeadNode(Editor& editor, Node& node) {
  return editor.RemoveIfDead(node) ? Changed("removed, with what only it needed") : Verdict();
}

}  // namespace opweave::passes
