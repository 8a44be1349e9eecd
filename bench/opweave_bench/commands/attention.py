"""`opweave bench --attention`."""

import argparse

from opweave import Error, _native
from opweave.cli import terminal

from .. import attention_cases, attention_memory, peers
from ..results import Run
from .table import print_results


def run(arguments: argparse.Namespace) -> Run:
    wanted = set(arguments.peer or peers.installed_peers()) & {*peers.installed_peers(), "torch-flex"}
    names = [name for name in attention_cases.PEERS if name in wanted]
    if not names:
        raise Error("attention is measured beside onnxruntime or torch; install one, and name no other peer")
    cases = [
        case for case in attention_cases.CASES if not arguments.type or case.element_type in arguments.type
    ]
    seconds, rounds = (0.1, 1) if arguments.quick else (0.2, 3)
    threads = _native.get_threads()
    results = [
        attention_cases.measure(case, names, threads, seconds, rounds)
        for case in terminal.with_progress(cases, lambda case: (case.name, case.element_type))
    ]
    print_results(results)
    prob_mods = () if arguments.quick else attention_memory.PROB_MODS
    memory = {name: attention_memory.extra_bytes(name, threads) for name in prob_mods}
    for name, extra in memory.items():
        label = f"causal, {attention_memory.LONG_CASE.shape}, prob_mod {name}"
        print(f"{label}: {extra / 2**20:.1f} MiB beyond the inputs and the output")
    return Run(results, {"attention_extra_bytes": memory})
