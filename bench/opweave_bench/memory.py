"""Peak resident memory, which is measured in a fresh process, whose peak is its own."""

import multiprocessing
import re
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

_Answer = TypeVar("_Answer")


def status_bytes(key: str) -> int:
    """VmRSS is what is resident now, and VmHWM the most that has been."""
    return 1024 * int(re.findall(rf"{key}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def reset_peak() -> None:
    """Lowers VmHWM to what is resident now."""
    Path("/proc/self/clear_refs").write_text("5")


def in_fresh_process(function: Callable[..., _Answer], *arguments: Any) -> _Answer:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result()
