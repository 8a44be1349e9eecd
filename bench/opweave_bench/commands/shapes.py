"""`opweave bench --shapes`."""

import argparse
import dataclasses
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from opweave import Error, _native
from opweave.cli import terminal

from .. import measure, shape_cases
from ..case import Case
from ..results import Result, Run
from .table import print_results

SLOW = 1.5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--also-on",
        action="append",
        default=[],
        choices=["baseline", "avx2"],
        help="with --shapes, a narrower instruction set to repeat them on",
    )


def _on_instruction_set(arguments: argparse.Namespace, instruction_set: str) -> list[Result]:
    """Runs the suite in a new process, because the instruction set is chosen at startup."""
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder, "results.json")
        command = [sys.executable, "-m", "opweave", "bench", *arguments.operators, *arguments.op, "--shapes"]
        command += [
            "--threads",
            str(_native.get_threads()),
            "--json",
            str(saved),
            *["--quick"] * arguments.quick,
        ]
        command += [f"--size={size}" for size in arguments.size or []]
        command += [f"--type={name}" for name in arguments.type]
        environment = {**os.environ, "OPWEAVE_INSTRUCTION_SET": instruction_set}
        if subprocess.run(command, env=environment, check=False).returncode != 0:
            raise Error(f"the shapes could not be timed on {instruction_set}")
        return list(Run.load(saved).results)


def _measure(case: Case, size: int, rounds: int) -> Result:
    """A burst of noise can cover so few rounds, so a case that seems slow is timed again, with more."""
    result = measure.measure(case, size, ["onnxruntime"], 0.004, rounds)
    if result.peers and result.lead < 1 / SLOW:
        return measure.measure(case, size, ["onnxruntime"], 0.004, 5 * rounds)
    return result


def run(arguments: argparse.Namespace) -> Run:
    wanted = [*arguments.operators, *arguments.op]
    suite = f"shapes on {_native.instruction_set()}"
    steps = [
        (dataclasses.replace(case, suite=suite), size)
        for case in shape_cases.shape_cases()
        if case.operator in (wanted or [case.operator])
        and case.element_type in (arguments.type or [case.element_type])
        for size in arguments.size or [shape_cases.ELEMENTS]
    ]
    measured, disagreements = [], []
    for case, size in terminal.with_progress(steps, lambda step: (step[0].operator, step[0].element_type)):
        try:
            measured.append(_measure(case, size, 1 if arguments.quick else 2))
        except measure.DisagreementError as error:
            disagreements.append(error)
    results = [result for result in measured if result.peers]
    print_results(results)
    slow = sum(result.lead < 1 / SLOW for result in results)
    print(f"{slow} of {len(results)} are over {SLOW} times slower\n")
    for disagreement in disagreements:
        print(f"not timed: {disagreement}")
    for name in sorted(set(arguments.also_on) - {_native.instruction_set()}):
        results += _on_instruction_set(arguments, name)
    return Run(results, {})
