"""The operators that are not elementwise, on the shapes that they have in LLaMA's graphs."""

from typing import Any

import numpy as np

from .case import Case, Recipe, Shape

_VOCABULARY, _WIDTH, _TOKENS = 32000, 4096, (2, 1024, 1)


def _case(
    operator: str, element_type: str, layout: str, shapes: list[Shape], recipe: Recipe, **more: Any
) -> Case:
    return Case(operator, element_type, layout, lambda elements: shapes, recipe, suite="LLaMA shapes", **more)


def _numpy_rotary(a: np.ndarray, y: np.ndarray) -> None:
    np.negative(a[..., 64:], y[..., :64])
    y[..., 64:] = a[..., :64]


def _torch_rotary(torch: Any, a: Any, y: Any) -> None:
    torch.neg(a[..., 64:], out=y[..., :64])
    y[..., 64:].copy_(a[..., :64])


def _rotary(element_type: str) -> Case:
    chain = "p, q = Split<axis=-1, num_outputs=2>(a) minus = Neg(q) y = Concat<axis=-1>(minus, p)"
    recipe = Recipe(chain, _numpy_rotary, _torch_rotary)
    return _case(
        "Rotary", element_type, "[2,32,1024,128]", [(2, 32, 1024, 128)], recipe, attributes={"side": "right"}
    )


def _transpose(to_half: bool, rows: int, columns: int) -> Case:
    # The chain transposes the narrower type.
    chain = (
        "half = Cast<to=10>(a) y = Transpose(half)" if to_half else "half = Transpose(a) y = Cast<to=1>(half)"
    )
    recipe = Recipe(chain, lambda a, y: np.copyto(y, a.T, "same_kind"), lambda t, a, y: y.copy_(a.t()))
    operator, source = ("Transpose2DCastFP16", "float32") if to_half else ("Transpose2DCastFP32", "float16")
    return _case(operator, source, f"[{rows},{columns}]", [(rows, columns)], recipe)


def _scatter(masked: bool) -> Case:
    def with_numpy(shape: np.ndarray, indices: np.ndarray, updates: np.ndarray, y: np.ndarray) -> None:
        y.fill(0)
        for index, row in zip(indices.flat, updates.reshape(-1, _WIDTH), strict=True):
            if index >= 0:
                y[index] += row

    def with_torch(torch: Any, shape: Any, indices: Any, updates: Any, y: Any) -> None:
        kept = updates.masked_fill(indices == -1, 0) if masked else updates
        y.zero_().index_add_(0, indices.view(-1).clamp(min=0), kept.view(-1, _WIDTH))

    mask = "m = Constant<value_int=-1>() z = Constant<value_float=0.0>() "
    mask += "skip = Equal(b, m) kept = Where(skip, z, c)"
    chain = (
        f'zeros = ConstantOfShape(a) y = ScatterND<reduction="add">(zeros, b, {"kept" if masked else "c"})'
    )
    # Distinct tokens, because ONNX Runtime's threads race on repeated ones.
    indices = np.random.default_rng(0).choice(_VOCABULARY - 1, _TOKENS, replace=False)
    if masked:
        indices[:, -100:] = -1
    return _case(
        "MaskedScatterNDOfShape" if masked else "ScatterNDOfShape",
        "float32",
        f"2048 rows into [{_VOCABULARY},{_WIDTH}]",
        [(2,), _TOKENS, (*_TOKENS[:2], _WIDTH)],
        Recipe(f"{mask} {chain}" if masked else chain, with_numpy, with_torch),
        given=lambda _: {0: np.array([_VOCABULARY, _WIDTH]), 1: indices},
    )


def _causal_mask() -> Case:
    chain = "two = Constant<value_int=2>() one = Constant<value_int=1>() upper = Gather(b, two) "
    chain += "full = Expand(upper, a) y = Trilu(full, one)"
    recipe = Recipe(
        chain, lambda a, b, y: np.triu(np.broadcast_to(b[2], a), 1), lambda t, a, b, y: y.fill_(b[2]).triu_(1)
    )
    given = {0: np.array([1024, 1024]), 1: np.array([0, 0, np.finfo(np.float32).min], np.float32)}
    return _case("TriMatrix", "float32", "[1024,1024]", [(2,), (3,)], recipe, given=lambda _: given)


LLAMA = (
    _rotary("float16"),
    _rotary("float32"),
    _transpose(True, 4096, 4096),
    _transpose(True, 11008, 4096),
    _transpose(True, 4096, 11008),
    _transpose(False, 4096, 4096),
    _scatter(masked=False),
    _scatter(masked=True),
    _causal_mask(),
)
