"""A model's inputs, from files or made up."""

import argparse
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np

from .. import Error
from ..session import ValueInfo
from .array_files import read_arrays


def _dimension(text: str) -> tuple[str, int]:
    name, _, size = text.rpartition("=")
    if not name or not size.isdecimal():
        raise argparse.ArgumentTypeError(f"expected NAME=SIZE, not {text!r}")
    return name, int(size)


def add_arguments(parser: argparse.ArgumentParser, default_lengths: str) -> None:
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
        help=f"a free dimension of random inputs; default: {default_lengths}",
    )
    parser.add_argument("--seed", type=int, default=0, help="for random inputs")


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


def _random_input(
    value: ValueInfo, sizes: dict[str, int], length: int, random: np.random.Generator
) -> np.ndarray:
    if value.element_type is None:
        raise Error(f"input {value.name!r} declares no type, so it must come from a file")
    shape = [
        dim
        if isinstance(dim, int)
        else sizes.setdefault(dim or f"{value.name}[{axis}]", length if axis else 1)
        for axis, dim in enumerate(value.shape or ())
    ]
    try:
        if "float" in value.element_type:
            return np.asarray(random.standard_normal(shape)).astype(value.element_type)
        # 0 and 1 suit a mask, and are indices into any table.
        numbers = np.asarray(random.integers(0, 2, shape))
    except ValueError as error:
        raise Error(f"cannot make input {value.name!r} of shape {shape}: {error}") from None
    return numbers.astype(str if value.element_type == "string" else value.element_type)


def make_feed(
    arguments: argparse.Namespace, required: Sequence[ValueInfo], inputs: Sequence[ValueInfo], length: int = 1
) -> tuple[dict[str, Any], list[ValueInfo]]:
    """Also gives the inputs that it made up. `length` is for their free axes, other than the first."""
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
        array = _random_input(value, sizes, length, random)
        feed[value.name] = [array] if value.is_sequence else array
    return feed, missing
