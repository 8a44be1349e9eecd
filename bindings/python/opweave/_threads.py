"""Thread counts as Python callers give them."""

import numbers

from . import _native


def thread_count(threads: int | None) -> int:
    """The count as the C++ library takes it, where 0 means every CPU that the process may use."""
    if threads is None:
        return 0
    if not isinstance(threads, numbers.Integral) or not 1 <= threads <= _native.MAX_THREADS:
        raise _native.Error(
            f"threads must be a whole number from 1 to {_native.MAX_THREADS}, not {threads!r}"
        )
    return int(threads)


def set_threads(threads: int | None) -> None:
    """Sets how many threads `opweave.ops` uses. None, the default, means every available CPU."""
    _native.set_threads(thread_count(threads))
