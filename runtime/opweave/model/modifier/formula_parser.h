#pragma once

#include <map>
#include <string>
#include <string_view>

#include "opweave/onnx/model.h"

namespace opweave::runtime {

/// The graph, from the scores to the scores, of a formula in Python's syntax: any assignments, and then the
/// result. Throws, with the line and column, for a mistake.
Graph GraphOfFormula(std::string_view formula, const std::map<std::string, Tensor>& tensors);

}  // namespace opweave::runtime
