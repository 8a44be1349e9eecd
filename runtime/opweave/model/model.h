// Another path to onnx/model.h.
#pragma once

#include "opweave/onnx/model.h"
