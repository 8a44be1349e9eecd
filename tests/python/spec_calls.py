"""Varies the examples of a spec at random, knowing nothing of the operator but that spec.

Most changes give an invalid call. It is for a judge to tell which.
"""

import dataclasses
import math
from collections.abc import Callable

import numpy as np
import onnx
from onnx import helper, numpy_helper

from opweave_codegen import element_types
from opweave_codegen.check.catalogue import builtin_catalogue
from opweave_codegen.model import Operand, Operator

LENGTHS = [0, 1, 1, 2, 2, 3, 3, 4, 5, 6, 8, 17, 33]
MOST_ELEMENTS = 20_000
SPECS = builtin_catalogue().operators()


@dataclasses.dataclass(frozen=True)
class Call:
    operator: Operator
    opset: int
    types: dict[str, str]
    """The element type of each type variable."""
    attributes: dict[str, object]
    """Those that the node gives."""
    inputs: dict[str, np.ndarray | list[np.ndarray]]
    """A list for a sequence or a variadic input."""
    output_count: int
    has_constant_weights: bool = False

    def changed(self, **changes):
        return dataclasses.replace(self, **changes)

    def with_arrays(self, change: Callable[[Operand, np.ndarray], np.ndarray]):
        inputs = {}
        for operand in self.operator.signature.inputs:
            value = self.inputs.get(operand.name)
            if isinstance(value, list):
                inputs[operand.name] = [np.asarray(change(operand, item)) for item in value]
            elif value is not None:
                inputs[operand.name] = np.asarray(change(operand, value))
        return self.changed(inputs=inputs)

    def widened(self):
        """With 64 bits for every number of the data. Codes keep their types."""

        def wide(operand, x):
            if x.dtype.name in element_types.FLOATS:
                return x.astype("float64")
            is_number = (
                x.dtype.kind in "iu" and self.is_data(operand) and self.operator.family != "quantization"
            )
            return x.astype(x.dtype.kind + "8") if is_number else x

        return self.with_arrays(wide)

    @property
    def arrays(self):
        return [x for value in self.inputs.values() for x in (value if isinstance(value, list) else [value])]

    def is_data(self, operand):
        """Whether any values will do. The rest are axes, indices and the like."""
        type_ = operand.type
        return type_ == self.operator.signature.main_variable or not set(type_.elements) <= {"int32", "int64"}

    def __str__(self):
        return f"opset {self.opset}, {self.attributes}, {self.output_count} outputs, on {self.inputs}"


def opsets_served(operator):
    """The opsets that a spec serves and in which ONNX changed the operator."""
    starts = [item.signature.since for item in SPECS if item.name == operator.name]
    end = min((start for start in starts if start > operator.signature.since), default=2**31)
    versions = {
        schema.since_version
        for schema in onnx.defs.get_all_schemas_with_history()
        if (schema.name, schema.domain) == (operator.name, operator.domains[0]) and not schema.deprecated
    }
    return sorted(version for version in versions if operator.signature.since <= version < end)


def examples_of(operator, opset):
    signature = operator.signature
    defaults = {item.name: item.default for item in signature.attributes}
    for example in operator.examples:
        given = zip(signature.inputs, example.inputs, strict=False)
        yield Call(
            operator,
            opset,
            dict(example.variant.binding),
            {name: value for name, value in example.attributes.items() if str(value) != str(defaults[name])},
            {operand.name: value for operand, value in given if value is not None},
            len(example.outputs)
            if signature.outputs[-1].variadic
            else sum(not item.optional for item in signature.outputs) or 1,
        )


def as_model(call):
    """A model of one node, and its feed. Axes and indices are constants, which shape inference can read."""
    signature = call.operator.signature
    kinds = {item.name: item.kind for item in signature.attributes}
    codes = {item.name: dict(zip(item.choices, item.codes, strict=False)) for item in signature.attributes}
    attributes = {
        name: element_types.ONNX_CODES.get(value, 0)
        if kinds[name] == "type"
        else codes[name][value]
        if codes[name]
        else numpy_helper.from_array(value)
        if isinstance(value, np.ndarray)
        else value
        for name, value in call.attributes.items()
    }
    names, inputs, constants, feed = [], [], [], {}
    for position, operand in enumerate(signature.inputs):
        value = call.inputs.get(operand.name)
        if operand.attribute and call.opset < operand.attribute_before:
            if value is not None:
                attributes[operand.attribute] = _as_attribute(call, operand.attribute, value)
            continue
        for item in value if operand.variadic and value is not None else [value]:
            names.append("" if item is None else f"x{len(names)}")
            if isinstance(item, list):
                code = element_types.ONNX_CODES[
                    item[0].dtype.name.replace("object", "string") if item else "float32"
                ]
                inputs.append(helper.make_tensor_sequence_value_info(names[-1], code, None))
                feed[names[-1]] = item
            elif item is not None and (
                not call.is_data(operand) or (call.has_constant_weights and position > 0)
            ):
                constants.append(numpy_helper.from_array(item, names[-1]))
            elif item is not None:
                code = helper.np_dtype_to_tensor_dtype(item.dtype)
                inputs.append(helper.make_tensor_value_info(names[-1], code, item.shape))
                feed[names[-1]] = item
    while names and not names[-1]:
        names.pop()
    outputs = [f"y{index}" for index in range(call.output_count)]
    domain = call.operator.domains[0]
    node = helper.make_node(call.operator.name, names, outputs, domain=domain, **attributes)
    results = [helper.make_empty_tensor_value_info(name) for name in outputs]
    opsets = {"": 23, domain: call.opset}
    model = helper.make_model(
        helper.make_graph([node], call.operator.name, inputs, results, constants),
        opset_imports=[helper.make_opsetid(*item) for item in opsets.items()],
        ir_version=10,
    )
    return model, feed


def _as_attribute(call, name, value):
    schema = onnx.defs.get_schema(call.operator.name, call.opset, call.operator.domains[0])
    kind = schema.attributes[name].type.name if name in schema.attributes else "TENSOR"
    if kind == "TENSOR":
        return numpy_helper.from_array(value)
    return value.ravel().tolist() if kind.endswith("S") else value.item()


def _pick(random, items):
    return list(items)[random.integers(len(items))]


def _data(random, shape, type_name):
    """Values with many ties, which every type of their kind holds exactly."""
    values = random.integers(0 if type_name.startswith("u") else -4, 5, shape)
    if type_name == "string":
        return np.asarray(np.char.add("s", np.asarray(values).astype(str))).astype(object)
    values = (
        values / 4 if type_name in element_types.FLOATS else values > 0 if type_name == "bool" else values
    )
    return np.asarray(values).astype(type_name)


def _type_of(array):
    return "string" if array.dtype == object else array.dtype.name


def _refilled(random, call, operand, array, shape):
    if math.prod(shape) > 1000 * MOST_ELEMENTS:
        return array
    if call.is_data(operand) or array.size == 0:
        return _data(random, shape, _type_of(array))
    return np.asarray(random.choice(array.ravel(), shape))


def _change_type(random, call):
    variables = [type_ for type_ in call.operator.signature.value_types if len(type_.elements) > 1]
    if not variables:
        return call
    variable = _pick(random, variables)
    chosen = _pick(random, variable.elements)

    def converted(operand, x):
        if operand.type != variable:
            return x
        return _data(random, x.shape, chosen) if call.is_data(operand) else x.astype(chosen)

    return call.with_arrays(converted).changed(types={**call.types, variable.name: chosen})


def _other_array(random, call, attribute):
    """An example's value; of a list or a tensor, its items drawn again."""
    value = _pick(random, call.operator.examples).attributes[attribute.name]
    if isinstance(value, np.ndarray):
        return np.asarray(random.choice(value.ravel(), value.shape), value.dtype) if value.size else value
    return tuple(_pick(random, value) for _ in value) if isinstance(value, tuple) else value


def _change_attribute(random, call):
    attributes = [item for item in call.operator.signature.attributes if item.kind != "modifier"]
    if not attributes:
        return call
    attribute = _pick(random, attributes)
    if attribute.is_array:
        return call.changed(
            attributes={**call.attributes, attribute.name: _other_array(random, call, attribute)}
        )
    choices = {
        "bool": [0, 1],
        "int": range(-3, 5),
        "float": [0.0, 0.125, 0.5, 1.0, 2.0, 3.0],
        "string": attribute.choices,
        "type": [name for output in call.operator.signature.outputs for name in output.type.elements],
    }
    return call.changed(
        attributes={**call.attributes, attribute.name: _pick(random, choices[attribute.kind])}
    )


def _change_length(random, call):
    """One length becomes another: everywhere, or only at one distance from the last axis."""
    shapes = [x.shape for x in call.arrays if x.ndim]
    if not shapes:
        return call
    shape = _pick(random, shapes)
    axis = -1 - random.integers(len(shape))
    old, new = shape[axis], _pick(random, LENGTHS)
    everywhere, spares_lists = random.random(2) < 0.5

    def resized(operand, x):
        if spares_lists and not call.is_data(operand):
            return x
        dims = [
            new if length == old and (everywhere or place == axis) else length
            for place, length in enumerate(x.shape, -x.ndim)
        ]
        return x if tuple(dims) == x.shape else _refilled(random, call, operand, x, dims)

    return call.with_arrays(resized)


def _change_rank(random, call):
    """A leading axis comes or goes: in one input, or in all those of its rank."""
    if not call.arrays:
        return call
    chosen = _pick(random, call.arrays)
    front = [_pick(random, LENGTHS[:8])] if random.random() < 0.7 else None
    alone = random.random() < 0.4

    def changed(operand, x):
        if x is not chosen and (alone or x.ndim != chosen.ndim or call.is_data(operand) < (x.ndim <= 1)):
            return x
        return _refilled(random, call, operand, x, [*front, *x.shape] if front else x.shape[1:])

    return call.with_arrays(changed)


def _change_values(random, call):
    """New data, and perhaps another axis, index or length."""
    chosen = _pick(random, call.arrays) if call.arrays else None

    def changed(operand, x):
        if call.is_data(operand):
            return _data(random, x.shape, _type_of(x))
        if x is not chosen or x.size == 0:
            return x
        values = x.copy()
        values.flat[random.integers(x.size)] = random.integers(-3, 6)
        return values

    return call.with_arrays(changed)


def _change_inputs(random, call):
    """An optional input comes or goes, or a list grows."""
    operands = [
        item
        for item in call.operator.signature.inputs
        if item.optional or item.variadic or item.kind == "sequence"
    ]
    if not operands:
        return call
    operand = _pick(random, operands)
    inputs = dict(call.inputs)
    value = inputs.pop(operand.name, None)
    if isinstance(value, list) and value:
        inputs[operand.name] = [*value, _data(random, value[0].shape, _type_of(value[0]))]
    elif value is None and not operand.variadic:
        alike = [other.name for other in call.operator.signature.inputs if other.type == operand.type]
        present = [call.inputs[name] for name in alike if isinstance(call.inputs.get(name), np.ndarray)]
        type_name = _type_of(present[0]) if present else _pick(random, operand.type.elements)
        shape = _pick(random, [(), (1,), (2,), *(x.shape for x in call.arrays)])
        shape = shape[random.integers(len(shape) + 1) :] if random.random() < 0.5 else shape
        inputs[operand.name] = _data(random, shape, type_name)
    return call.changed(inputs=inputs)


def _change_outputs(random, call):
    outputs = call.operator.signature.outputs
    return call.changed(output_count=int(random.integers(1, 5 if outputs[-1].variadic else len(outputs) + 1)))


def _change_constants(_, call):
    return call.changed(has_constant_weights=not call.has_constant_weights)


_CHANGES = [
    *[_change_type, _change_attribute, _change_length, _change_values] * 3,
    *[_change_rank, _change_inputs] * 2,
    _change_outputs,
    _change_constants,
]


def varied(random, call, opsets):
    """The call after a few changes."""
    changed = call.changed(opset=_pick(random, opsets)) if random.random() < 0.2 else call
    for _ in range(random.integers(1, 4)):
        changed = _pick(random, _CHANGES)(random, changed)
    return changed if all(x.size <= MOST_ELEMENTS for x in changed.arrays) else call
