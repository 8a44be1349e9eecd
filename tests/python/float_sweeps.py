"""Arguments that cover the whole range of a float type, and the means to measure errors on them."""

from functools import cache

import ml_dtypes
import numpy as np

from models import HALVES, dtype_of

LANDMARKS = [0, 1e-30, 1e-8, 0.5, 1, 1.5, 2, 2.5, 3, 10, 13, 14, 20, 38, 87.3, 88.7, 89.4, 100, 103.9, 708.4]
LANDMARKS += [709.7, 710.4, 745, 1e10, 1e22, 2**23, 2**52, *(np.pi / 2 * np.arange(1, 9)), np.inf, np.nan]


def wider(x):
    return x.astype(np.longdouble if x.dtype == np.float64 else np.float64)


def spacing(exact, dtype):
    """One ULP, which stops shrinking where the subnormals begin."""
    limits = ml_dtypes.finfo(dtype)
    exponent = np.where(exact == 0, limits.minexp, np.frexp(exact)[1] - 1)
    return np.ldexp(np.longdouble(1), np.clip(exponent, limits.minexp, limits.maxexp - 1) - limits.nmant)


def landmarks(type_name):
    limits = ml_dtypes.finfo(dtype_of(type_name))
    edges = [float(item) for item in (limits.max, limits.tiny, limits.smallest_subnormal)]
    points = np.array([*LANDMARKS, *edges]).astype(dtype_of(type_name))
    return np.concatenate([points, -points])


@cache
def sweep(type_name, count):
    """Every 16-bit value, or else bit patterns, moderate values, and the landmarks with their neighbours."""
    dtype, random = dtype_of(type_name), np.random.default_rng(0)
    if type_name in HALVES:
        return np.arange(2**16, dtype=np.uint16).view(dtype)
    if type_name == "float32":
        bits = np.arange(0, 2**32, 2**32 // count | 1).astype(np.uint32)
    else:
        bits = random.integers(0, 2**64, count, np.uint64)
    moderate = [random.uniform(-reach, reach, count // 6) for reach in (1, 4, 40, 110, 750)]
    moderate.append(1 + random.standard_normal(count // 6) * 10 ** random.uniform(-16, 0, count // 6))
    points = landmarks(type_name)
    neighbours = [np.nextafter(points, dtype.type(side)) for side in (-np.inf, np.inf)]
    return np.concatenate([bits.view(dtype), *moderate, points, *neighbours], dtype=dtype)


def assert_within(limit, actual, exact, inputs, size=0):
    """An overflow counts as the first power of two that the type cannot hold."""
    assert (actual.dtype, actual.shape) == (inputs[0].dtype, exact.shape)
    top = np.ldexp(np.longdouble(1), ml_dtypes.finfo(actual.dtype).maxexp)
    found, wanted = (np.clip(item.astype(np.longdouble), -top, top) for item in (wider(actual), exact))
    error = np.abs(found - wanted) / spacing(np.maximum(np.abs(wanted), size), actual.dtype)
    error[np.isnan(error) | (np.isinf(exact) & (found != wanted))] = np.inf
    error[np.isnan(found) & np.isnan(wanted)] = 0
    worst = error.argmax()
    assert error[worst] <= limit, (
        f"{actual.dtype} at {[float(x[worst]) for x in inputs]}: {float(actual[worst])} is "
        f"{error[worst]:.3g} ULP from {exact[worst]}; {(error > limit).sum()} points exceed {limit}"
    )
