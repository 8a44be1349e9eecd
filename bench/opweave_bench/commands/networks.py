"""`opweave bench --networks`."""

import argparse
import importlib.metadata
import importlib.util
from pathlib import Path

from opweave import Error, _native
from opweave.cli import terminal

from .. import layer_times, model_cases
from ..model_cases import ModelCase
from ..model_peers import MODEL_PEERS
from ..network_cases import NETWORKS, cases_of
from ..results import Run
from .table import print_peak_memory, print_results


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("options of --networks", "Each implies it, unless --provider is given.")
    group.add_argument(
        "--network",
        action="extend",
        type=terminal.names,
        default=[],
        metavar="NAME",
        help=f"any of {', '.join(NETWORKS)}; default: all",
    )
    group.add_argument("--dynamo", action="store_true", help="export with dynamo, not with TorchScript")
    group.add_argument("--layers", action="store_true", help="also time each layer beside ONNX Runtime's")


def is_wanted(arguments: argparse.Namespace) -> bool:
    return bool(arguments.networks or arguments.network or arguments.dynamo or arguments.layers)


def _cases(arguments: argparse.Namespace) -> list[ModelCase]:
    by_network = (list(cases_of(NETWORKS[name], arguments.dynamo)) for name in arguments.network or NETWORKS)
    return [case for cases in by_network for case in (cases[:1] if arguments.quick else cases)]


def peers_of(arguments: argparse.Namespace) -> list[str]:
    if arguments.peer:
        return [name for name in MODEL_PEERS if name in arguments.peer]
    return [name for name in MODEL_PEERS if importlib.util.find_spec(name)]


def require_known(names: list[str]) -> None:
    for name in names:
        if name not in NETWORKS:
            raise Error(f"unknown network {name!r}; there are {', '.join(NETWORKS)}")


def prepare(arguments: argparse.Namespace) -> None:
    """Gets the models, so that whatever is missing is reported before anything is timed."""
    # ONNX Runtime judges the answers even where it is not timed.
    for name in ("onnxruntime", *peers_of(arguments)):
        if not importlib.util.find_spec(name):
            raise Error(f"{name} is not installed; run pip install {name}")
    if not peers_of(arguments):
        raise Error(f"networks are measured beside {' or '.join(MODEL_PEERS)}; name one of them, or no peer")
    for case in _cases(arguments):
        case.make()


def _print_layers(case: ModelCase, threads: int) -> None:
    path, feed = case.make()
    assert isinstance(path, Path)
    times = layer_times.compare(path, feed, threads, runs=8)
    columns = ["opweave", "onnxruntime", "lead"]
    rows = (
        [layer, *map(terminal.duration, (ours, theirs)), f"{theirs / ours:.2f}" if ours and theirs else "-"]
        for layer, (ours, theirs) in times.items()
    )
    terminal.print_table([f"{case.name}, {case.shape}", *columns], rows, columns)
    print()


def run(arguments: argparse.Namespace) -> Run:
    threads, cases, peers = _native.get_threads(), _cases(arguments), peers_of(arguments)
    versions = {name: importlib.metadata.version(name) for name in peers}
    print(f"networks with rewrite=True, beside {', '.join(map(' '.join, versions.items()))}\n")
    results = [
        model_cases.measure(case, threads, 0.2, 1 if arguments.quick else 3, peers)
        for case in terminal.with_progress(cases, lambda case: (case.name, case.shape))
    ]
    print_results(results)
    for case in cases if arguments.layers else ():
        _print_layers(case, threads)
    if arguments.quick:
        return Run(results, {"network_peers": versions})
    peaks = {
        f"{case.name}, {case.shape}": model_cases.peak_memory(case, threads)
        for case in terminal.with_progress(cases, lambda case: (case.name, "peak memory"))
    }
    print_peak_memory(peaks)
    return Run(results, {"network_peers": versions, "network_peak_memory": peaks})
