"""Runs ONNX models."""

import os
import threading
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from . import _native
from ._model_source import ModelFile, source_of
from ._threads import thread_count
from .io_binding import IOBinding
from .libraries import libraries_with, serving
from .options import Limits, RunOptions, limit_values, stop_conditions
from .provider import PROVIDER_NAME

_LACKS_KERNEL = "no kernel for this operator"


@dataclass(frozen=True)
class ValueInfo:
    """What a model declares about an input or output."""

    name: str
    element_type: str | None
    shape: list[int | str | None] | None
    """A free dimension is its symbol, or None."""
    is_sequence: bool = False
    is_optional: bool = False
    key_type: str | None = None
    """For a map or a sequence of maps, whose values then have `element_type`."""

    @property
    def type(self) -> str:
        """The type as ONNX Runtime spells it, such as `tensor(float)`."""
        name = self.element_type or "undefined"
        text = f"tensor({ {'float32': 'float', 'float64': 'double'}.get(name, name) })"
        text = f"map({self.key_type},{text})" if self.key_type else text
        text = f"seq({text})" if self.is_sequence else text
        return f"optional({text})" if self.is_optional else text


@dataclass(frozen=True)
class ModelMetadata:
    """What a model says about itself, under ONNX Runtime's names."""

    producer_name: str
    domain: str
    description: str
    graph_name: str
    graph_description: str
    version: int
    custom_metadata_map: dict[str, str]


@dataclass(frozen=True)
class NodeTime:
    """How long one node took. The time of a subgraph counts toward its node."""

    name: str
    """The node's name or, if it has none, that of its first output."""
    op_type: str
    seconds: float
    output_shapes: list[list[int]]
    path: str
    """For attention, the path that it took and why."""
    fused: list[tuple[str, str]]
    """The name and operator of each further node that ran in the same pass. The shapes are the last one's."""

    @property
    def operators(self) -> str:
        """Such as `MatMul+Add`."""
        return "+".join([self.op_type, *(op_type for _, op_type in self.fused)])


def _as_dict(arrays: Mapping[str, Any], name: str = "input_feed") -> dict[str, Any]:
    if not isinstance(arrays, dict | Mapping):
        raise _native.Error(f"{name} must map names to arrays, not be a {type(arrays).__name__}")
    return dict(arrays)


class Session:
    """A loaded model, with the calling convention of `onnxruntime.InferenceSession`.

    `model` is a path, the bytes of a model, or an `onnx.ModelProto`. `threads` defaults to every CPU that
    the process may use. `fuse` lets nodes share passes over memory, which changes no bit. `rewrite` maps
    spelt-out layers, such as attention and normalisations, onto kernels that round differently. `limits`
    bounds what the model may ask for. `data_root` is a further folder in which its external data may lie.
    Several threads may run one session at once, and it can be pickled.

    So that it can stand in for an `InferenceSession`, it takes `sess_options`, also as the second argument,
    of which it uses the thread count. It takes `providers` and `provider_options` too, and ignores them.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | bytes | Any,
        threads: int | Any | None = None,
        fuse: bool = True,
        *,
        rewrite: bool = False,
        limits: Limits | None = None,
        data_root: str | os.PathLike[str] | None = None,
        sess_options: Any = None,
        providers: Any = None,
        provider_options: Any = None,
    ) -> None:
        if hasattr(threads, "intra_op_num_threads"):
            # Called as an InferenceSession is: the third argument is then the providers.
            sess_options, threads, fuse = threads, None, fuse is not False
        if sess_options is not None and threads is None:
            if not hasattr(sess_options, "intra_op_num_threads"):
                raise _native.Error(
                    f"sess_options must be SessionOptions, not a {type(sess_options).__name__}"
                )
            threads = sess_options.intra_op_num_threads or None
        if not isinstance(limits, Limits | None):
            raise _native.Error(f"limits must be an opweave.Limits or None, not a {type(limits).__name__}")
        self._source = source_of(model, data_root)
        self._options: dict[str, Any] = {
            "threads": threads,
            "fuse": fuse,
            "rewrite": rewrite,
            "limits": limits,
        }
        self._load()
        for message in self._session.warnings():
            warnings.warn(message, stacklevel=2)

    def _load(self) -> None:
        limits = limit_values(self._options["limits"] or Limits())
        switches = bool(self._options["fuse"]), bool(self._options["rewrite"])
        options = thread_count(self._options["threads"]), *switches, limits
        source = self._source
        try:
            if isinstance(source, ModelFile):
                self._session = _native.Session.load(source.given, source.data_root, *options)
            else:
                self._session = _native.Session.parse(source.content, source.folders, *options)
        except _native.Error as error:
            if _LACKS_KERNEL not in str(error):
                raise
            # It imports onnx, which a model that has all its kernels never waits for.
            from ._function_bodies import with_function_bodies

            if (expanded := with_function_bodies(source.read())) is None:
                raise
            self._session = _native.Session.parse(expanded.content, expanded.folders, *options)
        self._libraries = libraries_with(self.get_operators)

    def __getstate__(self) -> dict[str, Any]:
        """The model goes by value. Its external data and the libraries that it uses go by their paths."""
        return {
            "source": self._source.read(),
            "options": self._options,
            "libraries": self._libraries,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._source, self._options = state["source"], state["options"]
        # An older pickle lists bare paths.
        with serving(item if isinstance(item, tuple) else (item, False) for item in state["libraries"]):
            self._load()

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        run_options: RunOptions | None = None,
        *,
        out: Mapping[str, Any] | None = None,
    ) -> list[Any]:
        """Returns the named outputs, or all of them for None.

        A sequence is a list, and a map is a dict. An optional is its content, or None.

        Each output that `out` names is written into that array, which may be strided, and is returned as that
        array. What lies in its place already, such as the past of a cache, is not copied.
        """
        if not isinstance(output_names, list | tuple | None):
            raise _native.Error(f"output_names must be a list of names or None, not {output_names!r}")
        return self._session.run(
            list(output_names or ()),
            _as_dict(input_feed),
            *stop_conditions(run_options),
            {} if out is None else _as_dict(out, "out"),
        )

    def run_async(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        callback: Callable[[list[Any], Any, str], object],
        user_data: Any,
        run_options: RunOptions | None = None,
    ) -> None:
        """Runs on a new thread, which then calls `callback(outputs, user_data, error)`; no error is ""."""
        feed = _as_dict(input_feed)

        def run_and_report() -> None:
            try:
                outputs, message = self.run(output_names, feed, run_options), ""
            except _native.Error as error:
                outputs, message = [], str(error)
            callback(outputs, user_data, message)

        threading.Thread(target=run_and_report).start()

    def io_binding(self) -> IOBinding:
        """Holds the inputs and outputs for `run_with_iobinding`."""
        return IOBinding()

    def run_with_iobinding(self, iobinding: IOBinding, run_options: RunOptions | None = None) -> None:
        """Computes the bound outputs, in their own memory if they were bound with any."""
        if not iobinding.outputs:
            raise _native.Error("no output is bound")
        out = {name: array for name, array in iobinding.outputs.items() if array is not None}
        iobinding.results = self.run(list(iobinding.outputs), iobinding.inputs, run_options, out=out)

    def profile(self, input_feed: Mapping[str, Any]) -> list[NodeTime]:
        """Runs the model once, and returns the time of each node in the order that they ran."""
        return [NodeTime(*record) for record in self._session.profile(_as_dict(input_feed))]

    def get_inputs(self) -> list[ValueInfo]:
        """The inputs that a run needs."""
        return [ValueInfo(*value[:6]) for value in self._session.inputs() if not value[6]]

    def get_overridable_initializers(self) -> list[ValueInfo]:
        """The inputs that have a default in the model."""
        return [ValueInfo(*value[:6]) for value in self._session.inputs() if value[6]]

    def get_outputs(self) -> list[ValueInfo]:
        return [ValueInfo(*value[:6]) for value in self._session.outputs()]

    def get_modelmeta(self) -> ModelMetadata:
        return ModelMetadata(*self._session.metadata())

    def get_providers(self) -> list[str]:
        return [PROVIDER_NAME]

    def get_provider_options(self) -> dict[str, dict[str, str]]:
        return {PROVIDER_NAME: {"rewrite": str(int(bool(self._options["rewrite"])))}}

    def get_operators(self) -> list[str]:
        """The names of the operators that the model uses."""
        return sorted(set(self._session.operators()))

    @property
    def tuning_generation(self) -> int:
        """The generation of the tuning registry that the kernels took their values from."""
        return self._session.tuning_generation()
