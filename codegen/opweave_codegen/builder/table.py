"""Calls a built library through its C table. The structs are those of abi/format_2.h."""

import ctypes
from collections.abc import Sequence
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_float, c_int32, c_int64, c_size_t, c_uint32, c_void_p
from pathlib import Path
from typing import Any

import numpy as np

from .. import element_types

CPU, CUDA = 1, 2


def _struct(**fields: Any) -> Any:
    return type("Struct", (ctypes.Structure,), {"_fields_": list(fields.items())})


_View = _struct(
    data=c_void_p,
    dims=POINTER(c_int64),
    strides=POINTER(c_int64),
    rank=c_uint32,
    type=c_int32,
    device=c_int32,
)
_Array = _struct(data=c_void_p, size=c_size_t)
_Attribute = _struct(integer=c_int64, real=c_float, modifier=c_void_p)
_GetOutput = CFUNCTYPE(c_int32, c_void_p, c_size_t, c_int32, POINTER(c_int64), c_size_t, POINTER(_View))
_Report = CFUNCTYPE(None, c_void_p, c_char_p)
_Call = _struct(
    struct_size=c_uint32,
    threads=c_uint32,
    inputs=POINTER(_View),
    input_count=c_size_t,
    attributes=POINTER(_Attribute),
    instruction_set=c_int32,
    device=c_int32,
    stream=_struct(handle=c_void_p, device=c_int32),
    context=c_void_p,
    get_output=_GetOutput,
    run_tasks=c_void_p,
    report=_Report,
    tuning=c_int64 * 4,
)
_Table = _struct(
    struct_size=c_uint32,
    format=c_uint32,
    rows=POINTER(c_void_p),
    row_count=c_size_t,
    run=CFUNCTYPE(c_int32, c_void_p, POINTER(_Call)),
    instruction_set=CFUNCTYPE(c_int32),
    infer=c_void_p,
    specs=POINTER(c_char_p),
    spec_count=c_size_t,
)


# The call stays on one thread, and stores through the cache.
_NEVER = 2**63 - 1
_TUNING = (_NEVER, _NEVER, _NEVER, 1)


def _view(array: np.ndarray | None, device: int) -> Any:
    if array is None:
        return _View()
    code = element_types.ONNX_CODES[array.dtype.name]
    strides = (
        None
        if array.flags.c_contiguous
        else (c_int64 * array.ndim)(*(item // array.itemsize for item in array.strides))
    )
    return _View(array.ctypes.data, array.ctypes.shape_as(c_int64), strides, array.ndim, code, device)


class Table:
    def __init__(self, path: Path, device: int = CPU) -> None:
        self._device = device
        self._table = _Table.in_dll(ctypes.CDLL(str(path)), "opweave_operator_library_2")

    def specs(self) -> list[bytes]:
        """The YAML of its formulas."""
        return list(self._table.specs[: self._table.spec_count])

    def call(
        self, row: int, inputs: Sequence[np.ndarray | None], attributes: Sequence[int | float | np.ndarray]
    ) -> list[np.ndarray] | str:
        """The outputs, or the library's message. A list or a text is an array of its elements."""
        outputs: dict[int, tuple[np.ndarray, Any]] = {}
        messages = []

        def get_output(_: Any, index: int, code: int, dims: Any, rank: int, view: Any) -> int:
            try:
                array = np.zeros(dims[:rank], element_types.stored_dtype(element_types.BY_ONNX_CODE[code]))
            except (MemoryError, ValueError):
                return 1
            outputs[index] = array, _view(array, self._device)
            view[0] = outputs[index][1]
            return 0

        arguments = [
            _Array(item.ctypes.data, item.size) if isinstance(item, np.ndarray) else item
            for item in attributes
        ]
        numbers = [item if isinstance(item, int | float) else ctypes.addressof(item) for item in arguments]
        values = [_Attribute(real=item) if isinstance(item, float) else _Attribute(item) for item in numbers]
        call = _Call(
            struct_size=ctypes.sizeof(_Call),
            threads=1,
            inputs=(_View * len(inputs))(*(_view(array, self._device) for array in inputs)),
            input_count=len(inputs),
            attributes=(_Attribute * len(values))(*values),
            instruction_set=self._table.instruction_set(),
            device=self._device,
            stream=(None, -1),
            tuning=_TUNING,
            get_output=_GetOutput(get_output),
            report=_Report(lambda _, message: messages.append(message.decode(errors="replace"))),
        )
        if self._table.run(self._table.rows[row], call) != 0:
            return " ".join(messages)
        return [outputs[index][0] for index in sorted(outputs)]
