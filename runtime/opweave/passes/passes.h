// What is done to the typed graph before any kernel is prepared.
#pragma once

#include <string>
#include <vector>

#include "opweave/graph/editor.h"

namespace opweave::passes {

/// What a pass did to a node, or why it left a near match alone.
struct Note {
  const char* pass;
  std::string node;
  bool is_change;
  const char* text;
};

/// From this size on, a Constant node becomes an initializer.
inline constexpr size_t kLargeConstantBytes = 1024;

/// Whether a pattern of quantised operators may start at this node. Their passes run even without `rewrite`.
bool StartsIntegerPattern(const runtime::Node& node);

/// Without `rewrite`, only the passes for quantised operators run, and those for large constants and layout,
/// which change no bit.
void RunPasses(graph::Editor& editor, bool rewrite, std::vector<Note>* notes = nullptr);

}  // namespace opweave::passes
