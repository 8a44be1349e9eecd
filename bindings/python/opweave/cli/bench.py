"""`opweave bench`."""

import argparse
import dataclasses
import json
import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from opweave_codegen.files import replacing

from .. import Error, _native, catalogue, set_threads
from ..bench import cases, llama_cases, measure, peers
from . import bench_attention, bench_models, terminal


def _size(text: str) -> int:
    size = cases.SIZES.get(text) or terminal.positive(text)
    if size < 1024:
        raise argparse.ArgumentTypeError(
            "a size must be at least 1024 elements; small calls are measured apart"
        )
    return size


def add_arguments(parser: argparse.ArgumentParser) -> None:
    terminal.add_selection(parser)
    parser.add_argument(
        "--size",
        action="append",
        type=_size,
        help=f"output elements, or one of {', '.join(cases.SIZES)}; default: those three",
    )
    parser.add_argument(
        "--peer", action="append", choices=peers.PEERS, help="default: all that are installed"
    )
    parser.add_argument("--quick", action="store_true", help="one short round, at 1Mi unless --size is given")
    parser.add_argument(
        "--llama", action="store_true", help="the operators that are not elementwise, on the shapes of LLaMA"
    )
    parser.add_argument(
        "--models", action="store_true", help="whole models and their matrix products, beside ONNX Runtime"
    )
    parser.add_argument("--attention", action="store_true", help="attention, plain and with modifiers")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also save the results")
    terminal.add_threads(parser)


def _print_results(results: Sequence[measure.Result], peer_names: Sequence[str]) -> None:
    numbers = ["elements", "opweave", *peer_names, "lead", "of limit"]
    rows = [
        [
            *(
                result.operator,
                result.element_type,
                result.layout,
                str(result.elements),
                terminal.duration(result.ours),
            ),
            *(terminal.duration(result.peers[name]) if name in result.peers else "-" for name in peer_names),
            *(f"{result.lead:.2f}" if result.peers else "-", f"{result.limit / result.ours:.0%}"),
        ]
        for result in results
    ]
    terminal.print_table(["operator", "type", "layout", *numbers], rows, right_aligned=numbers)
    if leads := [result.lead for result in results if result.peers]:
        mean = statistics.geometric_mean(leads)
        print(f"\nlead over the fastest peer: {mean:.2f} as a geometric mean, {min(leads):.2f} at worst")


def _run_operators(arguments: argparse.Namespace) -> dict[str, Any]:
    """Prints the tables, and returns what --json saves."""
    wanted = [*arguments.operators, *arguments.op]
    catalogue.require_known("operator", wanted, (item.name for item in catalogue.operators()))
    is_llama = arguments.llama or (wanted and not set(wanted) & {case.operator for case in cases.ELEMENTWISE})
    suite = llama_cases.LLAMA if is_llama else cases.ELEMENTWISE
    chosen = [
        case
        for case in suite
        if (not wanted or case.operator in wanted)
        and (not arguments.type or case.element_type in arguments.type)
    ]
    if not chosen:
        available = dict.fromkeys(
            f"{case.operator} {case.element_type}" for case in (*cases.ELEMENTWISE, *llama_cases.LLAMA)
        )
        raise Error(f"no case fits the selection; there are cases for {', '.join(available)}")
    peer_names = list(dict.fromkeys(arguments.peer or peers.installed_peers()))
    for name in set(peer_names) - set(peers.installed_peers()):
        raise Error(f"{name} is not installed; run pip install {name}")
    sizes = arguments.size or ([cases.SIZES["1Mi"]] if arguments.quick else list(cases.SIZES.values()))
    sizes = sizes[:1] if is_llama else sizes
    seconds, rounds = (0.05, 1) if arguments.quick else (0.1, 3)

    results: list[measure.Result] = []
    with terminal.Steps() as steps:
        for case in chosen:
            for size in sizes:
                steps.begin(case.operator, case.element_type, len(results), len(chosen) * len(sizes))
                results.append(measure.measure(case, size, peer_names, seconds, rounds))
    overhead = measure.call_overhead(seconds)

    versions = {name: peers.version_of(name) for name in peer_names}
    print(", ".join(map(" ".join, versions.items())) + "\n")
    _print_results(results, peer_names)
    print()
    rows = (
        [name, terminal.duration(ours), terminal.duration(numpy)] for name, (ours, numpy) in overhead.items()
    )
    terminal.print_table(
        ["64 elements, from Python", "opweave", "numpy"], rows, right_aligned=["opweave", "numpy"]
    )
    return {
        "peers": versions,
        "results": [dataclasses.asdict(result) for result in results],
        "call_overhead": overhead,
    }


def main(arguments: argparse.Namespace) -> int:
    if arguments.json and not arguments.json.parent.is_dir():
        raise Error(f"cannot write {arguments.json}: its folder does not exist")
    set_threads(arguments.threads)
    machine = {
        "processor": _native.processor_name(),
        "instruction_set": _native.instruction_set(),
        "threads": _native.get_threads(),
    }
    print("{processor}, {instruction_set}, {threads} threads".format(**machine))
    suite = (
        bench_attention.run
        if arguments.attention
        else bench_models.run
        if arguments.models
        else _run_operators
    )
    measured = suite(arguments)
    if arguments.json:
        with replacing(arguments.json) as file:
            file.write(json.dumps(machine | measured, indent=2).encode() + b"\n")
    return 0
