#pragma once

#include "onnxruntime/api.h"

namespace opweave::ort {

/// Tells ONNX Runtime what is certain about the shapes of a node's outputs. It folds Shape nodes and shares
/// buffers by these, so nothing is guessed.
void InferShapes(Api api, const runtime::OperatorRow& row, OrtShapeInferContext* context);

bool CanInferShapes(Api api, const runtime::OperatorRow& row);

}  // namespace opweave::ort
