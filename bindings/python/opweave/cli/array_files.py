"""Reads a model's inputs from files, and writes its outputs."""

import warnings
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from opweave_codegen.files import replacing

from .. import Error, _native


def read_arrays(path: Path) -> list[tuple[str, np.ndarray]]:
    """The arrays of a .npy, .npz or .pb file, each with its stored name, which may be empty."""
    suffix = path.suffix.lower()
    if suffix == ".pb":
        return [_native.load_tensor(path)]
    if suffix not in (".npy", ".npz"):
        raise Error(f"{path}: an input file must end in .npy, .npz or .pb")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            loaded = np.load(path, allow_pickle=False)
            if isinstance(loaded, np.ndarray):
                return [("", loaded)]
            with loaded:
                return [(name, np.asarray(array)) for name, array in loaded.items()]
    except OSError as error:
        raise Error(f"cannot read {path}: {error.strerror or error}") from None
    except (ValueError, EOFError, SyntaxError, zipfile.BadZipFile, zlib.error) as error:
        hint = (
            "it is not a NumPy file of numbers or str; arrays of objects are not loaded"
            if "pickle" in str(error)
            else error
        )
        raise Error(f"cannot read {path}: {hint}") from None


def write_arrays(path: Path, arrays: Mapping[str, np.ndarray]) -> None:
    """Writes an .npz file whole or not at all. Unlike numpy.savez, it takes any names."""
    try:
        with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
            for name, array in arrays.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, array.astype(str) if array.dtype == object else array, allow_pickle=False)
    except OSError as error:
        raise Error(f"cannot write {path}: {error.strerror}") from None
