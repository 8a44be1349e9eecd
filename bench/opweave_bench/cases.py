"""The elementwise benchmark cases, and how each peer computes them."""

from collections.abc import Callable

import numpy as np

from .case import Case, Recipe, Shape

SIZES = {"64Ki": 1 << 16, "1Mi": 1 << 20, "16Mi": 1 << 24}


def _equal(count: int) -> Callable[[int], list[Shape]]:
    return lambda elements: [(elements,)] * count


def _attention_mask(elements: int) -> list[Shape]:
    length = round((elements / 16) ** 0.5)
    return [(1, 1, length, length), (1, 16, length, length), ()]


def _binary(onnx: str, numpy: np.ufunc, torch: str, numexpr: str) -> Recipe:
    return Recipe(
        f"y = {onnx}(a, b)", numpy, lambda t, a, b, y: getattr(t, torch)(a, b, out=y), f"a {numexpr} b"
    )


def _numpy_gated(a: np.ndarray, b: np.ndarray, y: np.ndarray) -> None:
    np.add(np.exp(np.negative(b, y), y), 1, y)
    np.multiply(a, np.divide(b, y, y), y)


_GREATER = _binary("Greater", np.greater, "gt", ">")
_SHIFT = Recipe(
    'y = BitShift<direction="LEFT">(a, b)',
    np.left_shift,
    # PyTorch cannot shift uint32, but int32 gives the same bits.
    lambda t, a, b, y: t.bitwise_left_shift(a.view(t.int32), b.view(t.int32), out=y.view(t.int32)),
)
_IS_NAN = Recipe("y = IsNaN(a)", np.isnan, lambda t, a, y: t.ne(a, a, out=y))
_WHERE = Recipe(
    "y = Where(a, b, c)",
    # numpy.where has no `out`, and a masked copy into one is slower.
    lambda a, b, c, y: np.where(a, b, c),
    lambda t, a, b, c, y: t.where(a, b, c, out=y),
    "where(a, b, c)",
)
_ADD_MUL = Recipe(
    "sum = Add(a, b) y = Mul(sum, c)",
    lambda a, b, c, y: np.multiply(np.add(a, b, y), c, y),
    lambda t, a, b, c, y: t.add(a, b, out=y).mul_(c),
    "(a + b) * c",
)
_MUL_ADD = Recipe(
    "product = Mul(a, b) y = Add(product, c)",
    lambda a, b, c, y: np.add(np.multiply(a, b, y), c, y),
    lambda t, a, b, c, y: t.addcmul(c, a, b, out=y),
    "a * b + c",
)
_GATED = Recipe(
    "gate = Sigmoid(b) silu = Mul(b, gate) y = Mul(a, silu)",
    _numpy_gated,
    lambda t, a, b, y: t.ops.aten.silu.out(b, out=y).mul_(a),
    "a * (b / (1 + exp(-b)))",
)
_SAME = "equal shapes"

ELEMENTWISE = (
    Case("Greater", "float32", _SAME, _equal(2), _GREATER),
    Case("Greater", "float16", _SAME, _equal(2), _GREATER),
    Case("Less", "float32", "[N,3], [3]", lambda n: [(n // 3, 3), (3,)], _binary("Less", np.less, "lt", "<")),
    Case("Equal", "int64", "scalar", lambda n: [(n,), ()], _binary("Equal", np.equal, "eq", "==")),
    # PyTorch's bitwise_and is far quicker on bools than its logical_and.
    Case("And", "bool", _SAME, _equal(2), _binary("And", np.logical_and, "bitwise_and", "&")),
    Case(
        "BitwiseXor",
        "uint8",
        "[N,C], [C]",
        lambda n: [(n // 1024, 1024), (1024,)],
        _binary("BitwiseXor", np.bitwise_xor, "bitwise_xor", "^"),
    ),
    Case("BitShift", "uint32", _SAME, _equal(2), _SHIFT, attributes={"direction": "LEFT"}),
    Case("IsNaN", "float16", "dense", _equal(1), _IS_NAN),
    Case("Where", "float32", _SAME, _equal(3), _WHERE, other_types={0: "bool"}),
    Case("Where", "float32", "mask, scores, scalar", _attention_mask, _WHERE, other_types={0: "bool"}),
    Case("AddMul", "float32", _SAME, _equal(3), _ADD_MUL),
    Case("AddMul", "float16", _SAME, _equal(3), _ADD_MUL),
    Case("MulMulSigmoid", "float32", _SAME, _equal(2), _GATED),
    Case("MulMulSigmoid", "float16", _SAME, _equal(2), _GATED),
    Case(
        "MulAdd",
        "float32",
        "[N,C], [N,1], [C]",
        lambda n: [(n // 1024, 1024), (n // 1024, 1), (1024,)],
        _MUL_ADD,
    ),
)
