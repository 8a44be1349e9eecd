"""`opweave run`."""

import argparse
import time
from pathlib import Path
from typing import Any

import numpy as np

from .. import Limits, RunOptions, Session
from . import feeds, terminal
from .array_files import write_arrays
from .profile import print_profile


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL")
    terminal.add_data_root(parser)
    feeds.add_arguments(parser, default_lengths="1")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE.npz", help="save the outputs")
    parser.add_argument(
        "--repeat", type=terminal.positive, default=1, metavar="N", help="report the best time of N runs"
    )
    parser.add_argument(
        "--profile", action="store_true", help="show the time of each node, and of each operator"
    )
    parser.add_argument("--no-fuse", action="store_true", help="run each node on its own")
    parser.add_argument(
        "--rewrite", action="store_true", help="use the kernels of spelt-out layers, which round differently"
    )
    limits = parser.add_argument_group("limits")
    limits.add_argument("--timeout", type=float, metavar="SECONDS", help="stop a run that takes longer")
    limits.add_argument(
        "--max-memory", type=terminal.positive, metavar="MIB", help="default: three quarters of what there is"
    )
    for flag, default in (("--max-nesting", Limits.nesting), ("--max-inlined-nodes", Limits.inlined_nodes)):
        limits.add_argument(
            flag, type=terminal.positive, default=default, metavar="N", help=f"default: {default}"
        )
    terminal.add_threads(parser)
    terminal.add_libraries(parser)


def _preview(array: np.ndarray) -> str:
    first = array.flat[:6]
    texts = [f"{float(item):.6g}" if "float" in array.dtype.name else repr(item) for item in first.tolist()]
    return " ".join([*texts, *(["..."] if array.size > len(texts) else [])])


def _arrays_of(name: str, result: Any) -> dict[str, np.ndarray]:
    """A sequence gives NAME[0], NAME[1] and so on, and a map NAME.keys and NAME.values."""
    if isinstance(result, dict):
        return {f"{name}.keys": np.array(list(result)), f"{name}.values": np.array(list(result.values()))}
    if not isinstance(result, list):
        return {} if result is None else {name: result}
    if result and isinstance(result[0], dict):
        # The maps of a sequence share their keys.
        values = np.array([list(item.values()) for item in result])
        return _arrays_of(name, result[0]) | {f"{name}.values": values}
    return {f"{name}[{index}]": array for index, array in enumerate(result)}


def main(arguments: argparse.Namespace) -> int:
    limits = Limits(
        nesting=arguments.max_nesting,
        inlined_nodes=arguments.max_inlined_nodes,
        memory_bytes=arguments.max_memory and arguments.max_memory << 20,
    )
    session = Session(
        arguments.model,
        arguments.threads,
        fuse=not arguments.no_fuse,
        rewrite=arguments.rewrite,
        limits=limits,
        data_root=arguments.data_root,
    )
    required = session.get_inputs()
    inputs = [*required, *session.get_overridable_initializers()]
    feed, missing = feeds.make_feed(arguments, required, inputs)
    best = float("inf")
    for _ in range(arguments.repeat):
        start = time.perf_counter()
        results = session.run(None, feed, RunOptions(timeout=arguments.timeout))
        best = min(best, time.perf_counter() - start)
    outputs: dict[str, np.ndarray] = {}
    for value, result in zip(session.get_outputs(), results, strict=True):
        outputs |= _arrays_of(value.name, result)
    if arguments.output:
        write_arrays(arguments.output, outputs)
    terminal.print_table(
        ["output", "type", "shape", "values"],
        (
            [
                terminal.printable(name),
                "string" if array.dtype.kind in "OU" else array.dtype.name,
                str(list(array.shape)),
                _preview(array),
            ]
            for name, array in outputs.items()
        ),
    )
    if arguments.profile:
        print_profile([session.profile(feed) for _ in range(arguments.repeat)])
    made_up = f", on random {', '.join(ascii(value.name) for value in missing)}" if missing else ""
    print(f"\nran in {terminal.duration(best)}{made_up}")
    return 0
