"""One call of a formula as a function, with the call's types and attributes written in."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx_ir as ir

from .. import element_types
from ..expressions import (
    BOOL,
    Apply,
    AttributeValue,
    Constant,
    Expression,
    Formula,
    Input,
    IsChoice,
    Named,
    RowOperation,
    ValueType,
    fixed_type,
    read_by,
    relinked,
    walk,
)
from ..gradient.algebra import Algebra
from ..model import Operator
from ..primitives import CAST
from ..unrolling import unrolled
from . import operators
from .rows import RowNodes, Value

# For a standard operator that is newer than the file's opset.
_DOMAIN_OF_STANDARD_OPERATORS = "opweave.onnx"


class _Graph:
    """Equal nodes are written once."""

    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self._known: dict[object, Value] = {}

    def _add(
        self, key: object, operator: str, inputs: Sequence[Value], attributes: Mapping[str, Any]
    ) -> Value:
        if key not in self._known:
            self.nodes.append(ir.node(operator, inputs, attributes))
            self._known[key] = self.nodes[-1].outputs[0]
            self._known[key].name = f"value_{len(self.nodes)}"
        return self._known[key]

    def constant(self, value: object, element: str) -> Value:
        with np.errstate(over="ignore"):
            array = np.array(value, element)
        key = element, array.shape, array.tobytes()
        return self._add(key, operators.OF_NUMBERS["constant"], [], {"value": ir.tensor(array)})

    def node(self, step: str, *inputs: Value, of_bools: bool = False, **attributes: Any) -> Value:
        values = [self.constant(item, "int64") if isinstance(item, int | list) else item for item in inputs]
        operator = (of_bools and operators.OF_BOOLS.get(step)) or operators.OF_NUMBERS[step]
        return self._add((operator, *map(id, values), *attributes.items()), operator, values, attributes)

    def cast(self, value: Value, element: str) -> Value:
        return self.node("cast", value, to=element_types.ONNX_CODES[element])


def _specialised(formula: Formula, types: Mapping[str, str], settings: Mapping[str, Any]) -> list[Expression]:
    """The outputs, with each value in the type that it is computed in, and constants for attributes."""
    copies: dict[Expression, Expression] = {}
    for node in formula.nodes:
        type_ = fixed_type(element_types.computed_type(node.type.element_in(types)))
        if isinstance(node, Named):
            copies[node] = copies[node.value]
        elif isinstance(node, IsChoice):
            copies[node] = Constant(BOOL, settings[node.name] == node.choice)
        elif isinstance(node, AttributeValue):
            copies[node] = Constant(type_, settings[node.name])
        else:
            copies[node] = relinked(node, copies, type_)
    return [copies[output] for output in formula.outputs]


def _in_other_terms(node: Apply) -> str | None:
    name, type_, last = node.primitive.name, node.operand_type, node.arguments[-1]
    if name == "pow" and not type_.is_float:
        is_never_negative = isinstance(last, Apply) and last.primitive.name == "abs"
        return None if is_never_negative or getattr(last, "value", -1) >= 0 else operators.POWER_OF_INTEGERS
    if type_ == BOOL and name == "where":
        return operators.WHERE_OF_BOOLS
    return (
        operators.REMAINDER_OF_FLOATS
        if type_.is_float and name == "%"
        else operators.IN_OTHER_TERMS.get(name)
    )


class _Body:
    def __init__(self, graph: _Graph, inputs: Mapping[str, Value]) -> None:
        self._graph = graph
        self._inputs = inputs
        self._values: dict[Expression, Value] = {}
        self._rows = RowNodes(graph, self.value_of)
        self._algebra = Algebra()

    def value_of(self, root: Expression) -> Value:
        def operands(node: Expression) -> Sequence[Expression]:
            return () if node in self._values else read_by(node)

        for node in walk([root], operands):
            if node not in self._values:
                self._values[node] = self._write(node)
        return self._values[root]

    def _write(self, node: Expression) -> Value:
        match node:
            case Input():
                return self._inputs[node.name]
            case Constant():
                return self._graph.constant(node.value, node.type.name)
            case RowOperation():
                return self._rows.write(node, node.type.name)
        assert isinstance(node, Apply)
        name, type_ = node.primitive.name, node.operand_type
        values = [self._values[argument] for argument in node.arguments]
        if node.primitive is CAST:
            return self._cast(values[0], type_, node.type)
        if name in ("<<", ">>"):
            return self._shifted(name, values[0], values[1], type_.name)
        if text := _in_other_terms(node):
            return self.value_of(self._algebra.of(text, type_, **node.named_operands))
        step = "negate" if (name, len(values)) == ("-", 1) else name
        return self._graph.node(
            step, *values, of_bools=type_ == BOOL, **({"fmod": 1} if name == "fmod" else {})
        )

    def _shifted(self, name: str, value: Value, places: Value, element: str) -> Value:
        """ONNX shifts unsigned integers alone, and by less than their width."""
        graph, node = self._graph, self._graph.node
        value, places = graph.cast(value, "int64"), graph.cast(places, "int64")
        fill = (
            node("where", node("<", value, 0), -1, 0)
            if name == ">>" and element in element_types.SIGNED
            else 0
        )
        operands = (graph.cast(item, "uint64") for item in (node("^", value, fill), node("&", places, 63)))
        moved = graph.cast(node("shift", *operands, direction="LEFT" if name == "<<" else "RIGHT"), "int64")
        is_within = node("==", node("&", places, -8 * element_types.width(element)), 0)
        return graph.cast(node("^", node("where", is_within, moved, 0), fill), element)

    def _cast(self, value: Value, source: ValueType, target: ValueType) -> Value:
        """ONNX does not say what becomes of a float that an integer cannot hold."""
        graph = self._graph
        if source.is_float and target.name in element_types.INTEGERS:
            limits = np.iinfo(target.name)
            highest = np.array(limits.max, source.name)
            highest = highest if int(highest) <= limits.max else np.nextafter(highest, np.zeros_like(highest))
            value = graph.node("where", graph.node("isnan", value), graph.constant(0, source.name), value)
            value = graph.node("max", value, graph.constant(limits.min, source.name))
            value = graph.node("min", value, graph.constant(highest, source.name))
        return value if source == target else graph.cast(value, target.name)


def _binding(operator: Operator, types: Sequence[str | None], settings: Mapping[str, Any]) -> dict[str, str]:
    signature = operator.signature
    binding = {type_.name: type_.elements[0] for type_ in signature.value_types}
    binding |= {item.type.name: name for item, name in zip(signature.inputs, types, strict=False) if name}
    return binding | {item.sets: settings[item.name] for item in signature.attributes if item.sets}


def function_of(
    operator: Operator, types: Sequence[str | None], settings: Mapping[str, Any], output_count: int
) -> Any:
    """`types` are those of the node's inputs, with None for one that is left out. Returns an
    `onnx_ir.Function`, which must be given the opset of its model."""
    if any(item.variadic for item in operator.signature.inputs):
        operator = unrolled(operator, sum(name is not None for name in types))
    signature, graph = operator.signature, _Graph()
    stored = _binding(operator, types, settings)
    computed = dict(stored)
    if operator.row_rules.mixes_floats:
        computed[signature.main_variable.name] = "float64" if "float64" in types else "float32"
    formula = next(item for item in operator.formulas if item.serves(stored))

    parameters = [ir.Value(name=f"input_{position}") for position in range(len(types))]
    inputs = {}
    for position, (operand, leaf) in enumerate(zip(signature.inputs, formula.inputs, strict=True)):
        element = element_types.computed_type(leaf.type.element_in(computed))
        if position >= len(types) or types[position] is None:
            default = element_types.convert(np.array([] if operand.host else operand.default), element)
            inputs[operand.name] = graph.constant(default, element)
        else:
            value = parameters[position]
            inputs[operand.name] = value if types[position] == element else graph.cast(value, element)

    body, outputs = _Body(graph, inputs), []
    for operand, root in zip(
        signature.outputs[:output_count], _specialised(formula, computed, settings), strict=False
    ):
        value = body.value_of(root)
        if (transpose := operator.transpose) and (transpose.when is None or settings[transpose.when]):
            value = graph.node("transpose", value, perm=transpose.permutation)
        # Each output needs a node of its own.
        wanted = {"to": element_types.ONNX_CODES[stored[operand.type.name]]}
        graph.nodes.append(ir.node(operators.OF_NUMBERS["cast"], [value], wanted))
        outputs.append(graph.nodes[-1].outputs[0])
        outputs[-1].name = f"output_{len(outputs) - 1}"

    call = repr((operator.text, types, sorted(settings.items()), output_count)).encode()
    return ir.Function(
        operator.domains[0] or _DOMAIN_OF_STANDARD_OPERATORS,
        operator.name,
        hashlib.sha256(call).hexdigest()[:12],
        graph=ir.Graph(parameters, outputs, nodes=graph.nodes),
        attributes=[ir.Attr(name, ir.AttributeType.UNDEFINED, None) for name in settings],
    )
