"""`opweave bench --provider`."""

import argparse
from functools import partial

from opweave import _native
from opweave.cli import terminal

from .. import decoder, provider_cases, real_models, tree_cases
from ..model_files import require
from ..network_cases import NETWORKS
from ..results import Run


def _cases(arguments: argparse.Namespace) -> dict[str, provider_cases.Measure]:
    dynamo = arguments.dynamo
    chosen: dict[str, provider_cases.Measure] = {
        name: partial(provider_cases.network, NETWORKS[name], dynamo)
        for name in arguments.network or NETWORKS
    }
    if arguments.network:
        return chosen
    if arguments.quick:
        return {"MiniLM": provider_cases.minilm}
    return {
        "MiniLM": provider_cases.minilm,
        **{name: partial(provider_cases.text_model, name, dynamo) for name in real_models.TEXT_MODELS},
        **chosen,
        **{f"SmolLM2 {name}": partial(provider_cases.language_model, name) for name in decoder.PRECISIONS},
        **{name: partial(provider_cases.trees, name) for name in tree_cases.TRAINERS},
    }


def run(arguments: argparse.Namespace) -> Run:
    require("onnxruntime", "the provider")
    cases = _cases(arguments)
    timed = [
        item
        for name in terminal.with_progress(list(cases), lambda name: (name, "on the provider"))
        for item in cases[name](_native.get_threads(), 2 if arguments.quick else 3)
    ]
    numbers = ["CPU provider", "our provider", "lead", "our Session"]
    rows = (
        [
            *(result.operator, result.layout),
            *map(terminal.duration, (result.peers["onnxruntime"], result.ours)),
            *(f"{result.lead:.2f}", terminal.duration(alone)),
        ]
        for result, alone in timed
    )
    terminal.print_table(["in ONNX Runtime", "input", *numbers], rows, numbers)
    print()
    shares = {f"{result.operator}, {result.layout}": round(result.ours / alone, 3) for result, alone in timed}
    details = {"provider_over_session": shares}
    if not (arguments.quick or arguments.network):
        memory = details["provider_memory"] = provider_cases.resident_shares(_native.get_threads())
        print(
            "BERT's resident memory over its weights:",
            ", ".join(f"{name} {share}" for name, share in memory.items()),
        )
    return Run([result for result, _ in timed], details)
