"""Looks for cliffs: times layers of random sizes beside ONNX Runtime, and lists the slow ones."""

import argparse
import itertools
import statistics
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import onnxruntime
from onnxruntime.capi import onnxruntime_pybind11_state as onnxruntime_errors

import opweave

from .layer_cases import LAYER_KINDS, Layer, layers_of
from .measure import DisagreementError, best_time, race
from .peers import onnxruntime_session

_SLOW = 1.5
_MOST_DISAGREEMENTS = 5
_REFUSALS = (onnxruntime_errors.Fail, onnxruntime_errors.InvalidArgument, onnxruntime_errors.RuntimeException)


def lead_on(layer: Layer, threads: int) -> float | None:
    """None if ONNX Runtime refuses the layer."""
    model, feed = layer.model()
    try:
        theirs = partial(onnxruntime_session(model, threads).run, None, feed)
        [expected] = theirs()
    except _REFUSALS:
        return None
    ours = partial(opweave.Session(model, threads=threads).run, None, feed)
    actual = np.asarray(ours()[0])
    # Rounding may move a byte by one.
    slack = 1e-3 * np.abs(expected).max() if expected.dtype.kind == "f" else expected.itemsize == 1
    if actual.shape != expected.shape or not np.allclose(actual, expected.astype(float), 0, slack):
        raise DisagreementError(f"the results differ on {layer}")
    our_time, their_time = best_time(ours, 0.003), best_time(theirs, 0.003)
    if our_time > 0.9 * _SLOW * their_time:
        our_time, their_time = race([ours, theirs], rounds=3, seconds=0.01)
    return their_time / our_time


def _timed(kind: str, seed: int, threads: int) -> Iterator[tuple[float, Layer]]:
    """ONNX Runtime finds coordinates in float32, so long axes and ties differ. Many in a row are a fault."""
    in_a_row = 0
    for layer in layers_of(kind, seed):
        try:
            lead = lead_on(layer, threads)
        except DisagreementError as error:
            print(error)
            in_a_row += 1
            if in_a_row == _MOST_DISAGREEMENTS:
                raise
            continue
        if lead is not None:
            in_a_row = 0
            yield lead, layer


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=400, help="layers of each kind")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args(arguments)
    onnxruntime.set_default_logger_severity(4)
    for kind in LAYER_KINDS:
        cases = list(itertools.islice(_timed(kind, options.seed, options.threads), options.count))
        leads = [lead for lead, _ in cases]
        slow = sorted((case for case in cases if case[0] < 1 / _SLOW), key=lambda case: case[0])
        print(
            f"{kind}: mean lead {statistics.geometric_mean(leads):.2f}, worst {min(leads):.2f}; "
            f"{len(slow)} of {len(cases)} take over {_SLOW} times as long"
        )
        for lead, layer in slow:
            print(f"  {lead:.2f} {layer}", flush=True)


if __name__ == "__main__":
    main()
