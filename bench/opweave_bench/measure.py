"""Times one case: every library on the same arrays and threads, after checking that they agree."""

import time
import timeit
from collections.abc import Sequence
from functools import partial

import numpy as np

from opweave import _native, ops

from .case import Case
from .peers import PEERS, Call
from .results import Result

# Long enough for one library's spinning workers to go to sleep before the next is timed.
PAUSE_SECONDS = 0.06
_SAMPLE_SECONDS = 0.001


class DisagreementError(_native.Error):
    """A peer's result is not ours."""


def best_time(call: Call, seconds: float) -> float:
    """The best of the samples that fit in `seconds`, after a warm-up."""
    timer = timeit.Timer(call)
    timer.timeit(1)
    once = timer.timeit(1)
    if once > max(seconds, _SAMPLE_SECONDS):
        return once
    calls = max(1, int(_SAMPLE_SECONDS / once))
    deadline = time.perf_counter() + seconds
    best = timer.timeit(calls)
    while time.perf_counter() < deadline:
        best = min(best, timer.timeit(calls))
    return best / calls


def race(calls: Sequence[Call], rounds: int, seconds: float = 0.1) -> list[float]:
    """The best time of each call. They take turns, so that a burst of noise affects them all."""
    best = [float("inf")] * len(calls)
    for _ in range(rounds):
        for index, call in enumerate(calls):
            time.sleep(PAUSE_SECONDS)
            best[index] = min(best[index], best_time(call, seconds))
    return best


def _require_agreement(case: Case, peer: str, call: Call, output: np.ndarray, expected: np.ndarray) -> None:
    output[...] = expected == 0
    returned = call()
    actual = returned if isinstance(returned, np.ndarray) else output
    if expected.dtype.kind == "f":
        # An unfused chain rounds after every step.
        slack = 16 * float(np.finfo(expected.dtype).eps)
        size = float(np.abs(expected).max(initial=1)) if case.mixes_elements else 1
        agrees = np.array_equal(actual, expected) or np.allclose(
            actual.astype(np.float32), expected.astype(np.float32), rtol=slack, atol=slack * size
        )
    else:
        agrees = np.array_equal(actual, expected)
    if not agrees:
        raise DisagreementError(
            f"{peer} disagrees with opweave on {case.operator} {case.element_type}, {case.layout}"
        )


def streaming_limit(sizes: Sequence[int], seconds: float) -> float:
    """The best time of a loop that only moves arrays of these sizes in bytes. The last is the output's."""
    loop = _native.StreamingLimit(list(sizes))
    ways = [(False, False), (True, False), (True, True)]
    return min(
        best_time(partial(loop.run, parallel, stream), seconds / len(ways)) for parallel, stream in ways
    )


def measure(case: Case, elements: int, peers: Sequence[str], seconds: float, rounds: int) -> Result:
    """Each library gets `seconds` in each round. Rounds spread a burst of noise over all of them."""
    inputs = case.make_inputs(elements)
    operator = partial(getattr(ops, case.operator), *case.arguments(inputs), **case.attributes)
    results = operator()
    expected = results if isinstance(results, tuple) else (results,)
    outputs = tuple(map(np.empty_like, expected))
    sizes = [array.nbytes for array in (*inputs, *outputs)]
    ours = partial(operator, out=outputs if len(outputs) > 1 else outputs[0])
    times: dict[str, float] = {}

    def record(name: str, value: float) -> None:
        times[name] = min(value, times.get(name, value))

    for round_ in range(rounds):
        record("ours", best_time(ours, seconds))
        record(
            "limit", streaming_limit(sizes if max(sizes) <= 8 * sizes[-1] else [sum(sizes) // 2] * 2, seconds)
        )
        for peer in peers:
            call = PEERS[peer](case, inputs, outputs, _native.get_threads())
            if call is None:
                continue
            if round_ == 0:
                _require_agreement(case, peer, call, outputs[0], expected[0])
            record(peer, best_time(call, seconds))
            # Ends the session's threads, which otherwise spin for a long time.
            del call
            time.sleep(PAUSE_SECONDS)
    count = elements if case.interval else expected[0].size
    ours_time, limit = times.pop("ours"), times.pop("limit")
    return Result(
        case.suite, case.operator, case.element_type, case.layout, count, ours_time, times, limit, sum(sizes)
    )


def call_overhead(seconds: float) -> dict[str, tuple[float, float]]:
    """Our time and NumPy's for calls on 64 elements."""
    a, b = np.random.default_rng(0).standard_normal((2, 64), np.float32)
    mask, out = a > 0, np.empty(64, bool)
    pairs: dict[str, tuple[Call, Call]] = {
        "Greater, with out": (lambda: ops.Greater(a, b, out=out), lambda: np.greater(a, b, out=out)),
        "Greater": (lambda: ops.Greater(a, b), lambda: np.greater(a, b)),
        "And": (lambda: ops.And(mask, mask), lambda: np.logical_and(mask, mask)),
        "Where": (lambda: ops.Where(mask, a, b), lambda: np.where(mask, a, b)),
    }
    return {
        name: (best_time(ours, seconds), best_time(numpy, seconds)) for name, (ours, numpy) in pairs.items()
    }
