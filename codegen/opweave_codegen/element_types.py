"""The element types that a spec may name, and groups of them."""

from importlib import import_module

import numpy as np

HALVES = ("float16", "bfloat16")
FLOATS = ("float32", "float64", *HALVES)
SIGNED = ("int8", "int16", "int32", "int64")
UNSIGNED = ("uint8", "uint16", "uint32", "uint64")
INTEGERS = (*SIGNED, *UNSIGNED)
NUMBERS = (*FLOATS, *INTEGERS)
ALL = (*NUMBERS, "bool", "string")
FLOAT8 = ("float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz")
NARROW = (*FLOAT8, "uint4", "int4", "float4_e2m1fn", "float8_e8m0fnu", "uint2", "int2")
"""In the order of their codes. Only `narrow_types` may name them."""
NARROW_GROUPS = {"narrow": NARROW, "float8": FLOAT8, **{name: (name,) for name in NARROW}}
_LARGEST_BFLOAT16 = float.fromhex("0x1.FEp127")

ONNX_CODES = {
    **{"float32": 1, "uint8": 2, "int8": 3, "uint16": 4, "int16": 5, "int32": 6, "int64": 7, "string": 8},
    **{"bool": 9, "float16": 10, "float64": 11, "uint32": 12, "uint64": 13, "bfloat16": 16},
}
BY_ONNX_CODE = {code: name for name, code in ONNX_CODES.items()}

GROUPS = {
    "floats": FLOATS,
    "signed": SIGNED,
    "unsigned": UNSIGNED,
    "integers": INTEGERS,
    "numbers": NUMBERS,
    "any": ALL,
}

# What people write who come from C or ONNX.
OTHER_SPELLINGS = {
    "float": "float32",
    "double": "float64",
    "half": "float16",
    "int": "int32",
    "long": "int64",
    "str": "string",
    "fp16": "float16",
    "fp32": "float32",
    "bf16": "bfloat16",
}


def expand(name: str) -> tuple[str, ...]:
    """The types that a type or group name stands for; none if it is neither."""
    return GROUPS.get(name, (name,) if name in ALL else ())


def stored_dtype(name: str) -> np.dtype:
    if name == "bfloat16":
        # This registers the dtype with NumPy. It takes most of a second, so it waits until it is needed.
        import_module("ml_dtypes")
    return np.dtype(object if name == "string" else name)


def width(name: str) -> int:
    """In bytes."""
    return 2 if name in HALVES else stored_dtype(name).itemsize


def computed_dtype(name: str) -> np.dtype:
    return np.dtype(np.float32) if name in HALVES else stored_dtype(name)


def computed_type(name: str) -> str:
    """The type that a number or a bool is computed in: its own, or float32 for a 16-bit float."""
    return computed_dtype(name).name


def holds(name: str, value: object) -> bool:
    """Whether a value as YAML gives it belongs to a type. Floats may be rounded, but must not overflow."""
    if name == "string" or isinstance(value, str):
        return name == "string" and isinstance(value, str)
    if name == "bool":
        return value in (0, 1)
    if isinstance(value, bool) or not isinstance(value, int | float):
        return False
    if name in FLOATS:
        largest = _LARGEST_BFLOAT16 if name == "bfloat16" else float(np.finfo(name).max)
        return not largest < abs(value) < float("inf")
    limits = np.iinfo(stored_dtype(name))
    return limits.min <= value <= limits.max and value == int(value)


def convert(values: np.ndarray, name: str) -> np.ndarray:
    """Casts as a formula does: a float saturates to an integer, and a 16-bit float is not yet rounded."""
    if name == "string":
        spelt = {"nan": "NaN", "inf": "INF", "-inf": "-INF", "True": "1", "False": "0"}
        texts = [
            item if isinstance(item, str) else spelt.get(str(item), str(item).removesuffix(".0"))
            for item in values.flat
        ]
        return np.array(texts, dtype=object).reshape(values.shape)
    if values.dtype == object:
        values = values.astype(str).astype(np.longdouble)
    if name in INTEGERS and values.dtype.kind == "f":
        limits = np.iinfo(stored_dtype(name))
        values = np.clip(np.nan_to_num(values.astype(np.longdouble)), limits.min, limits.max)
    return values.astype(computed_dtype(name))
