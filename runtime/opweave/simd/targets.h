// Chooses the Highway targets that opweave compiles. Include it before any Highway header.
#pragma once

// Only x86's baseline, AVX2 and AVX-512, and Arm's NEON, are compiled. Highway orders targets from the best
// at the lowest bit, so "X - 1" names every target better than X, those of later releases too.
#ifdef __x86_64__
// SSSE3 is the oldest target with 128-bit vectors in Highway 1.0.3.
#ifdef OPWEAVE_WITHOUT_SSSE3
#define OPWEAVE_UNUSED_SSE (HWY_SSSE3 | HWY_SSE4)
#else
#define HWY_WANT_SSSE3 1
#define OPWEAVE_UNUSED_SSE HWY_SSE4
#endif
#ifdef OPWEAVE_WITHOUT_AVX512
#define HWY_DISABLED_TARGETS (OPWEAVE_UNUSED_SSE | (HWY_AVX2 - 1))
#else
#define HWY_DISABLED_TARGETS (OPWEAVE_UNUSED_SSE | (HWY_AVX3 - 1))
#endif
#else
#define HWY_DISABLED_TARGETS (HWY_NEON - 1)
#endif

#include <hwy/detect_targets.h>

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name, which a namespace qualifies.
#if HWY_TARGETS & HWY_AVX2
#define OPWEAVE_FOR_AVX2(name) N_AVX2::name
#else
#define OPWEAVE_FOR_AVX2(name) nullptr
#endif

#if HWY_TARGETS & HWY_AVX3
#define OPWEAVE_FOR_AVX512(name) N_AVX3::name
#else
#define OPWEAVE_FOR_AVX512(name) nullptr
#endif

#if HWY_TARGETS & HWY_NEON
#define OPWEAVE_FOR_NEON(name) N_NEON::name
#else
#define OPWEAVE_FOR_NEON(name) nullptr
#endif
// NOLINTEND(bugprone-macro-parentheses)

/// An initialiser with each target's `name`, indexed by InstructionSet. For use inside opweave::simd.
#define OPWEAVE_PER_INSTRUCTION_SET(name) \
  { HWY_STATIC_DISPATCH(name), OPWEAVE_FOR_AVX2(name), OPWEAVE_FOR_AVX512(name), OPWEAVE_FOR_NEON(name) }
