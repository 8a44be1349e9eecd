"""Runs a model in ONNX Runtime: for its outputs, the time of its kernels, and its time as a whole."""

import json
import statistics
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx_ir as ir

from .._native import Error

_MIN_RUNS = 5
_MAX_RUNS = 40
_PROFILE_SECONDS = 0.7
_RACE_SECONDS = 3.0


@contextmanager
def _as_our_error() -> Iterator[None]:
    try:
        yield
    except ImportError:
        raise Error("`opweave fuse` needs ONNX Runtime; run `pip install onnxruntime`") from None
    except Exception as error:  # ONNX Runtime's errors share no narrower base.
        raise Error(f"ONNX Runtime cannot run the model: {error}") from None


@dataclass(frozen=True)
class Profile:
    outputs: list[Any]
    kernels: Mapping[str, list[float]]
    """By operator and input shapes, the best time of each node that ONNX Runtime ran."""
    nodes_run: frozenset[tuple[str, str]]
    """The names and operators of those nodes."""

    def changes_from(self, before: "Profile") -> tuple[float, float]:
        """The time of the kernels that only `before` ran, and of those that only this one did.

        Leaving out what both ran leaves out its noise.
        """

        def only_in(one: Profile, other: Profile) -> float:
            counts = Counter({key: len(times) for key, times in one.kernels.items()})
            counts -= Counter({key: len(times) for key, times in other.kernels.items()})
            return sum(count * statistics.mean(one.kernels[key]) for key, count in counts.items())

        return only_in(before, self), only_in(self, before)


class Trials:
    def __init__(self, scratch: Path, feed: Mapping[str, np.ndarray], threads: int) -> None:
        self._scratch = scratch
        self._feed = feed
        self._threads = threads
        self.libraries: list[str] = []

    def _session(self, model: ir.Model, profiled: bool = False) -> Any:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = self._threads
        options.log_severity_level = 4
        options.enable_profiling = profiled
        options.profile_file_prefix = str(self._scratch / "profile")
        # Otherwise one session's idle threads slow the other down.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        for library in self.libraries:
            options.register_custom_ops_library(library)
        ir.save(model, self._scratch / "trial.onnx")
        return onnxruntime.InferenceSession(self._scratch / "trial.onnx", options, ["CPUExecutionProvider"])

    @_as_our_error()
    def profile(self, model: ir.Model) -> Profile:
        session = self._session(model, profiled=True)
        deadline = time.perf_counter() + _PROFILE_SECONDS
        for run in range(_MAX_RUNS):
            outputs = session.run(None, self._feed)
            if run >= _MIN_RUNS and time.perf_counter() > deadline:
                break
        trace = Path(session.end_profiling())
        times: dict[str, dict[str, float]] = defaultdict(dict)
        names = set()
        for event in json.loads(trace.read_bytes()):
            if event["name"].endswith("_kernel_time"):
                name, details = event["name"].removesuffix("_kernel_time"), event["args"]
                best = times[f"{details['op_name']} {details.get('input_type_shape')}"]
                # The profile rounds down to whole microseconds.
                best[name] = min((event["dur"] + 0.5) * 1e-6, best.get(name, np.inf))
                names.add((name, details["op_name"]))
        trace.unlink()
        return Profile(outputs, {key: list(best.values()) for key, best in times.items()}, frozenset(names))

    @_as_our_error()
    def race(self, models: Sequence[ir.Model]) -> list[float]:
        """Each model's best time. They take turns, so that a burst of noise affects them all."""
        sessions = [self._session(model) for model in models]
        best = [np.inf] * len(sessions)
        deadline = time.perf_counter() + _RACE_SECONDS
        for run in range(25 * _MAX_RUNS):
            for index, session in enumerate(sessions):
                start = time.perf_counter()
                session.run(None, self._feed)
                best[index] = min(best[index], time.perf_counter() - start)
            if run >= _MIN_RUNS and time.perf_counter() > deadline:
                break
        return best


def difference(actual: Any, expected: Any) -> float:
    """The largest of |actual - expected| / (|expected| + mean |expected|). Other types must be equal."""
    if isinstance(expected, list):
        return max(map(difference, actual, expected), default=0.0) if len(actual) == len(expected) else np.inf
    if not isinstance(expected, np.ndarray) or expected.dtype.kind != "f" or actual.shape != expected.shape:
        return 0.0 if np.array_equal(actual, expected) else np.inf
    finite = np.isfinite(expected)
    if not np.array_equal(actual[~finite], expected[~finite], equal_nan=True):
        return np.inf
    actual, expected = actual[finite].astype(np.float64), expected[finite].astype(np.float64)
    if np.array_equal(actual, expected):
        return 0.0
    with np.errstate(all="ignore"):
        relative = np.abs(actual - expected) / (np.abs(expected) + np.abs(expected).mean())
    return float(np.nan_to_num(relative, nan=np.inf, posinf=np.inf).max())
