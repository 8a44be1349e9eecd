"""opweave as an execution provider of ONNX Runtime."""

import os
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ._native import MAX_THREADS, Error

PROVIDER_NAME = "OpweaveExecutionProvider"
"""The provider's name in ONNX Runtime, as `InferenceSession.get_providers` lists it."""

_OLDEST_RELEASE = (1, 24)
_registering = threading.Lock()


def ort_provider_path() -> str:
    """The provider's library; give it to `onnxruntime.register_execution_provider_library`."""
    path = Path(__file__).resolve().parent / "libopweave_provider.so"
    if not path.exists():
        raise Error("this opweave was built without its execution provider, which needs the headers of 1.24")
    return str(path)


def _devices() -> list[Any]:
    import onnxruntime

    return [device for device in onnxruntime.get_ep_devices() if device.ep_name == PROVIDER_NAME][:1]


def _has_provider(session_options: Any) -> bool:
    try:
        session_options.get_session_config_entry(f"ep.{PROVIDER_NAME.lower()}.rewrite")
    except RuntimeError:
        return False
    return True


def register_ort_provider() -> str:
    """Makes the provider known to ONNX Runtime, unless it is, and returns its name for a `providers` list."""
    import onnxruntime

    if tuple(map(int, onnxruntime.__version__.split(".")[:2])) < _OLDEST_RELEASE:
        needed = ".".join(map(str, _OLDEST_RELEASE))
        raise Error(f"opweave's provider needs ONNX Runtime {needed} or later, not {onnxruntime.__version__}")
    with _registering:
        if not _devices():
            onnxruntime.register_execution_provider_library("opweave", ort_provider_path())
    return PROVIDER_NAME


def add_ort_provider(
    session_options: Any,
    *,
    rewrite: bool = True,
    libraries: Iterable[str | os.PathLike[str]] = (),
    exclude: Iterable[str] = (),
) -> None:
    """Makes sessions with these `onnxruntime.SessionOptions` run on opweave whatever it can run.

    `rewrite` is as in `Session`. `libraries` are operator libraries that the model uses. `exclude` names
    operators that are left to ONNX Runtime. Set `intra_op_num_threads` first, if at all.
    """
    import onnxruntime

    if not isinstance(session_options, onnxruntime.SessionOptions):
        raise Error(f"expected an onnxruntime.SessionOptions, not a {type(session_options).__name__}")
    if _has_provider(session_options):
        raise Error("these SessionOptions have opweave's provider already")
    given = [libraries] if isinstance(libraries, str | os.PathLike) else libraries
    paths = [str(Path(path).absolute()) for path in given]
    for path in paths:
        if ":" in path:
            raise Error(f"the path of a library cannot hold a colon: {path}")
        if not Path(path).is_file():
            raise Error(f"there is no library {path}")
    register_ort_provider()
    # ONNX Runtime refuses a model with an operator that it has no schema for.
    for path in paths:
        session_options.register_custom_ops_library(path)
    options = {
        "rewrite": str(bool(rewrite)),
        "threads": str(min(max(session_options.intra_op_num_threads, 0), MAX_THREADS)),
        "libraries": ":".join(paths),
        "exclude": exclude if isinstance(exclude, str) else ",".join(exclude),
    }
    session_options.add_provider_for_devices(_devices(), {key: text for key, text in options.items() if text})
