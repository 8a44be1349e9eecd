"""`opweave bench --training`."""

import argparse

from opweave.cli import terminal

from ..results import Run
from .rows import chosen_cases
from .table import print_results

_LIBRARIES = {"ours": "opweave", "torch": "torch", "torch.compile": "torch.compile"}


def run(arguments: argparse.Namespace) -> Run:
    steps = [step for step in chosen_cases(arguments) if step[0].trained_inputs]
    import opweave.torch

    from .. import training_cases

    gallery = opweave.torch.define(arguments.training)
    measured = [
        training_cases.measure(case, element_type, gallery, 0.1, 1 if arguments.quick else 3)
        for case, element_type in terminal.with_progress(steps, lambda step: (step[0].operator, step[1]))
    ]
    results = [result for result, _ in measured]
    print_results(results)

    peaks = {f"{item.operator} {item.element_type} {item.layout}": peak for item, peak in measured}
    columns = list(_LIBRARIES.values())
    rows = ([name, *(f"{peak[key] / 2**20:.1f}" for key in _LIBRARIES)] for name, peak in peaks.items())
    terminal.print_table(["Peak memory, in MiB", *columns], rows, right_aligned=columns)

    overhead, columns = training_cases.call_overhead(gallery, 0.2), ["opweave", "an empty operator"]
    rows = ([name, *map(terminal.duration, times)] for name, times in overhead.items())
    terminal.print_table(["64 elements, without gradients", *columns], rows, right_aligned=columns)
    return Run(results, {"training_peak_bytes": peaks, "torch_call_overhead": overhead})
