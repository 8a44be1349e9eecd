"""Measures time and memory at the usual size of each job and at ten times that, on one thread.

Usage: python -m opweave_bench.growth [TEXT], for the cases whose names have that text.
"""

import contextlib
import io
import sys
import time

import opweave

from .growth_cases import GROWTH_CASES
from .memory import in_fresh_process, reset_peak, status_bytes

_FACTOR = 10
# A larger job leaves the caches, and a sort takes n log n steps.
_ALLOWANCE = 2
# Below this, the allocator's own steps hide the growth.
_LEAST_BYTES = 4 << 20


def _measure(index: int, size: int) -> tuple[float, int]:
    """The best processor time of three runs, and what the first adds to the peak of memory."""
    opweave.set_threads(1)
    job = GROWTH_CASES[index].job(size)
    reset_peak()
    before = status_bytes("VmRSS")
    times, peaks = [], []
    for _ in range(3):
        start = time.thread_time()
        with contextlib.redirect_stdout(io.StringIO()):
            job()
        times.append(time.thread_time() - start)
        peaks.append(status_bytes("VmHWM") - before)
    return min(times), peaks[0]


def main(text: str = "") -> int:
    """Returns how many cases grow faster than their job does."""
    too_fast = 0
    for index, case in enumerate(GROWTH_CASES):
        if text not in case.name:
            continue
        seconds, peak = in_fresh_process(_measure, index, case.usual_size)
        more_seconds, higher_peak = in_fresh_process(_measure, index, _FACTOR * case.usual_size)
        time_ratio, memory_ratio = more_seconds / seconds, higher_peak / max(peak, _LEAST_BYTES)
        fails = max(time_ratio / _FACTOR**case.work_exponent, memory_ratio / _FACTOR) > _ALLOWANCE
        too_fast += fails
        print(
            f"{case.name:36}{case.usual_size:>9,}{seconds * 1e3:9.1f} ms, x{time_ratio:<6.1f}"
            f"{peak / 2**20:7.1f} MiB, then {higher_peak / 2**20:6.1f}{'  grows too fast' * fails}",
            flush=True,
        )
    return too_fast


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
