"""Spreads batches over Dask's worker processes. Usage: dask_batches.py [MODEL], for a model of one input."""

import sys

import dask.bag
import numpy as np
import onnx

import opweave

DEFAULT_MODEL = """<ir_version: 9, opset_import: ["": 18]>
scores (float[batch, 256] x) => (float[batch, 256] y) { y = Softmax(x) }"""


def run_batches(batches: list[np.ndarray], session: opweave.Session) -> list[np.ndarray]:
    return [session.run(None, {session.get_inputs()[0].name: batch})[0] for batch in batches]


if __name__ == "__main__":
    # One thread each, since the workers already fill the processor.
    session = opweave.Session(
        sys.argv[1] if sys.argv[1:] else onnx.parser.parse_model(DEFAULT_MODEL), threads=1
    )
    (declared,) = session.get_inputs()
    shape = [dim if isinstance(dim, int) else 4 for dim in declared.shape or ()]
    batches = list(np.random.default_rng(0).standard_normal((16, *shape)).astype(declared.element_type))
    # A session is loaded again each time that it is unpickled, so a task takes several batches.
    bag = dask.bag.from_sequence(batches, npartitions=2).map_partitions(run_batches, session)
    results = bag.compute(scheduler="processes")
    agree = all(map(np.array_equal, results, run_batches(batches, session)))
    print(f"{len(results)} batches, {'equal to' if agree else 'NOT equal to'} those of this process")
    sys.exit(not agree)
