"""What `onnx.reference` gives for a call of one operator, with its known faults avoided."""

import math

import numpy as np
import onnx
from onnx.reference import ReferenceEvaluator

from image_reference import mended_image_operators
from spec_calls import MOST_ELEMENTS, as_model


def declared_outputs(model):
    """What ONNX infers of each output. Raises for an invalid node."""
    context = onnx.checker.C.CheckerContext()
    context.ir_version = model.ir_version
    context.opset_imports = {item.domain: item.version for item in model.opset_import}
    onnx.checker.check_node(model.graph.node[0], context)
    inferred = onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True, data_prop=False)
    return [output.type for output in inferred.graph.output]


def as_declared(result, declared):
    """Rounds a result of the reference to its type. Raises if inference gave it another shape."""
    if declared.HasField("sequence_type"):
        return [as_declared(item, declared.sequence_type.elem_type) for item in result]
    if declared.HasField("optional_type"):
        # The reference keeps an optional as a list of one.
        return as_declared(result[0], declared.optional_type.elem_type)
    result, tensor = np.asarray(result), declared.tensor_type
    if tensor.HasField("shape"):
        for dim, length in zip(tensor.shape.dim, result.shape, strict=True):
            if dim.HasField("dim_value") and dim.dim_value != length:
                raise ValueError("ONNX disagrees with itself")
    if tensor.elem_type == onnx.TensorProto.STRING:
        # NumPy pads with 0, where ONNX asks for an empty string.
        result = np.where(result.astype(object) == 0, "", result.astype(object))
    return result.astype(onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type))


def with_pads_spelt_out(call):
    """SAME_LOWER by ONNX's formula, which counts the dilation."""
    attributes, lengths = dict(call.attributes), np.array(call.arrays[0].shape[2:])
    kernel = np.array(attributes["kernel_shape"])
    strides, dilations = (np.array(attributes.get(name, 1)) for name in ("strides", "dilations"))
    total = np.maximum((-(-lengths // strides) - 1) * strides + (kernel - 1) * dilations + 1 - lengths, 0)
    attributes.pop("ceil_mode", None)
    pads = tuple(np.concatenate([total - total // 2, total // 2]).tolist())
    return call.changed(attributes={**attributes, "auto_pad": "NOTSET", "pads": pads})


def as_the_reference_needs(call):
    """The same call, in a form that avoids a fault of the reference."""
    name, attributes = call.operator.name, call.attributes
    if name == "BatchNormalization" and call.opset < 14 and attributes.get("spatial", 1):
        # Before opset 14, it blends the batch's statistics in, training or not.
        return call.changed(
            opset=14, attributes={key: attributes[key] for key in attributes.keys() - {"spatial"}}
        )
    if name == "MaxPool" and attributes.get("auto_pad") == "SAME_LOWER" and "dilations" in attributes:
        # It pads at the wrong end.
        return with_pads_spelt_out(call)
    if (
        name == "Resize"
        and attributes.get("mode", "nearest") == "nearest"
        and attributes.get("exclude_outside")
    ):
        # It gives 0 where the nearest pixel lies outside.
        return call.changed(attributes={**attributes, "exclude_outside": 0})
    return call


def judged(call):
    """The outputs that ONNX asks for, worked out in 64 bits, or None for an invalid or huge call."""
    if not np.all(call.inputs.get("y_scale", 1)):
        # It would quantise NaN, for which ONNX names no code.
        return None
    try:
        declared = declared_outputs(as_model(call)[0])
        if any(
            math.prod(dim.dim_value or 1 for dim in item.tensor_type.shape.dim) > MOST_ELEMENTS
            for item in declared
        ):
            return None
        model, feed = as_model(as_the_reference_needs(call.widened()))
        results = ReferenceEvaluator(model, new_ops=mended_image_operators(call.opset)).run(None, feed)
        return [as_declared(*pair) for pair in zip(results, declared, strict=True)]
    except Exception:
        return None
