"""Registers operators with `torch.library`."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import torch

_DEVICES = ("cpu", "cuda")


@cache
def _library(namespace: str) -> Any:
    """It is kept for good, because its operators go when it does."""
    return torch.library.Library(namespace, "FRAGMENT")


class Registry:
    """For the forms of one operator, whose names differ in a suffix."""

    def __init__(self, namespace: str, name: str) -> None:
        self._library = _library(namespace)
        self._namespace = namespace
        self._name = name

    def define(self, suffix: str, schema: str, kernel: Callable[..., Any], fake: Callable[..., Any]) -> Any:
        name = self._name + suffix
        self._library.define(name + schema, tags=(torch.Tag.pt2_compliant_tag, torch.Tag.flexible_layout))
        for device in _DEVICES:
            self._library.impl(name, kernel, device.upper())
        operator = getattr(getattr(torch.ops, self._namespace), name).default
        torch.library.register_fake(operator, fake, lib=self._library)
        return operator

    def differentiate(
        self, operator: Any, backward: Callable[..., Any], save: Callable[..., None] | None = None
    ) -> None:
        """`save` gets the context, the arguments, the attributes and the output."""

        def set_up(ctx: Any, inputs: Any, output: Any, keyword_only_inputs: Any = None) -> None:
            if save:
                save(ctx, inputs, keyword_only_inputs or {}, output)

        torch.library.register_autograd(operator, backward, setup_context=set_up, lib=self._library)

    def promote_under_autocast(
        self, operator: Any, promoted: Callable[[Sequence[Any]], Sequence[Any]]
    ) -> None:
        """`torch.library.register_autocast` can only cast to one type, and takes no keywords."""

        def kernel(device: str, /, *arguments: Any, **attributes: Any) -> Any:
            with torch.autocast(device, enabled=False):
                return operator(*promoted(arguments), **attributes)

        for device in _DEVICES:
            self._library.impl(operator, partial(kernel, device), f"Autocast{device.upper()}")
