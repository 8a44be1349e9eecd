"""What a benchmark case is."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Recipe:
    """One computation in each peer's own terms. Inputs are a, b, c and so on; the outputs y, y1 and so on."""

    onnx: str | None
    """Statements in ONNX's text syntax."""
    numpy: Callable[..., Any] | None = None
    """Takes the inputs, then the output."""
    torch: Callable[..., Any] | None = None
    """Takes the torch module, the inputs, then the output."""
    numexpr: str | None = None


@dataclass(frozen=True)
class Case:
    operator: str
    element_type: str
    layout: str
    shapes: Callable[[int], list[Shape]]
    """The inputs' shapes for about that many output elements."""
    recipe: Recipe
    attributes: Mapping[str, Any] = field(default_factory=dict)
    other_types: Mapping[int, str] = field(default_factory=dict)
    """By position, the inputs that are not of `element_type`."""

    given: Callable[[int], Mapping[int, np.ndarray]] = lambda _: {}
    """By position, the inputs that are not random, for about that many output elements."""
    interval: tuple[float, float] | None = None
    """The range of the floats; integers are then 0 or 1. Without it the floats are normally distributed."""
    suite: str = "elementwise"
    mixes_elements: bool = False
    """Whether its rounding errors scale with its largest result, as those of a Fourier transform do."""
    omitted: tuple[int, ...] = ()
    """The operator's optional inputs that are left out before its last. Other positions do not count them."""

    def arguments(self, inputs: list[np.ndarray]) -> list[np.ndarray | None]:
        arguments: list[np.ndarray | None] = [*inputs]
        for position in self.omitted:
            arguments.insert(position, None)
        return arguments

    def make_inputs(self, elements: int) -> list[np.ndarray]:
        random = np.random.default_rng(0)
        inputs, given = [], self.given(elements)
        for index, shape in enumerate(self.shapes(elements)):
            dtype = np.dtype(self.other_types.get(index, self.element_type))
            if index in given:
                inputs.append(given[index])
            elif dtype.kind == "f" and self.interval:
                low, high = self.interval
                inputs.append(np.asarray(low + (high - low) * random.random(shape, np.float32), dtype))
            elif dtype.kind == "f":
                inputs.append(np.asarray(random.standard_normal(shape, np.float32), dtype))
            else:
                inputs.append(
                    np.asarray(
                        random.integers(0, 2 if dtype.kind == "b" or self.interval else 16, shape, np.uint8),
                        dtype,
                    )
                )
        return inputs
