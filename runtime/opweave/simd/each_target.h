// Includes the file OPWEAVE_TARGET_SOURCE once in each instruction set's namespace, where the loops are.
// There is no guard.
#include "opweave/simd/loops.h"

#if (HWY_TARGETS & HWY_AVX2) && HWY_STATIC_TARGET != HWY_AVX2
#undef HWY_TARGET
#define HWY_TARGET HWY_AVX2
#include "opweave/simd/in_target.h"
#endif

#if (HWY_TARGETS & HWY_AVX3) && HWY_STATIC_TARGET != HWY_AVX3
#undef HWY_TARGET
#define HWY_TARGET HWY_AVX3
#include "opweave/simd/in_target.h"
#endif

#if (HWY_TARGETS & HWY_NEON) && HWY_STATIC_TARGET != HWY_NEON
#undef HWY_TARGET
#define HWY_TARGET HWY_NEON
#include "opweave/simd/in_target.h"
#endif

#undef HWY_TARGET
#define HWY_TARGET HWY_STATIC_TARGET
#include "opweave/simd/in_target.h"
