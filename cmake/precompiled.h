// What every generated shard includes, whatever the instruction set.
#pragma once

#ifdef __x86_64__
#include <x86intrin.h>
#endif

#include <cmath>
#include <cstring>
#include <numbers>

#include "opweave/dispatch/operator_kernel.h"
