"""Seeded random row formulas, and NumPy's meaning of their text."""

import random
import re
from dataclasses import dataclass

import numpy as np


def _axes(x, axis):
    """An axis that is named twice counts once, as in ReduceSum."""
    return tuple(set(np.lib.array_utils.normalize_axis_tuple(axis, x.ndim, allow_duplicate=True)))


def _reduction(function, **options):
    return lambda x, axis=-1: function(x, axis=_axes(x, axis), keepdims=True, **options)


def _position(x, axis=-1):
    axes = _axes(x, axis)
    row = [length if index in axes else 1 for index, length in enumerate(x.shape)]
    return np.broadcast_to(np.arange(np.prod(row)).reshape(row), x.shape)


def _logsumexp(x, axis=-1):
    return np.log(np.exp(x).sum(_axes(x, axis), keepdims=True))


NUMPY = {
    **{name: getattr(np, name) for name in ("where", "abs", "tanh", "exp", "sqrt", "maximum", "square")},
    **{name: _reduction(getattr(np, name)) for name in ("sum", "prod", "any", "all")},
    "mean": lambda x, axis=-1: NUMPY["sum"](x, axis) / x.dtype.type(NUMPY["length"](x, axis)),
    "max": _reduction(np.max, initial=-np.inf),
    "min": _reduction(np.min, initial=np.inf),
    "logsumexp": _logsumexp,
    "length": lambda x, axis=-1: int(np.prod(np.take(x.shape, _axes(x, axis)))),
    "position": _position,
    "split": lambda x, count: np.split(x, count, -1),
    "unflatten": lambda x, length: x.reshape(*x.shape[:-1], x.shape[-1] // length, length),
    "flatten": lambda x: x.reshape(*x.shape[:-2], x.shape[-2] * x.shape[-1]),
    "concat": lambda *parts: np.concatenate(parts, -1),
    "interleave": lambda *parts: NUMPY["flatten"](np.stack(parts, -1)),
}

# {f} and {g} have the whole shape, {v} is any value, and {r} is a reduction's result.
_WHOLE = [
    "{f} + {v}",
    "{f} * tanh({v})",
    "{f} - {r}",
    "exp(-abs({f} - {r}))",
    "{f} / (1 + abs({r}))",
    "{f} * (0.9 ** k) + w",
    "maximum({f}, {g})",
    "where(x > w, {f}, {v})",
    "where(position({f}{axis}) % 3 == 1, {f}, {g})",
    "{f} + position({f}{axis}) / (length({f}{axis}) + 1)",
    "{f}[..., ::-1]",
    "{f}[..., ::-1, :] * {g}[..., :1]",
    "{f} + {g}[..., -1, None]",
    "concat({f}[..., 1:], {g}[..., :1] * 2)",
    "concat({f}[..., length({f}) // 3 :], -{g}[..., : length({f}) // 3])",
    "interleave({f}[..., 1::2], tanh({g}[..., ::2]))",
    "flatten(unflatten({f}, 2)[..., ::-1] * unflatten(w, 2))",
    "flatten(unflatten({f}, 2) - unflatten({g}, 2)[..., :1])",
]
_REDUCED = [
    "sum({f}{axis})",
    "mean({f} * {g}{axis})",
    "max({f}{axis})",
    "min(abs({f}){axis})",
    "prod(1 + tanh({f}) / (8 * length({f}{axis})){axis})",
    "logsumexp(tanh({f}){axis})",
    "sqrt(mean(square({f}){axis}) + 1)",
    "where(any(x > 2{axis}), {r}, 1)",
    "sum(where(x > 0, 1, 0){axis}) * {r}",
]
_RESULTS = ["{f}", "{f}", "{r}", "{r}[..., 0]", "{f}[..., 1::3]", "concat({f}, {g} + 1)", "unflatten({f}, 1)"]
_AXES = ["", "", "", ", axis=-2", ", axis=(-2, -1)", ", axis=0", ", axis=along", ", axis=(0, -1)"]


@dataclass(frozen=True)
class RandomFormula:
    name: str
    dtype: str
    lines: tuple[str, ...]

    @property
    def spec(self):
        return f"""name: {self.name}
domain: com.example.random
inputs: {{x: {self.dtype}, other: {self.dtype}, w: {self.dtype}}}
outputs: {{first: {self.dtype}, second: {self.dtype}}}
attributes: {{k: 2.0, along: -2}}
compute: |
""" + "".join(f"  {line}\n" for line in self.lines)

    def in_numpy(self, x, other, w):
        """Raises ValueError or IndexError for shapes that do not fit."""
        names = {**NUMPY, "x": x, "other": other, "w": w, "k": 2.0, "along": -2}
        with np.errstate(all="ignore"):
            exec("\n".join(self.lines), names)
        return names["first"], names["second"]


def _without_dead_lines(lines):
    """A value that no output needs is never computed, so its shapes are not checked."""
    kept = lines[-2:]
    for line in reversed(lines[:-2]):
        if re.search(rf"\b{line.split()[0]}\b", " ".join(kept)):
            kept.insert(0, line)
    return tuple(kept)


def random_formula(seed):
    choose = random.Random(seed).choice
    axis = choose(_AXES)
    lines, whole, reduced = [f"r0 = mean(x + other * w{axis})", "f0 = x + other"], ["x", "f0"], ["r0"]

    def fill(pattern):
        value = choose([*whole, *reduced, "w", "other"])
        return pattern.format(
            f=choose(whole[-2:]), g=choose(whole), v=value, r=choose(reduced[-2:]), axis=axis
        )

    for step in range(1, choose([3, 5, 7])):
        names, patterns = choose([(whole, _WHOLE), (whole, _WHOLE), (reduced, _REDUCED)])
        name = f"{names[-1][0]}{step}"
        lines.append(f"{name} = {fill(choose(patterns))}")
        names.append(name)
    lines += [
        f"first = {fill(choose(_RESULTS))}",
        f"second = {whole[-1]} * tanh({reduced[-1]}) + {fill('{g}')}",
    ]
    return RandomFormula(f"Random{seed}", "float64" if seed % 2 else "float32", _without_dead_lines(lines))
