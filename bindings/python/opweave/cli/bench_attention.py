"""`opweave bench --attention`."""

import argparse
import dataclasses
from typing import Any

from .. import Error, _native
from ..bench import attention_cases, attention_memory, peers
from . import terminal


def run(arguments: argparse.Namespace) -> dict[str, Any]:
    """Prints the tables, and returns what --json saves."""
    wanted = set(arguments.peer or peers.installed_peers()) & set(peers.installed_peers())
    wanted |= {"torch-flex"} if "torch" in wanted and not arguments.quick else set()
    names = [name for name in attention_cases.PEERS if name in wanted]
    if not names:
        raise Error("attention is measured beside onnxruntime or torch; install one, and name no other peer")
    cases = [
        case for case in attention_cases.CASES if not arguments.type or case.element_type in arguments.type
    ]
    seconds, rounds = (0.1, 1) if arguments.quick else (0.3, 5)
    threads = _native.get_threads()
    results: list[attention_cases.AttentionResult] = []
    with terminal.Steps() as steps:
        for case in cases:
            steps.begin(case.name, case.element_type, len(results), len(cases))
            results.append(attention_cases.measure(case, names, threads, seconds, rounds))

    numbers = ["opweave", *names, "lead", "of FMA limit"]
    rows = (
        [
            *(result.name, result.element_type, result.shape, terminal.duration(result.ours)),
            *(terminal.duration(result.peers[name]) if name in result.peers else "-" for name in names),
            *(f"{result.lead:.2f}" if result.peers else "-", f"{result.limit / result.ours:.0%}"),
        ]
        for result in results
    )
    terminal.print_table(["case", "type", "Hq/Hkv, L, S, D", *numbers], rows, right_aligned=numbers)
    memory = (
        {}
        if arguments.quick
        else {name: attention_memory.extra_bytes(name, threads) for name in attention_memory.PROB_MODS}
    )
    for name, extra in memory.items():
        label = f"causal, {attention_memory.LONG_CASE.shape}, prob_mod {name}"
        print(f"{label}: {extra / 2**20:.1f} MiB beyond the inputs and the output")
    return {"results": [dataclasses.asdict(result) for result in results], "extra_bytes": memory}
