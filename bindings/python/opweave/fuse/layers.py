"""Finds the layers that exporters spell out, for `Session(rewrite=True)`. Their kernels round differently."""

import dataclasses
import math
from collections.abc import Iterator
from typing import Any

import onnx
import onnx_ir as ir
from google.protobuf.message import DecodeError
from onnx_ir.passes.common import NameFixPass, ShapeInferencePass

from .._model_source import ModelBytes
from .._native import Error
from .graph import attribute, input_of, is_standard, number, producer, rank, small_constant
from .rewrite import Rewrite, rewritten, without_overlaps

# Each new node calls a function of this domain, whose body can have a later opset than the model.
_DOMAIN = "opweave.layers"
_FUNCTIONS = [
    "LayerNormalization <epsilon> (x, scale, bias) => (y) "
    "{ y = LayerNormalization<epsilon: float = @epsilon>(x, scale, bias) }",
    "Gelu (x) => (y) { y = Gelu(x) }",
    "Attention <scale> (q, keys, v, mask) => (y) "
    "{ k = Transpose<perm = [0, 1, 3, 2]>(keys) y = Attention<scale: float = @scale>(q, k, v, mask) }",
]


def _sides(node: ir.Node | None, op_type: str) -> Iterator[tuple[ir.Node, ir.Value, ir.Value]]:
    """A commutative node, with each order of its inputs: the first one's node, and the other."""
    if node is not None and is_standard(node, op_type):
        for first, other in (node.inputs, node.inputs[::-1]):
            if first is not None and other is not None and (source := first.producer()) is not None:
                yield source, first, other


def _mean_of_rows(value: ir.Value | None) -> ir.Node | None:
    node = producer(value, "ReduceMean")
    if node is None or not attribute(node, "keepdims", 1):
        return None
    listed = small_constant(input_of(node, 1))
    axes = tuple(attribute(node, "axes", ()) if listed is None else listed)
    return node if axes in ((-1,), ((rank(node.inputs[0]) or 0) - 1,)) else None


def _is_row(value: ir.Value) -> bool:
    return value.shape is not None and len(value.shape) == 1


def _layer_normalization(last: ir.Node) -> Iterator[Rewrite]:
    for scaling, _, bias in _sides(last, "Add"):
        for division, _, scale in _sides(scaling, "Mul"):
            centred, root = input_of(division, 0), producer(input_of(division, 1), "Sqrt")
            centring, floor = producer(centred, "Sub"), producer(input_of(root, 0), "Add")
            x, mean = input_of(centring, 0), _mean_of_rows(input_of(centring, 1))
            if not (is_standard(division, "Div") and root and centring and floor and x and mean):
                continue
            for variance, value, constant in _sides(floor, "Add"):
                square, epsilon = producer(input_of(_mean_of_rows(value), 0), "Pow"), number(constant, [x])
                is_variance = square and square.inputs[0] is centred and number(square.inputs[1], [x]) == 2
                is_affine = _is_row(scale) and _is_row(bias)
                if square and is_variance and is_affine and mean.inputs[0] is x and epsilon is not None:
                    nodes = frozenset(
                        (last, scaling, division, root, floor, variance, square, centring, mean)
                    )
                    yield Rewrite(
                        "LayerNormalization", [x, scale, bias], last.outputs, nodes, {"epsilon": epsilon}
                    )


def _gelu(last: ir.Node) -> Iterator[Rewrite]:
    """x (1 + erf(x / sqrt 2)) / 2, with the halving last."""
    for product, _, half in _sides(last, "Mul"):
        for addition, _, x in _sides(product, "Mul"):
            for erf, _, one in _sides(addition, "Add"):
                division = producer(erf.inputs[0], "Div") if is_standard(erf, "Erf") else None
                if division is None or division.inputs[0] is not x:
                    continue
                numbers = [number(value, [x]) or 0 for value in (half, one, division.inputs[1])]
                if numbers[:2] == [0.5, 1] and math.isclose(numbers[2], math.sqrt(2), rel_tol=1e-4):
                    yield Rewrite(
                        "Gelu", [x], last.outputs, frozenset((last, product, addition, erf, division))
                    )


def _without_nan_guard(weights: ir.Value | None) -> tuple[ir.Value | None, list[Any]]:
    """PyTorch turns the NaN of a fully masked row into zeros, as the kernel does."""
    where = producer(weights, "Where")
    test = producer(input_of(where, 0), "IsNaN")
    if where and test and test.inputs[0] is where.inputs[2] and number(where.inputs[1]) == 0:
        return where.inputs[2], [where, test]
    return weights, []


def _unscaled(scores: ir.Value) -> tuple[ir.Value | None, float, list[Any]]:
    node = scores.producer()
    factor = number(input_of(node, 1), [scores])
    if node is None or not factor or not (is_standard(node, "Mul") or is_standard(node, "Div")):
        return scores, 1.0, []
    return node.inputs[0], float(factor) if node.op_type == "Mul" else 1 / factor, [node]


def _has_four_axes(value: ir.Value | None) -> bool:
    transpose = producer(value, "Transpose")
    return rank(value) == 4 or (transpose is not None and len(attribute(transpose, "perm", ())) == 4)


def _attention(last: ir.Node) -> Iterator[Rewrite]:
    weights, guard = _without_nan_guard(last.inputs[0]) if is_standard(last, "MatMul") else (None, [])
    softmax = producer(weights, "Softmax")
    # Before opset 13 the default axis is another.
    if softmax is None or attribute(softmax, "axis") not in (-1, 3):
        return
    masking = producer(softmax.inputs[0], "Add")
    for _, scores, mask in _sides(masking, "Add"):
        products, scale, scaling = _unscaled(scores)
        first = producer(products, "MatMul")
        operands = [value for value in (*(first.inputs if first else ()), last.inputs[1]) if value]
        # The kernel pads a short mask, where Add would repeat it.
        repeats_mask = mask.shape is not None and (len(mask.shape) == 0 or mask.shape[-1] == 1)
        if first and masking and all(map(_has_four_axes, operands)) and not repeats_mask:
            nodes = frozenset((last, softmax, masking, first, *guard, *scaling))
            yield Rewrite("Attention", [*operands, mask], last.outputs, nodes, {"scale": scale})


def with_layers(source: ModelBytes) -> ModelBytes:
    try:
        model = ir.from_proto(onnx.load_from_string(source.content))
        model.graph.sort()
    except (DecodeError, ValueError, RuntimeError) as error:
        raise Error(f"cannot read the model: {error}") from None
    model = ShapeInferencePass(strict_mode=False)(NameFixPass()(model).model).model
    found = (
        dataclasses.replace(rewrite, domain=_DOMAIN)
        for node in model.graph
        for find in (_layer_normalization, _gelu, _attention)
        for rewrite in find(node)
        if rewrite.is_valid
    )
    proto = ir.to_proto(rewritten(model, without_overlaps(found)))
    header = f'<domain: "{_DOMAIN}", opset_import: ["": 23]>'
    proto.functions.extend(onnx.parser.parse_function(f"{header} {text}") for text in _FUNCTIONS)
    return ModelBytes(proto.SerializeToString(), source.folders)
