#pragma once

#include <string>

#include "opweave/graph/editor.h"

namespace opweave::graph {

/// One line for each input, node and output, with types and shapes. Small constants are shown in place.
std::string GraphText(const Editor& editor);

}  // namespace opweave::graph
