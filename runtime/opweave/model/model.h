// Forwards to onnx/model.h, for programs that include it by this path.
#pragma once

#include "opweave/onnx/model.h"
