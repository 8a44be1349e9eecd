import re

import onnxruntime

import opweave
from helpers import parse_model, run

RUNTIMES = re.compile(r"(libstdc\+\+|libgcc_s|libm|libc|libdl|librt|libpthread|ld-linux[-\w]*)\.so")


def ort_session(model, *libraries, threads=2):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    for library in libraries or [opweave.ort_library_path()]:
        options.register_custom_ops_library(str(library))
    model = parse_model(model) if isinstance(model, str) else model
    model = model.SerializeToString() if hasattr(model, "graph") else model
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


def assert_stands_alone(library):
    exported = run("nm", "--dynamic", "--defined-only", "--format=just-symbols", library).split()
    assert exported == ["RegisterCustomOps", "opweave_operator_library", "opweave_operator_library_2"]
    needed = re.findall(r"\(NEEDED\).*\[(.*)\]", run("readelf", "--dynamic", library))
    assert needed
    assert [name for name in needed if not RUNTIMES.match(name)] == []
