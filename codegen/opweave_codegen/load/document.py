"""One YAML file as plain data, with the place of every key and value."""

import re
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from ..diagnostics import Location, Report

KeyPath = tuple[str | int, ...]

_MAX_VALUES = 200_000
_MAX_CHARACTERS = 2_000_000
# An example is then within the rank that NumPy broadcasts.
_MAX_DEPTH = 32
_TOO_DEEP = f"the spec is nested over {_MAX_DEPTH} deep"
_INVISIBLE = {"\N{NO-BREAK SPACE}": "a plain space", "\N{LINE SEPARATOR}": "a plain line end"}
_PLAIN = "tag:opweave,plain"


class _Composer(yaml.BaseLoader):
    """Leaves plain scalars for `_plain_value`: PyYAML's YAML 1.1 takes 1e-5 for text and `no` for false."""

    def resolve(self, kind: type, value: Any, implicit: Any) -> Any:
        return _PLAIN if kind is yaml.ScalarNode and implicit[0] else super().resolve(kind, value, implicit)


def _plain_value(text: str) -> Any:
    """YAML 1.2's core schema, with the digit separators and binary numbers of YAML 1.1."""
    word = text.lower()
    if word in ("", "~", "null"):
        return None
    if word in ("true", "false"):
        return word == "true"
    if re.fullmatch(r"[-+]?[0-9](_?[0-9]){0,400}", word):
        return int(word)
    if re.fullmatch(r"[-+]?0(x(_?[0-9a-f]){1,64}|o(_?[0-7]){1,64}|b(_?[01]){1,64})", word):
        return int(word, 0)
    if re.fullmatch(r"[-+]?\.(inf|nan)", word):
        return float(word.replace(".", ""))
    if re.fullmatch(r"[-+]?([0-9]+(_[0-9]+)*(\.[0-9]*)?|\.[0-9]+)(e[-+]?[0-9]+)?", word):
        return float(word)
    return text


@dataclass
class Document:
    file: str
    text: str
    data: Any = None
    nodes: dict[KeyPath, yaml.Node] = field(default_factory=dict)
    key_nodes: dict[KeyPath, yaml.Node] = field(default_factory=dict)
    characters: int = 0
    """In its keys and values, with each use of an alias counted."""

    def at(self, *path: str | int) -> Location:
        """Where a value starts, or else the nearest value that holds it."""
        while path and path not in self.nodes:
            path = path[:-1]
        return self.start_of(self.nodes[path]) if path in self.nodes else Location(self.file)

    def at_key(self, *path: str | int) -> Location:
        return self.start_of(self.key_nodes[path]) if path in self.key_nodes else self.at(*path)

    def start_of(self, node: yaml.Node) -> Location:
        return self.at_index(node.start_mark.index)

    def at_index(self, index: int) -> Location:
        return Location(
            self.file, self.text.count("\n", 0, index) + 1, index - self.text.rfind("\n", 0, index)
        )

    def written(self, *path: str | int) -> str:
        """A scalar's text before it became a number."""
        return str(self.nodes[path].value)

    def within_text(self, path: KeyPath, offset: int) -> Location:
        """Where one character of a string was written, however the string is quoted, folded or indented."""
        node = self.nodes[path]
        index = node.start_mark.index
        if getattr(node, "style", None) in ("|", ">"):
            index = self.text.find("\n", index)
        elif getattr(node, "style", None):
            index += 1
        found = index
        for character in "".join(node.value[: offset + 1].split()):
            found = self.text.find(character, index, node.end_mark.index)
            if found < 0:
                return self.start_of(node)
            index = found + 1
        return self.at_index(found)


class _TooLargeError(Exception):
    pass


def _convert(document: Document, node: yaml.Node, path: KeyPath, report: Report) -> Any:
    document.nodes[path] = node
    document.characters += len(node.value) + len(str(path[-1] if path else ""))
    if len(path) > _MAX_DEPTH:
        raise _TooLargeError(path[:_MAX_DEPTH], _TOO_DEEP)
    if len(document.nodes) > _MAX_VALUES or document.characters > _MAX_CHARACTERS:
        message = f"with its aliases, the spec has over {_MAX_VALUES} values or {_MAX_CHARACTERS} characters"
        raise _TooLargeError(path[:1], message)
    if isinstance(node, yaml.ScalarNode):
        return _plain_value(node.value) if node.tag == _PLAIN else node.value
    if isinstance(node, yaml.SequenceNode):
        return [_convert(document, item, (*path, index), report) for index, item in enumerate(node.value)]
    mapping: dict[str, Any] = {}
    for key, value in node.value:
        if not isinstance(key, yaml.ScalarNode):
            report.error(document.start_of(key), "a key must be a name")
        elif key.value in mapping:
            first = document.at_key(*path, key.value).line
            report.error(
                document.start_of(key), f"repeated key {key.value!r}; remove it or the one on line {first}"
            )
        else:
            document.key_nodes[(*path, key.value)] = key
            mapping[key.value] = _convert(document, value, (*path, key.value), report)
    return mapping


def load_document(path: Path, report: Report) -> Document | None:
    """Returns None, after reporting why, if the file is not YAML."""
    try:
        document = Document(str(path), path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        report.error(Location(str(path)), f"cannot read the file: {error.strerror}")
        return None
    except UnicodeDecodeError as error:
        before = error.object[: error.start]
        place = Location(str(path), before.count(b"\n") + 1, len(before) - before.rfind(b"\n"))
        report.error(place, "the file is not UTF-8 text; save it as UTF-8")
        return None
    composer = None
    try:
        composer = _Composer(document.text)
        root = composer.get_single_node()
        document.data = None if root is None else _convert(document, root, (), report)
        return document
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        problem = ", ".join(part for part in (error.context, error.problem) if part)
        hint = "; indent with spaces, not tabs" if "'\\t'" in problem else ""
        for character, wanted in _INVISIBLE.items():
            if (index := document.text.find(character)) >= 0:
                name = unicodedata.name(character).lower()
                hint += f"; line {document.at_index(index).line} has a {name} where YAML needs {wanted}"
        report.error(document.at_index(mark.index if mark else 0), f"invalid YAML: {problem}{hint}")
    except yaml.reader.ReaderError as error:
        report.error(
            document.at_index(error.position),
            "invalid YAML: a control character; save the file as UTF-8 text",
        )
    except _TooLargeError as error:
        report.error(document.at(*error.args[0]), error.args[1])
    except (RecursionError, OverflowError, ValueError) as error:
        # PyYAML passes any escaped number to chr.
        message = (
            _TOO_DEEP if isinstance(error, RecursionError) else "invalid YAML: this number is out of range"
        )
        report.error(document.at_index(composer.index if composer else 0), message)
    return None
