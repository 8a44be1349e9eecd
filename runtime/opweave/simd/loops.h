// The loops of formulas, for every instruction set at once. Unlike the headers that Highway includes once for
// each set, this one can be precompiled. Use it through each_target.h.
#pragma once

#include "opweave/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "opweave/simd/sweep-inl.h"
#include <hwy/foreach_target.h>

#include "opweave/simd/sweep-inl.h"
