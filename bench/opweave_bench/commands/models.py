"""`opweave bench --models`."""

import argparse
from collections.abc import Mapping

from opweave import Error, _native
from opweave.cli import terminal

from .. import graph_cases, model_cases, peers, real_models, rewrite_cases
from ..results import Run
from .table import print_peak_memory, print_results


def _print_times(heading: str, times: Mapping[str, float]) -> None:
    terminal.print_table(
        [heading, "time"], ([name, terminal.duration(time)] for name, time in times.items()), ["time"]
    )
    print()


def prepare(arguments: argparse.Namespace) -> None:
    """Gets the models, so that a missing one is reported before anything is timed."""
    if "onnxruntime" not in peers.installed_peers():
        raise Error("onnxruntime is not installed; run pip install onnxruntime")
    for case in model_cases.whole_models(with_decoder=not arguments.quick):
        case.make()
    for name in () if arguments.quick else real_models.TEXT_MODELS:
        for dynamo in (True, False):
            real_models.exported_path(name, dynamo)


def run(arguments: argparse.Namespace) -> Run:
    threads = _native.get_threads()
    models = list(model_cases.whole_models(with_decoder=not arguments.quick))
    cases = models if arguments.quick else [*model_cases.matrix_products(), *graph_cases.chains(), *models]
    results = [
        model_cases.measure(case, threads, 0.1, 2 if arguments.quick else 12)
        for case in terminal.with_progress(cases, lambda case: (case.name, case.shape))
    ]
    print_results(results)
    if arguments.quick:
        return Run(results, {})

    loads = {f"{nodes} nodes": model_cases.load_time(nodes) for nodes in (1_000, 10_000, 100_000)}
    _print_times("loading", loads)
    costs = graph_cases.node_costs(0.5)
    _print_times("node on one element", costs)
    steps = rewrite_cases.decoding_steps(threads, 8)
    _print_times("a step on 3,000 cached tokens", steps)
    rewrites = dict(rewrite_cases.text_models(threads, 4))
    ways = ["opweave", "rewritten", "onnxruntime"]
    terminal.print_table(
        ["model", *ways], ([name, *map(terminal.duration, times)] for name, times in rewrites.items()), ways
    )
    print()
    peaks = {f"{case.name}, {case.shape}": model_cases.peak_memory(case, threads) for case in models}
    print_peak_memory(peaks)
    return Run(
        results,
        {
            "load_time": loads,
            "node_cost": costs,
            "peak_memory": peaks,
            "decoding_step": steps,
            "rewrites": rewrites,
        },
    )
