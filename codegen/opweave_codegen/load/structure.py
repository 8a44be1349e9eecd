"""Checks a document's keys and kinds of value against the JSON Schema."""

import json
from functools import cache
from pathlib import Path
from typing import Any

import jsonschema

from ..diagnostics import Report, closest, unknown
from .document import Document, KeyPath

SCHEMA_FILE = Path(__file__).parent.parent / "spec.schema.json"

_KINDS = {
    "object": "a mapping",
    "array": "a list",
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
}


@cache
def _validator() -> jsonschema.Draft202012Validator:
    return jsonschema.Draft202012Validator(json.loads(SCHEMA_FILE.read_text(encoding="utf-8")))


def _describe(value: Any) -> str:
    if value is None:
        return "empty"
    return (
        _KINDS["object" if isinstance(value, dict) else "array"]
        if isinstance(value, dict | list)
        else repr(value)
    )


def _message(error: Any, subject: str) -> str:
    match error.validator:
        case "type":
            kinds = (
                [error.validator_value] if isinstance(error.validator_value, str) else error.validator_value
            )
            wanted = " or ".join(_KINDS[kind] for kind in kinds)
            return f"{subject} must be {wanted}, not {_describe(error.instance)}"
        case "enum":
            return unknown(f"{subject} value", str(error.instance), error.validator_value)
        case "pattern":
            return f"{error.instance!r} is not a valid name; {error.schema['description']}"
        case "minItems" | "minProperties" | "minLength":
            return f"{subject} must not be empty"
    return f"{subject}: {error.message}"


def check_structure(document: Document, report: Report) -> set[KeyPath]:
    """Reports every breach of the schema, and returns the paths of the values that cannot be used.

    The value of a misspelt key is moved to the intended key, so that it is checked too.
    """
    while any(
        _adopt_misspelt_keys(document, error, report) for error in _validator().iter_errors(document.data)
    ):
        pass
    broken: set[KeyPath] = set()
    for error in _validator().iter_errors(document.data):
        path: KeyPath = tuple(error.absolute_path)
        subject = next((repr(part) for part in reversed(path) if isinstance(part, str)), "a spec")
        instance: Any = error.instance
        if error.validator == "required":
            required: Any = error.validator_value
            for key in (key for key in required if key not in instance):
                report.error(document.at(*path), f"{subject} needs the key {key!r}")
                broken.add((*path, key))
        elif "propertyNames" in error.absolute_schema_path:
            report.error(document.at_key(*path, instance), _message(error, subject))
        else:
            report.error(document.at(*path), _message(error, subject))
            broken.add(path)
    return broken


def _adopt_misspelt_keys(document: Document, error: Any, report: Report) -> bool:
    if error.validator != "additionalProperties":
        return False
    path: KeyPath = tuple(error.absolute_path)
    known = error.schema["properties"]
    for key in [key for key in error.instance if key not in known]:
        hint = "; a decimal point is '.', not ','" if key.isdecimal() else ""
        report.error(document.at_key(*path, key), unknown("key", key, known) + hint)
        value = error.instance.pop(key)
        intended = closest(key, known)
        if intended and intended not in error.instance:
            error.instance[intended] = value
            depth = len(path) + 1
            for places in (document.nodes, document.key_nodes):
                for old in [old for old in places if old[:depth] == (*path, key)]:
                    places[(*path, intended, *old[depth:])] = places[old]
    return True
