// The whole C++ API: the core and every built-in operator.
#pragma once

#include "opweave/core.h"
#include "opweave/kernels.h"
