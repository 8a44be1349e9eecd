"""What ONNX Runtime gives for a call of one operator."""

import numpy as np
import onnxruntime

from spec_calls import as_model, opsets_served


def in_onnxruntime(call):
    """Its outputs or its error at the latest opset that it can load, or None if there is none."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    served = opsets_served(call.operator)
    for opset in sorted(served, key=lambda opset: (opset > call.opset, abs(opset - call.opset))):
        model, feed = as_model(call.changed(opset=opset))
        try:
            session = onnxruntime.InferenceSession(model.SerializeToString(), options)
        except Exception:
            continue
        try:
            return session.run(None, feed)
        except Exception as error:
            return error
    return None


def in_common_types(call, integers):
    """ONNX Runtime has few kernels for types other than float32 and int64."""

    def converted(operand, x):
        common = integers if x.dtype.kind in "iu" else "float32"
        if common not in operand.type.elements:
            return x
        return np.asarray(
            np.frompyfunc(lambda text: sum(text.encode()), 1, 1)(x) if x.dtype == object else x
        ).astype(common)

    return call.with_arrays(converted)


def with_unsigned_codes(call):
    """ONNX Runtime has few kernels that mix int8 and uint8. Zero points move with their codes."""
    if not call.operator.name.startswith("QLinear"):
        return call
    return call.with_arrays(lambda _, x: x.view(np.uint8) ^ np.uint8(128) if x.dtype == np.int8 else x)


def with_hidden_size(call):
    """ONNX Runtime's recurrent layers do not take it from their weights."""
    if call.attributes.get("hidden_size") != 0:
        return call
    return call.changed(attributes={**call.attributes, "hidden_size": call.inputs["r"].shape[-1]})


def with_steps_first(call):
    """ONNX Runtime's recurrent layers have only that layout."""
    if not call.attributes.get("layout"):
        return call
    batched = ("x", "initial_h", "initial_c")
    turned = call.with_arrays(lambda item, x: x.swapaxes(0, 1) if item.name in batched and x.ndim > 1 else x)
    return turned.changed(attributes={**call.attributes, "layout": 0})


def twins_for_onnxruntime(call):
    """Calls that ask the same question, in forms that ONNX Runtime is more likely to take."""
    recurrent = with_steps_first(with_hidden_size(call))
    return [
        in_common_types(recurrent, "int64"),
        in_common_types(recurrent, "float32"),
        with_unsigned_codes(call),
    ]
