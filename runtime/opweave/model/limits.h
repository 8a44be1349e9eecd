// Another path to onnx/limits.h.
#pragma once

#include "opweave/onnx/limits.h"
