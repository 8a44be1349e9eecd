"""Writes a call as a node of the graph that PyTorch's exporter is recording."""

from typing import Any

import numpy as np
import onnx_ir as ir
from onnxscript import evaluator

from opweave_codegen.element_types import BY_ONNX_CODE, ONNX_CODES
from opweave_codegen.onnx_function.function import function_of

from .._native import Error
from ._numbers import PACKED
from ._operator import Operator
from ._signature import Attributes, Inputs

# Names a node's operator in `torch.ops`, as its type and domain do not tell one definition from another.
OPERATOR_KEY = "opweave.torch.operator"
_ATTRIBUTE_TYPES = {
    **{"float": ir.AttributeType.FLOAT, "string": ir.AttributeType.STRING, "ints": ir.AttributeType.INTS},
    **{"floats": ir.AttributeType.FLOATS, "strings": ir.AttributeType.STRINGS},
}


def _attribute(operator: Operator, name: str, value: Any) -> Any:
    kind = operator.signature.kinds[name]
    if kind not in _ATTRIBUTE_TYPES:
        return ir.AttrInt64(name, ONNX_CODES[value] if kind == "type" else int(value))
    return ir.Attr(name, _ATTRIBUTE_TYPES[kind], float(value) if kind == "float" else value)


def call_function(operator: Operator, node: Any) -> Any:
    """Makes a node the call of its formula's function, and returns that."""
    signature, spec = operator.signature, operator.source.spec_of(operator.__name__)
    if spec is None:
        raise Error(f"{signature.name} is not a formula, so it cannot be written as a function")
    settings = dict(signature.defaults)
    for name, attribute in node.attributes.items():
        settings[name] = BY_ONNX_CODE[attribute.value] if signature.kinds[name] == "type" else attribute.value
    types = [
        None
        if value is None
        else "int64"
        if signature.operand_at(place).is_list
        else BY_ONNX_CODE[int(value.dtype)]
        for place, value in enumerate(node.inputs)
    ]
    function = function_of(spec, types, settings, len(node.outputs))
    node.domain, node.overload = function.domain, function.overload
    return function


def add_node(operator: Operator, inputs: Inputs, attributes: Attributes, with_function: bool) -> Any:
    signature = operator.signature
    recorder: Any = evaluator.default()
    domain, opset = signature.info.domains[0], recorder.opset.version
    # A standard operator that the file's opset lacks can only go in as a function.
    is_too_new = domain == "" and signature.info.since > opset
    if is_too_new and not with_function:
        raise Error(f"{signature.name} needs opset_version={signature.info.since}, or with_functions=True")
    varying = attributes.get(PACKED) or " ".join(
        name for name, item in attributes.items() if isinstance(item, ir.Value)
    )
    if varying:
        raise Error(f"{signature.name}: an attribute must be a constant in ONNX; make {varying} an input")
    values = [
        recorder.opset.Constant(value=ir.tensor(np.array(item, np.int64)))
        if isinstance(item, list | tuple)
        else item
        for item in inputs
    ]
    while values[-1] is None:
        values.pop()
    given = {name: value for name, value in attributes.items() if name != "outputs" and value is not None}
    node = ir.Node(
        domain,
        signature.name,
        values,
        [_attribute(operator, name, value) for name, value in given.items()],
        num_outputs=signature.output_count(attributes),
        version=opset if domain == "" else signature.info.since,
    )
    if with_function and (domain != "" or is_too_new):
        function = call_function(operator, node)
        recorder.functions[function.identifier()] = function
    node.metadata_props[OPERATOR_KEY] = str(operator.default)
    recorder.nodes.append(node)
    outputs = list(node.outputs)
    return outputs if signature.has_optional_outputs or len(outputs) > 1 else outputs[0]
