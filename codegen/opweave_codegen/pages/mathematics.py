"""Typesets a formula as LaTeX, and from that as MathML, which browsers show without a script."""

import math
import re
from collections.abc import Sequence

from latex2mathml.converter import convert

from ..expressions import (
    Apply,
    AttributeValue,
    Constant,
    Expression,
    Formula,
    Input,
    IsChoice,
    Named,
    RowKind,
    RowOperation,
    is_kind,
    walk,
)
from ..primitives import CAST

# Each operator's symbol and how tightly it binds.
_INFIX = {
    **{"|": (r"\lor", 1), "^": (r"\oplus", 1), "&": (r"\land", 2)},
    **{
        "==": ("=", 3),
        "!=": (r"\ne", 3),
        "<": (r"\lt", 3),
        "<=": (r"\le", 3),
        ">": (r"\gt", 3),
        ">=": (r"\ge", 3),
    },
    **{
        "<<": (r"\ll", 4),
        ">>": (r"\gg", 4),
        "+": ("+", 5),
        "-": ("-", 5),
        "*": (r"\cdot", 6),
        "%": (r"\bmod", 6),
    },
}
_PREFIX = {"-": "-", "~": r"\lnot "}
_SHAPES = {
    "/": r"\frac{{{}}}{{{}}}",
    "//": r"\left\lfloor \frac{{{}}}{{{}}} \right\rfloor",
    "sqrt": r"\sqrt{{{}}}",
    "abs": r"\left| {} \right|",
    "floor": r"\left\lfloor {} \right\rfloor",
    "ceil": r"\left\lceil {} \right\rceil",
    "exp": r"e^{{{}}}",
    "sigmoid": r"\sigma\left({}\right)",
    "normcdf": r"\Phi\left({}\right)",
}
_LARGE_OPERATORS = {RowKind.SUM: r"\sum", RowKind.PROD: r"\prod", RowKind.MAX: r"\max", RowKind.MIN: r"\min"}
_STEPS_OF_GRADIENTS = (
    *(RowKind.BROADCAST_AXES, RowKind.INCOMING, RowKind.SHAPED, RowKind.SUM_TO, RowKind.PLACE_OF_PART),
    RowKind.SCATTER,
)
_NONE = r"\text{None}"
_LOOSEST, _PREFIXED, _ATOM = 0, 7, 8


def _word(text: str, font: str = "mathrm") -> str:
    """Only letters, digits and dashes pass, so a user's text cannot become LaTeX or markup."""
    plain = re.sub(r"[^A-Za-z0-9]", "-", text)
    return plain if len(plain) == 1 and font == "mathit" else rf"\text{{{plain}}}"


def _number(value: float) -> str:
    if isinstance(value, bool):
        return _word(str(value).lower())
    if math.isinf(value):
        return r"-\infty" if value < 0 else r"\infty"
    if math.isnan(value) or value == math.pi:
        return _word("NaN") if math.isnan(value) else r"\pi"
    digits, _, exponent = (str(value) if isinstance(value, int) else f"{value:.7g}").partition("e")
    return rf"{digits} \times 10^{{{int(exponent)}}}" if exponent else digits


def _target(node: Expression) -> str:
    """What a gradient is summed back to."""
    return _word(node.name, "mathit") if isinstance(node, Input | Named) else r"\cdot"


def _shown_operands(node: Expression) -> Sequence[Expression]:
    """A step of a gradient has others for their shapes alone."""
    is_step = is_kind(node, _STEPS_OF_GRADIENTS)
    return node.parts if isinstance(node, RowOperation) and is_step else node.operands


class _Typesetter:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self._typeset: dict[Expression, tuple[str, int]] = {}

    def add(self, node: Expression, is_shared: bool, is_shown: bool) -> None:
        text, binding = self._of(node)
        if isinstance(node, Named) and is_shared:
            name = _word(node.name, "mathit")
            name += "'" * sum(line.startswith((f"{name} =", f"{name}'")) for line in self.lines)
            self.lines += [f"{name} = {text}"] * is_shown
            text, binding = name, _ATOM
        self._typeset[node] = text, binding

    def text(self, node: Expression, binding: int = _LOOSEST) -> str:
        text, own = self._typeset[node]
        return text if own >= binding else rf"\left({text}\right)"

    def _of(self, node: Expression) -> tuple[str, int]:
        match node:
            case Input() | AttributeValue():
                return _word(node.name, "mathit"), _ATOM
            case Constant():
                text = _number(node.value)
                return text, 5 if text.startswith("-") or "times" in text else _ATOM
            case IsChoice():
                return f"{_word(node.name)} = {_word(node.choice)}", 3
            case Named():
                return self._typeset[node.value]
            case RowOperation(kind=RowKind.INCOMING | RowKind.SHAPED):
                return self._typeset[node.arguments[0]]
            case RowOperation():
                return self._row_operation(node), 6 if node.kind in (
                    *_LARGE_OPERATORS,
                    RowKind.SUM_TO,
                ) else _ATOM
        assert isinstance(node, Apply)
        return self._application(node)

    def _row_operation(self, node: RowOperation) -> str:
        texts = [self.text(argument) for argument in node.arguments]
        if node.kind in _LARGE_OPERATORS:
            return f"{_LARGE_OPERATORS[node.kind]}_{{{texts[1]}}} {self.text(node.arguments[0], _PREFIXED)}"
        match node.kind:
            case RowKind.SUM_TO:
                return rf"\sum_{{\to {_target(node.arguments[1])}}} {self.text(node.arguments[0], _PREFIXED)}"
            case RowKind.BROADCAST_AXES:
                return rf"\to {_target(node.arguments[0])}"
            case RowKind.PLACE_OF_PART:
                texts = [texts[0], texts[2]]
            case RowKind.SCATTER:
                texts = texts[1::2]
            case RowKind.INDEX:
                return rf"{self.text(node.arguments[0], _ATOM)}\left[{', '.join(texts[1:])}\right]"
            case RowKind.SLICE:
                return ":".join("" if text == _NONE else text for text in texts).removesuffix(":") or ":"
            case RowKind.ELLIPSIS | RowKind.NEW_AXIS:
                return r"\ldots" if node.kind is RowKind.ELLIPSIS else _NONE
            case RowKind.AXES | RowKind.AXES_FROM:
                return ", ".join([*texts, *[r"\ldots"] * (node.kind is RowKind.AXES_FROM)])
            case RowKind.LISTED_AXES | RowKind.NONEMPTY_AXES | RowKind.SQUEEZE:
                return texts[0]
        return rf"{_word(node.kind.name.lower())}\left({', '.join(texts)}\right)"

    def _place_of_extreme(self, node: Apply) -> str | None:
        """Shows argmax and argmin as they are written, and not as the votes that they are made of."""
        key = node.arguments[0]
        if not is_kind(key, [RowKind.PLACE]):
            return None
        extreme = next(
            item
            for item in reversed(list(walk([key])))
            if isinstance(item, RowOperation) and item.kind in _LARGE_OPERATORS
        )
        return rf"{_word('arg')}\,{self.text(extreme)}"

    def _application(self, node: Apply) -> tuple[str, int]:
        if place := self._place_of_extreme(node):
            return place, 6
        name, arguments = node.primitive.name, node.arguments
        texts = [self.text(argument) for argument in arguments]
        if name == "where":
            cases = rf"{texts[1]} & \text{{if}}\; {texts[0]} \\ {texts[2]} & \text{{otherwise}}"
            return rf"\begin{{cases}} {cases} \end{{cases}}", _LOOSEST
        if name == "pow":
            return f"{{{self.text(arguments[0], _ATOM)}}}^{{{texts[1]}}}", _PREFIXED
        if name in _SHAPES:
            return _SHAPES[name].format(*texts), _PREFIXED
        if name in _PREFIX and len(arguments) == 1:
            return _PREFIX[name] + self.text(arguments[0], _PREFIXED), 5 if name == "-" else _PREFIXED
        if name in _INFIX:
            symbol, binding = _INFIX[name]
            left = self.text(arguments[0], binding + (binding < 5))
            return f"{left} {symbol} {self.text(arguments[1], binding + 1)}", binding
        function = _word(node.type.name if node.primitive is CAST else name)
        return rf"{function}\left({', '.join(texts)}\right)", _ATOM


def latex(formula: Formula, output_names: list[str]) -> list[str]:
    """One equation for each intermediate value that the spec names, and one for each output."""
    typesetter = _Typesetter()
    shown = set(walk(formula.outputs, _shown_operands))
    for node in formula.nodes:
        typesetter.add(node, is_shared=node not in formula.outputs, is_shown=node in shown)
    outputs = zip(output_names, formula.outputs, strict=True)
    return [
        *typesetter.lines,
        *(f"{_word(name, 'mathit')} = {typesetter.text(node)}" for name, node in outputs),
    ]


def mathml(formula: Formula, output_names: list[str]) -> list[str]:
    return [convert(line, display="block") for line in latex(formula, output_names)]
