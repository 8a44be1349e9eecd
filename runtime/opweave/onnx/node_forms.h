#pragma once

#include "opweave/onnx/model.h"

namespace opweave::runtime {

/// Rewrites the nodes that use one of their operator's NodeForms. A node of an older opset moves up to the
/// row's own, and one that gives several tensors for each operand becomes a node for each.
void RewriteNodeForms(Model& model);

}  // namespace opweave::runtime
