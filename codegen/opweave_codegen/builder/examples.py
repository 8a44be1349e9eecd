"""Checks a built library against the examples of its specs."""

import faulthandler
import multiprocessing
import signal
from collections.abc import Sequence
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np

from .. import element_types
from ..check.examples import mismatches
from ..diagnostics import Report
from ..emit.kernel import Kernel
from ..model import Attribute, AttributeSetting, Example, Operator
from .table import Table

_SECONDS_PER_EXAMPLE = 20


def _as_passed(attribute: Attribute, setting: AttributeSetting) -> int | float | np.ndarray:
    if isinstance(setting, tuple | np.ndarray):
        return np.array(setting, np.int64 if attribute.kind == "ints" else np.float32)
    if attribute.is_array:
        return np.frombuffer(str(setting).encode(errors="replace"), np.uint8)
    if attribute.kind == "string":
        return attribute.choices.index(str(setting))
    if attribute.kind == "type":
        return element_types.ONNX_CODES.get(str(setting), 0)
    return float(setting) if attribute.kind == "float" else int(setting)


def _fault(library: Path, row: int, operator: Operator, example: Example) -> str | None:
    inputs = [item for given in example.inputs for item in (given if isinstance(given, list) else [given])]
    attributes = [_as_passed(item, example.attributes[item.name]) for item in operator.signature.attributes]
    results = Table(library).call(row, inputs, attributes)
    if isinstance(results, str):
        return f"fails: {results}"
    for result, (operand, expected, tolerances) in zip(results, example.outputs, strict=True):
        if result.shape != expected.shape:
            return f"gives {operand.name} the shape {list(result.shape)}, not {list(expected.shape)}"
        for position in mismatches(result, expected, tolerances):
            index = "".join(f"[{part}]" for part in np.unravel_index(position, result.shape))
            return f"gives {operand.name}{index} = {result.flat[position]}, not {expected.flat[position]}"
    return None


def _send_fault(pipe: Connection, library: Path, row: int, operator: Operator, example: Example) -> None:
    faulthandler.disable()
    pipe.send(_fault(library, row, operator, example))


def _fault_in_another_process(library: Path, row: int, operator: Operator, example: Example) -> str | None:
    """A user's own body may crash or never end."""
    context = multiprocessing.get_context("fork")
    reader, writer = context.Pipe(duplex=False)
    process = context.Process(target=_send_fault, args=(writer, library, row, operator, example))
    process.start()
    writer.close()
    try:
        if not reader.poll(_SECONDS_PER_EXAMPLE):
            return f"has not ended after {_SECONDS_PER_EXAMPLE} seconds"
        fault: str | None = reader.recv()
        return fault
    except EOFError:
        process.join()
        status = process.exitcode or 0
        return f"crashes: {signal.strsignal(-status) if status < 0 else f'exit status {status}'}"
    finally:
        process.kill()
        process.join()
        reader.close()


def check_examples(library: Path, kernels: Sequence[Kernel]) -> None:
    """`kernels` are in the order of the library's rows."""
    report = Report()
    for row, kernel in enumerate(kernels):
        for example in kernel.operator.examples:
            if fault := _fault_in_another_process(library, row, kernel.operator, example):
                report.error(
                    example.location, f"on this example, the compiled {kernel.operator.name} {fault}"
                )
    report.show_and_stop_on_errors()
