"""`opweave run`."""

import argparse
import re
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np

from .. import Error, Session
from ..session import ValueInfo
from . import terminal
from .array_files import read_arrays, write_arrays
from .profile import print_profile


def _dimension(text: str) -> tuple[str, int]:
    name, _, size = text.rpartition("=")
    if not name or not size.isdecimal():
        raise argparse.ArgumentTypeError(f"expected NAME=SIZE, not {text!r}")
    return name, int(size)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL")
    parser.add_argument(
        "files",
        nargs="*",
        metavar="[NAME=]FILE",
        help="a .npy, .npz or .pb file, or a folder of input_N.pb files",
    )
    parser.add_argument(
        "-i", "--input", action="append", default=[], metavar="[NAME=]FILE", help="the same, as an option"
    )
    parser.add_argument(
        "--random",
        action="store_true",
        help="make up the inputs that no file gives; implied if there is no file",
    )
    parser.add_argument(
        "--dim",
        action="append",
        type=_dimension,
        default=[],
        metavar="NAME=SIZE",
        help="a free dimension of random inputs; default: 1",
    )
    parser.add_argument("--seed", type=int, default=0, help="for random inputs")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE.npz", help="save the outputs")
    parser.add_argument(
        "--repeat", type=terminal.positive, default=1, metavar="N", help="report the best time of N runs"
    )
    parser.add_argument(
        "--profile", action="store_true", help="show the time of each node, and of each operator"
    )
    terminal.add_threads(parser)


def _files_in(folder: Path) -> list[Path]:
    numbered = {
        int(match[1]): file
        for file in folder.iterdir()
        if (match := re.fullmatch(r"input_(\d+)\.pb", file.name))
    }
    if not numbered:
        raise Error(f"{folder} has no input_N.pb file")
    return [numbered[number] for number in sorted(numbered)]


def _read_feed(
    arguments: Sequence[str], required: Sequence[str], known: Sequence[str]
) -> dict[str, np.ndarray]:
    """An array goes to the input that NAME=, its stored name or its file's name says, or else to the next."""
    feed: dict[str, np.ndarray] = {}
    unnamed: list[tuple[Path, np.ndarray]] = []
    for argument in arguments:
        chosen, _, file = (
            ("", "", argument) if Path(argument).exists() or "=" not in argument else argument.partition("=")
        )
        for path in _files_in(Path(file)) if Path(file).is_dir() else [Path(file)]:
            arrays = read_arrays(path)
            if chosen and len(arrays) != 1:
                raise Error(f"{path} holds {len(arrays)} arrays, so it cannot be the one input {chosen!r}")
            for stored, array in arrays:
                # numpy.savez calls its positional arrays arr_0, arr_1 and so on.
                name = chosen or ("" if re.fullmatch(r"arr_\d+", stored) and stored not in known else stored)
                name = name or (path.stem if path.stem in known else "")
                if not name:
                    unnamed.append((path, array))
                elif name not in known:
                    raise Error(
                        f"{path}: the model has no input {name!r}; it has {', '.join(known)}. "
                        "Choose one with NAME=FILE"
                    )
                elif feed.setdefault(name, array) is not array:
                    raise Error(f"{path}: input {name!r} is given twice")
    waiting = [name for name in required if name not in feed]
    if len(unnamed) > len(waiting):
        raise Error(f"{unnamed[len(waiting)][0]}: every input of the model is given already")
    return feed | {name: array for name, (_, array) in zip(waiting, unnamed, strict=False)}


def _free_sizes(
    inputs: Sequence[ValueInfo], feed: Mapping[str, np.ndarray], chosen: Mapping[str, int]
) -> dict[str, int]:
    symbols = sorted({dim for value in inputs for dim in value.shape or () if isinstance(dim, str)})
    for name in chosen.keys() - symbols:
        raise Error(f"the model has no free dimension {name!r}; it has {', '.join(symbols) or 'none'}")
    seen = (
        zip(value.shape or (), feed[value.name].shape, strict=False) for value in inputs if value.name in feed
    )
    return {dim: size for pairs in seen for dim, size in pairs if isinstance(dim, str)} | dict(chosen)


def _random_input(value: ValueInfo, sizes: Mapping[str, int], random: np.random.Generator) -> np.ndarray:
    if value.element_type is None:
        raise Error(f"input {value.name!r} declares no type, so it must come from a file")
    shape = [dim if isinstance(dim, int) else sizes.get(dim or "", 1) for dim in value.shape or ()]
    try:
        if "float" in value.element_type:
            return np.asarray(random.standard_normal(shape)).astype(value.element_type)
        numbers = np.asarray(random.integers(0, 2 if value.element_type == "bool" else 8, shape))
    except ValueError as error:
        raise Error(f"cannot make input {value.name!r} of shape {shape}: {error}") from None
    return numbers.astype(str if value.element_type == "string" else value.element_type)


def _preview(array: np.ndarray) -> str:
    first = array.flat[:6]
    texts = [f"{float(item):.6g}" if "float" in array.dtype.name else repr(item) for item in first.tolist()]
    return " ".join([*texts, *(["..."] if array.size > len(texts) else [])])


def _arrays_by_name(names: Sequence[str], results: Sequence[Any]) -> dict[str, np.ndarray]:
    """The tensors of a sequence are NAME[0], NAME[1] and so on. An empty optional has none."""
    arrays: dict[str, np.ndarray] = {}
    for name, result in zip(names, results, strict=True):
        if isinstance(result, list):
            arrays |= {f"{name}[{index}]": array for index, array in enumerate(result)}
        elif result is not None:
            arrays[name] = result
    return arrays


def main(arguments: argparse.Namespace) -> int:
    session = Session(arguments.model, arguments.threads)
    required = session.get_inputs()
    inputs = [*required, *session.get_overridable_initializers()]
    files = [*arguments.files, *arguments.input]
    feed: dict[str, Any] = _read_feed(
        files, [value.name for value in required], [value.name for value in inputs]
    )
    for value in inputs:
        # A .npy file has no name for bfloat16, and stores it as two raw bytes.
        if (
            value.element_type == "bfloat16"
            and value.name in feed
            and feed[value.name].dtype == np.dtype("V2")
        ):
            feed[value.name] = feed[value.name].view(ml_dtypes.bfloat16)

    missing = [value for value in required if value.name not in feed]
    if missing and files and not arguments.random:
        raise Error(
            f"input {missing[0].name!r} is missing; give it as {missing[0].name}=FILE, or pass --random"
        )
    sizes = _free_sizes(inputs, feed, dict(arguments.dim))
    random = np.random.default_rng(abs(arguments.seed))
    for value in missing:
        array = _random_input(value, sizes, random)
        feed[value.name] = [array] if value.is_sequence else array

    best = float("inf")
    for _ in range(arguments.repeat):
        start = time.perf_counter()
        results = session.run(None, feed)
        best = min(best, time.perf_counter() - start)
    outputs = _arrays_by_name([value.name for value in session.get_outputs()], results)
    if arguments.output:
        write_arrays(arguments.output, outputs)
    terminal.print_table(
        ["output", "type", "shape", "values"],
        (
            [
                terminal.printable(name),
                "string" if array.dtype == object else array.dtype.name,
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
