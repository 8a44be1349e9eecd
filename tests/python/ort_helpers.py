import ctypes
import re

import onnx
import onnxruntime

import opweave
from helpers import parse_model, run

RUNTIMES = re.compile(r"(libstdc\+\+|libgcc_s|libm|libc|libdl|librt|libpthread|ld-linux[-\w]*)\.so")


def quiet_options(threads=2):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    return options


def loadable(model):
    """From ONNX's text syntax, a ModelProto, bytes or a path."""
    model = parse_model(model) if isinstance(model, str) else model
    return model.SerializeToString() if hasattr(model, "graph") else model


def ort_session(model, *libraries, threads=2):
    options = quiet_options(threads)
    for library in libraries or [opweave.ort_library_path()]:
        options.register_custom_ops_library(str(library))
    return onnxruntime.InferenceSession(loadable(model), options, ["CPUExecutionProvider"])


def provider_session(model, threads=2, whole=True, options=None, **settings):
    """With `whole`, it fails unless the provider takes every node."""
    options = options or quiet_options(threads)
    options.add_session_config_entry("session.disable_cpu_ep_fallback", str(int(whole)))
    opweave.add_ort_provider(options, **settings)
    return onnxruntime.InferenceSession(loadable(model), options, enable_fallback=False)


def _as_ort_value(array):
    tensor = onnx.numpy_helper.from_array(array)
    value = onnxruntime.OrtValue.ortvalue_from_shape_and_type(array.shape, tensor.data_type)
    ctypes.memmove(value.data_ptr(), tensor.raw_data, len(tensor.raw_data))
    return value


def _as_array(value):
    content = ctypes.string_at(value.data_ptr(), value.tensor_size_in_bytes())
    tensor = onnx.TensorProto(dims=value.shape(), data_type=value.element_type(), raw_data=content)
    return onnx.numpy_helper.to_array(tensor)


def run_in_any_type(session, feed):
    """ONNX Runtime's own `run` knows only NumPy's types, and not those of ml_dtypes."""
    types = " ".join(value.type for value in (*session.get_inputs(), *session.get_outputs()))
    if not re.search(r"bfloat|float[468]|int[24]\b", types) or re.search("string|seq|optional", types):
        return session.run(None, feed)
    values = {name: _as_ort_value(array) for name, array in feed.items()}
    return list(map(_as_array, session.run_with_ort_values(None, values)))


def assert_stands_alone(library):
    exported = run("nm", "--dynamic", "--defined-only", "--format=just-symbols", library).split()
    assert exported == ["RegisterCustomOps", "opweave_operator_library", "opweave_operator_library_2"]
    needed = re.findall(r"\(NEEDED\).*\[(.*)\]", run("readelf", "--dynamic", library))
    assert needed
    assert [name for name in needed if not RUNTIMES.match(name)] == []
