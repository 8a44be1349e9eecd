#pragma once

#include "opweave/onnx/model.h"

namespace opweave::runtime {

/// Rewrites the nodes that use one of their operator's NodeForms. A node of an older opset is upgraded to
/// the operator row's, and one that gives several tensors for each operand becomes a node for each.
void RewriteNodeForms(Model& model);

}  // namespace opweave::runtime
