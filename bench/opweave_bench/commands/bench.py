"""`opweave bench`."""

import argparse
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from opweave import Error, catalogue, set_threads
from opweave.cli import terminal

from .. import cases, kernel_cases, llama_cases, measure, peers, spec_cases
from ..case import Case
from ..results import Result, Run, describe_machine
from . import attention, decoding, models, networks, provider, rows, shapes, text, training, trees
from .table import print_results


def _size(name: str) -> int:
    size = cases.SIZES.get(name) or terminal.positive(name)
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
        "--peer",
        action="append",
        choices=[*peers.PEERS, "openvino", "torch-flex"],
        help="default: all that are installed, but for torch-flex, which compiles for minutes",
    )
    parser.add_argument("--quick", action="store_true", help="one short round, at 1Mi unless --size is given")
    suites = parser.add_argument_group("suites", "Any number of them; by default, --elementwise.")
    for flag, summary in {
        "--elementwise": "the headline cases, beside every peer",
        "--specs": "every operator in float32 and float16, beside ONNX Runtime",
        "--shapes": "every operator on narrow, long and odd shapes, beside ONNX Runtime",
        "--llama": "the fused operators that move data, on the shapes of LLaMA",
        "--attention": "attention, plain and with modifiers",
        "--models": "whole models, their matrix products and fused chains, beside ONNX Runtime",
        "--text": "text models, rewritten, beside ONNX Runtime and OpenVINO",
        "--networks": "vision, audio and quantised models, beside ONNX Runtime and OpenVINO",
        "--decoding": "a small language model, in float32 and int4, beside ONNX Runtime and llama.cpp",
        "--provider": "all those models in ONNX Runtime, with and without opweave's execution provider",
        "--trees": "tree ensembles, beside ONNX Runtime and the libraries that train them",
    }.items():
        suites.add_argument(flag, action="store_true", help=summary)
    suites.add_argument(
        "--kernels", type=Path, metavar="PROGRAM", help="the cases of a checkout's operator_benchmark"
    )
    suites.add_argument(
        "--rows",
        type=Path,
        metavar="GALLERY",
        help="the row formulas of examples/gallery, beside torch.compile",
    )
    suites.add_argument(
        "--training",
        type=Path,
        metavar="GALLERY",
        help="the same forward and backward, through opweave.torch",
    )
    networks.add_arguments(parser)
    shapes.add_arguments(parser)
    parser.add_argument("--json", type=Path, metavar="FILE", help="also save the results")
    terminal.add_threads(parser)


def _wanted(arguments: argparse.Namespace) -> list[str]:
    return [*arguments.operators, *arguments.op]


def _chosen(arguments: argparse.Namespace, suite: Sequence[Case]) -> list[Case]:
    return [
        case
        for case in suite
        if case.operator in (_wanted(arguments) or [case.operator])
        and case.element_type in (arguments.type or [case.element_type])
    ]


def _run_cases(arguments: argparse.Namespace, suite: Sequence[Case], sizes: list[int], seconds: float) -> Run:
    chosen = _chosen(arguments, suite)
    if not chosen:
        available = dict.fromkeys(f"{case.operator} {case.element_type}" for case in suite[:20])
        raise Error(f"no case fits the selection; there are cases for {', '.join(available)} and others")
    names = [name for name in dict.fromkeys(arguments.peer or peers.installed_peers()) if name in peers.PEERS]
    for name in set(names) - set(peers.installed_peers()):
        raise Error(f"{name} is not installed; run pip install {name}")
    sizes = arguments.size or ([cases.SIZES["1Mi"]] if arguments.quick else sizes)
    steps = [(case, size) for case in chosen for size in (sizes[:1] if suite is llama_cases.LLAMA else sizes)]
    results = [
        measure.measure(case, size, names, seconds, 1 if arguments.quick else 3)
        for case, size in terminal.with_progress(steps, lambda step: (step[0].operator, step[0].element_type))
    ]
    print_results(results)
    return Run(results, {})


def _run_elementwise(arguments: argparse.Namespace) -> Run:
    run = _run_cases(arguments, cases.ELEMENTWISE, list(cases.SIZES.values()), 0.05)
    overhead = measure.call_overhead(0.1)
    columns = ["opweave", "numpy"]
    lines = ([name, *map(terminal.duration, times)] for name, times in overhead.items())
    terminal.print_table(["64 elements, from Python", *columns], lines, right_aligned=columns)
    return Run(run.results, {"call_overhead": overhead})


def _run_specs(arguments: argparse.Namespace) -> Run:
    return _run_cases(
        arguments, list(spec_cases.spec_cases()), [cases.SIZES["64Ki"], cases.SIZES["1Mi"]], 0.01
    )


def _run_kernels(arguments: argparse.Namespace) -> Run:
    wanted = _wanted(arguments)
    with terminal.Steps() as steps:
        results = list(
            kernel_cases.measure(arguments.kernels, lambda name: name in (wanted or [name]), steps.begin)
        )
    print(f"timed {len(results)} cases of {arguments.kernels}")
    return Run(results, {})


def main(arguments: argparse.Namespace) -> int:
    if arguments.json and not arguments.json.parent.is_dir():
        raise Error(f"cannot write {arguments.json}: its folder does not exist")
    catalogue.require_known(
        "operator", _wanted(arguments), (item.unique_name for item in catalogue.operators(shadowed=True))
    )
    if arguments.models:
        models.prepare(arguments)
    arguments.networks = arguments.networks or (networks.is_wanted(arguments) and not arguments.provider)
    networks.require_known(arguments.network)
    if arguments.networks:
        networks.prepare(arguments)
    set_threads(arguments.threads)
    details = describe_machine()
    print("{processor}, {instruction_set}, {threads} threads".format(**details))
    print(", ".join(map(" ".join, details["versions"].items())) + "\n")

    suites: dict[str, Callable[[argparse.Namespace], Run]] = {
        "elementwise": _run_elementwise,
        "specs": _run_specs,
        "shapes": shapes.run,
        "llama": partial(_run_cases, suite=llama_cases.LLAMA, sizes=[0], seconds=0.1),
        "attention": attention.run,
        "models": models.run,
        "text": text.run,
        "networks": networks.run,
        "decoding": decoding.run,
        "trees": trees.run,
        "provider": provider.run,
        "rows": rows.run,
        "training": training.run,
        "kernels": _run_kernels,
    }
    chosen = [name for name in suites if getattr(arguments, name)]
    if not chosen:
        # The first suite that has the named operators.
        suite_cases = {"elementwise": cases.ELEMENTWISE, "llama": llama_cases.LLAMA}
        chosen = [next((name for name, suite in suite_cases.items() if _chosen(arguments, suite)), "specs")]
    results: list[Result] = []
    for name in chosen:
        run = suites[name](arguments)
        results += run.results
        details |= run.details
        # After each suite, so that a later failure loses nothing.
        if arguments.json:
            Run(results, details).save(arguments.json)
    return 0
