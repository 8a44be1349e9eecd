// Forwards to onnx/limits.h, for programs that include it by this path.
#pragma once

#include "opweave/onnx/limits.h"
