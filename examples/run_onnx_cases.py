"""Runs each node test of the onnx package that opweave has the operators for, from a file on disk."""

import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import onnx
from onnx.backend.test.loader import load_model_tests

import opweave


def main() -> int:
    print("collecting the onnx package's node tests...", flush=True)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        cases = load_model_tests(kind="node")
    passed = failed = 0
    with tempfile.TemporaryDirectory() as folder:
        for case in cases:
            model = case.model
            if not opweave.backend.is_compatible(model):
                continue
            path = Path(folder, f"{case.name}.onnx")
            onnx.save(model, path)
            session = opweave.Session(path)
            for inputs, expected in case.data_sets:
                feed = {value.name: array for value, array in zip(session.get_inputs(), inputs, strict=True)}
                if all(map(np.array_equal, session.run(None, feed), expected)):
                    passed += 1
                else:
                    failed += 1
                    print(f"{case.name} gave a wrong result")
    print(f"{passed} ONNX cases passed and {failed} failed (onnx {onnx.__version__})\n")
    return 1 if failed or not passed else 0


if __name__ == "__main__":
    sys.exit(main())
