"""An operator's parameters, as Python callers give them and as PyTorch's schemas spell them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch

from .._native import Error, TensorOperator
from ..catalogue import operator_info
from ._numbers import PACKED, as_tensor

Inputs = tuple[Any, ...]
"""One item for each input, and for each repeat of a variadic one: a tensor, a list of ints, or None."""
Attributes = dict[str, Any]

# An int is symbolic, so that a new value needs no new compilation.
_SCHEMA_TYPES = {
    **{"float": "float", "int": "SymInt", "bool": "bool", "string": "str", "type": "str"},
    **{"ints": "int[]", "floats": "float[]", "strings": "str[]"},
}


def one_or_several(results: Sequence[Any]) -> Any:
    return results[0] if len(results) == 1 else tuple(results)


def name_of(dtype: Any) -> str:
    return str(dtype).removeprefix("torch.")


@dataclass(frozen=True)
class Operand:
    name: str
    type: str
    optional: bool
    host: bool
    variadic: bool
    is_tensor: bool

    @property
    def is_list(self) -> bool:
        """Axes and the like are lists, whose values a trace can see."""
        return self.host and self.type == "int64"


class Signature:
    def __init__(self, kernel: TensorOperator) -> None:
        described = kernel.describe_signature()
        self.info = operator_info(kernel.describe())
        self.name = self.info.name
        self.inputs = tuple(Operand(*fields) for fields in described["inputs"])
        self.outputs = tuple(Operand(*fields) for fields in described["outputs"])
        self.variants: tuple[tuple[str, ...], ...] = described["variants"]
        self.permutation: tuple[int, ...] = described["permutation"]
        self.is_elementwise: bool = described["is_elementwise"]
        self.twins: tuple[int, ...] = described["twins"]
        self.is_random: bool = described["is_random"]
        self.defaults = dict(self.info.attributes)
        kinds = dict(zip(self.defaults, described["attribute_kinds"], strict=True))
        self.kinds: dict[str, str] = {name: kind for name, kind in kinds.items() if kind in _SCHEMA_TYPES}
        self.is_variadic = self.info.variadic
        self.has_optional_outputs = self.info.required_outputs < len(self.outputs)
        self._transposes_when: str = described["transposes_when"]
        self._fixed = len(self.inputs) - self.is_variadic

    @property
    def fits_pytorch(self) -> bool:
        operands = (*self.inputs, *self.outputs)
        return (
            all(item.is_tensor and item.type != "string" for item in operands)
            and any(not item.host for item in self.inputs)
            and not any(item.variadic for item in self.outputs)
            and all(name in self.kinds for name, default in self.defaults.items() if default is None)
        )

    def operand_at(self, position: int) -> Operand:
        return self.inputs[min(position, len(self.inputs) - 1)]

    def takes(self, position: int, dtype: Any) -> bool:
        """A type that the variants leave open counts."""
        position = min(position, len(self.inputs) - 1)
        return any(variant[position] in (name_of(dtype), "undefined") for variant in self.variants)

    def setting(self, attributes: Attributes, name: str) -> Any:
        return self.defaults[name] if attributes.get(name) is None else attributes[name]

    def transposes(self, attributes: Attributes) -> bool:
        return bool(self.permutation) and bool(
            not self._transposes_when or self.setting(attributes, self._transposes_when)
        )

    def output_count(self, attributes: Attributes) -> int:
        return int(attributes.get("outputs") or self.info.required_outputs)

    def schema(self, more_inputs: str = "", more_attributes: str = "", all_optional: bool = False) -> str:
        """The parameters. Those that are not attributes start with an underscore, as no attribute does.

        An attribute that is None has its default, so that no default needs spelling here.
        """
        parameters = []
        for position, item in enumerate(self.inputs):
            optional = "?" * (all_optional or (item.optional and not item.variadic))
            type_ = "int[]" if item.is_list else "Tensor"
            parameters.append(f"{type_}{optional}{'[]' * item.variadic} _{position}")
        attributes = [f"{_SCHEMA_TYPES[kind]}? {name}=None" for name, kind in self.kinds.items()]
        after = ["Tensor? _numbers=None", "*", *attributes, f"str? {PACKED}=None"]
        return ", ".join(filter(None, [*parameters, more_inputs, *after, more_attributes]))

    def after_inputs(self, arguments: Sequence[Any], count: int) -> list[Any]:
        """The `count` arguments after the inputs. PyTorch omits trailing ones that are None."""
        return [*arguments[len(self.inputs) :], *[None] * count][:count]

    def nested(self, inputs: Inputs, count: int | None = None) -> Inputs:
        """As the schema takes them. A variadic input has as many as are not None, unless `count` says how
        many in all."""
        if not self.is_variadic:
            return inputs
        repeats = inputs[self._fixed : count]
        return (*inputs[: self._fixed], [item for item in repeats if item is not None or count is not None])

    def flattened(self, arguments: Sequence[Any]) -> Inputs:
        """From a schema's arguments. Any after the inputs are left out."""
        return (*arguments[: self._fixed], *((arguments[self._fixed] or [None]) if self.is_variadic else ()))

    def bind(self, given: Inputs, keywords: Attributes) -> tuple[Inputs, Attributes]:
        """Puts the inputs in order, and makes tensors of numbers."""
        if len(given) > len(self.inputs) and not self.is_variadic:
            raise Error(f"{self.name}: expected at most {len(self.inputs)} inputs, not {len(given)}")
        inputs = [*given, *[None] * (len(self.inputs) - len(given))]
        attributes = dict(keywords)
        for position, operand in enumerate(self.inputs[: self._fixed]):
            if operand.name in attributes:
                if position < len(given):
                    raise Error(f"{self.name}: {operand.name} is given twice")
                inputs[position] = attributes.pop(operand.name)
            if inputs[position] is None and not operand.optional:
                raise Error(f"{self.name}: input {operand.name} is missing")
        return (
            tuple([self._as_input(position, inputs) for position in range(len(inputs))]),
            {
                name: self._as_attribute(name, value)
                for name, value in attributes.items()
                if value is not None
            },
        )

    def _as_input(self, position: int, inputs: Sequence[Any]) -> Any:
        """A number or a list takes the type of the tensors that share its type variable."""
        value, operand = inputs[position], self.operand_at(position)
        if value is None:
            return None
        if operand.is_list:
            listed = value.tolist() if hasattr(value, "tolist") else value
            return list(listed) if isinstance(listed, list | tuple) else [listed]
        if isinstance(value, torch.Tensor):
            return value
        if not isinstance(value, int | float | list | tuple):
            raise Error(f"{self.name}: input {operand.name} must be a tensor, not {type(value).__name__}")
        dtype = getattr(torch, operand.type) if operand.type.islower() else None
        device, is_float = None, _holds_float(value)
        for place, other in enumerate(inputs):
            shares_type = self.operand_at(place).type == operand.type
            is_float = is_float or (shares_type and _holds_float(other))
            if isinstance(other, torch.Tensor) and not self.operand_at(place).host:
                device = device if operand.host else other.device
                dtype = other.dtype if shares_type else dtype
        # A float never becomes an integer.
        if is_float and not (dtype and dtype.is_floating_point):
            dtype = torch.get_default_dtype()
        return as_tensor(value, dtype, device)

    def _as_attribute(self, name: str, value: Any) -> Any:
        kind = self.kinds.get(name)
        if name == "outputs" and self.has_optional_outputs:
            least, most = self.info.required_outputs, len(self.outputs)
            if not isinstance(value, int) or not least <= value <= most:
                raise Error(f"{self.name}: outputs must be from {least} to {most}, not {value}")
        elif kind is None:
            known = f"its attributes are {', '.join(self.kinds)}" if self.kinds else "it has none"
            raise Error(f"{self.name}: unknown attribute {name!r}; {known}")
        if isinstance(value, torch.Tensor) and value.requires_grad and torch.is_grad_enabled():
            raise Error(f"{self.name}: attribute {name} gets no gradient; make it an input, or detach it")
        if isinstance(value, torch.Tensor) and (value.ndim != 0 or kind not in ("float", "int", "bool")):
            raise Error(f"{self.name}: attribute {name} cannot be a tensor of shape {list(value.shape)}")
        if isinstance(value, list):
            return list(value)
        if kind == "type" and not isinstance(value, str):
            return _type_name(value)
        return bool(value) if kind == "bool" and isinstance(value, int) else value


def _holds_float(value: Any) -> bool:
    return any(map(_holds_float, value)) if isinstance(value, list | tuple) else isinstance(value, float)


def _type_name(value: Any) -> str:
    from opweave_codegen.element_types import BY_ONNX_CODE

    return BY_ONNX_CODE.get(value, str(value)) if isinstance(value, int) else name_of(value)
