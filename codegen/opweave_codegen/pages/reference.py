"""The reference of a spec's keys, from the schema that editors use too."""

import json
from collections.abc import Iterator
from typing import Any

from ..load.structure import SCHEMA_FILE


def _resolved(schema: dict[str, Any], root: dict[str, Any]) -> dict[str, Any]:
    target: Any = root
    for part in schema.get("$ref", "#").split("/")[1:]:
        target = target[part]
    return schema if "$ref" not in schema else {**target, **schema}


def _rows(schema: dict[str, Any], root: dict[str, Any], path: str) -> Iterator[tuple[str, str, bool, str]]:
    for key, value in schema.get("properties", {}).items():
        value = _resolved(value, root)
        kinds = value.get("enum") or value.get("type", "any")
        kind = ", ".join(map(str, kinds)) if isinstance(kinds, list) else kinds
        yield path + key, kind, key in schema.get("required", ()), value.get("description", "")
        yield from _rows(value, root, f"{path}{key}.")
    for holder, part in (("additionalProperties", "NAME."), ("items", "N.")):
        if isinstance(schema.get(holder), dict):
            yield from _rows(_resolved(schema[holder], root), root, path + part)


def spec_keys() -> list[tuple[str, str, bool, str]]:
    """Each key's path, its kind of value, whether it is required, and its meaning."""
    root = json.loads(SCHEMA_FILE.read_bytes())
    # Outputs have the keys of inputs.
    return [row for row in _rows(root, root, "") if not row[0].startswith(("outputs.", "large_sample."))]
