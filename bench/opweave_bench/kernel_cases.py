"""Runs the generated Google Benchmark program, which times every operator and type without Python."""

import json
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

from opweave._native import Error

from .measure import streaming_limit
from .results import Result

_SECONDS_PER_CASE = 0.005
# The largest size takes long to set up, so only float32 has it.
_SIZES = "/(64|65536|1048576)/|/float32/16777216/"


def _output_of(program: Path, *options: str) -> str:
    result = subprocess.run([program, *options], capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise Error(f"{program} failed: {result.stderr.strip()}")
    return result.stdout


def measure(
    program: Path, wanted: Callable[[str], bool], begin: Callable[[str, str, int, int], None]
) -> Iterator[Result]:
    """`begin` gets each operator, and how many of how many are done."""
    names = _output_of(program, "--benchmark_list_tests", "--benchmark_filter=^Dense/").split()
    operators = list(filter(wanted, dict.fromkeys(name.split("/")[1] for name in names)))
    limits: dict[int, float] = {}
    for done, operator in enumerate(operators):
        begin(operator, "", done, len(operators))
        pattern = f"--benchmark_filter=^Dense/{operator}(/[^/]*)?({_SIZES})"
        report = _output_of(
            program, pattern, f"--benchmark_min_time={_SECONDS_PER_CASE}", "--benchmark_format=json"
        )
        for case in json.loads(report)["benchmarks"]:
            _, _, types, elements, *_ = case["name"].split("/")
            seconds = case["real_time"] * 1e-9
            size = round(case["bytes_per_second"] * seconds)
            # The limit of two reads and a write, measured once for each power of two.
            nearest = 1 << size.bit_length()
            if nearest not in limits and size >= 1 << 16:
                limits[nearest] = streaming_limit([nearest // 3] * 3, 0.1) / nearest
            limit = limits.get(nearest, 0) * size
            yield Result(
                "kernels", operator, types.replace("_", " "), "dense", int(elements), seconds, {}, limit, size
            )
