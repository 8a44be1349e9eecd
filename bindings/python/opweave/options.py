"""What bounds the loading and the running of a model."""

import dataclasses
import numbers

from . import _native

_DEFAULTS = _native.default_limits()


@dataclasses.dataclass(frozen=True, kw_only=True)
class Limits:
    """What a model may ask for. Past a limit it is refused with an `Error`."""

    nesting: int = _DEFAULTS[0]
    """Levels of subgraphs and of calls of functions, counted together. At most 1,000."""
    inlined_nodes: int = _DEFAULTS[1]
    """The nodes that calls of functions expand to."""
    memory_bytes: int | None = None
    """The tensors that one load or run holds at once. None is three quarters of the process's memory."""

    def __post_init__(self) -> None:
        for field, value in zip(dataclasses.fields(self), limit_values(self), strict=True):
            if not isinstance(value, numbers.Integral) or not 0 <= value < 2**64:
                raise _native.Error(f"the limit {field.name} must be a whole number from 0 up, not {value!r}")


def limit_values(limits: Limits) -> tuple[int, int, int]:
    """The limits as the C++ library takes them."""
    memory_bytes = _DEFAULTS[2] if limits.memory_bytes is None else limits.memory_bytes
    return limits.nesting, limits.inlined_nodes, memory_bytes


class RunOptions:
    """Ends runs early, with `Cancelled`. Each run that is given these options may take `timeout` seconds."""

    def __init__(self, *, timeout: float | None = None) -> None:
        self.timeout = timeout
        self._source = _native.StopSource()

    @property
    def terminate(self) -> bool:
        """As in ONNX Runtime: setting it, from any thread, stops every run that has these options."""
        return self._source.stop_requested()

    @terminate.setter
    def terminate(self, value: bool) -> None:
        if value:
            self._source.request_stop()
        elif self.terminate:
            self._source = _native.StopSource()


def stop_conditions(options: RunOptions | None) -> tuple[_native.StopSource | None, float | None]:
    """The options as the C++ library takes them."""
    if options is None:
        return None, None
    if not isinstance(options, RunOptions):
        kind = f"{type(options).__module__}.{type(options).__name__}"
        raise _native.Error(f"run_options must be an opweave.RunOptions or None, not a {kind}")
    timeout = options.timeout
    if timeout is not None and not (isinstance(timeout, numbers.Real) and timeout >= 0):
        raise _native.Error(f"timeout must be None or a number of seconds from 0 up, not {timeout!r}")
    return options._source, None if timeout is None else float(timeout)
