"""Lists what programs may rely on. Run it to add what is new to tests/compatibility/surface.txt."""

import argparse
import dataclasses
import inspect
import json
import re
from collections import defaultdict
from unittest import mock

import opweave
import opweave.torch
from helpers import ROOT
from opweave import cli
from opweave_codegen.element_types import ALL
from opweave_codegen.load.structure import SCHEMA_FILE
from opweave_codegen.primitives import FUNCTIONS

PINNED = ROOT / "tests/compatibility/surface.txt"


def _parameters(function):
    for place, item in enumerate(inspect.signature(function).parameters.values()):
        yield item.name if item.kind is item.KEYWORD_ONLY else f"{place}:{item.name}"
        if item.default is not item.empty:
            yield f"{item.name}=" + ("..." if callable(item.default) else repr(item.default))


def _python(name, item):
    if inspect.isfunction(item):
        yield f"python {name}", _parameters(item)
    elif inspect.isclass(item) or inspect.ismodule(item):
        members = {key: value for key, value in vars(item).items() if key == "__init__" or key[0] != "_"}
        if inspect.ismodule(item):
            members = {
                key: value
                for key, value in members.items()
                if getattr(value, "__module__", "") == item.__name__
            }
        fields = [field.name for field in dataclasses.fields(item)] if dataclasses.is_dataclass(item) else []
        yield f"python {name}", [*members, *fields]
        for key, value in members.items():
            yield from _python(f"{name}.{key}", value)


def _options(command):
    with mock.patch.object(
        argparse.ArgumentParser, "parse_args", autospec=True, side_effect=StopIteration
    ) as parse:
        try:
            cli.main([command])
        except StopIteration:
            parser = parse.call_args.args[0]._subparsers._group_actions[0].choices[command]
    return [word for action in parser._actions for word in action.option_strings or [action.metavar]]


def _spec_keys(schema, path):
    if isinstance(schema, dict):
        if words := [*schema.get("properties", ()), *schema.get("enum", ())]:
            yield f"spec {path}", words
        for key, value in schema.items():
            yield from _spec_keys(value, path if key in ("properties", "$defs") else f"{path}.{key}")


def _cpp_classes():
    for header in (ROOT / "generated/opweave/kernels").glob("*.h"):
        for name, body in re.findall(r"^class (\w+) (.*?)^};", header.read_text(), re.M | re.S):
            calls = re.findall(r"operator\(\)\((.*)\) const", body)
            unnamed = (
                re.sub(r"(?<!=) \w+(?= =|,|$)|const |std::", "", call).replace(" ", "") for call in calls
            )
            yield f"c++ {name}", [f"({call})" for call in unnamed]
            for struct, members in re.findall(r"^  struct (\w+) {(.*?)^  };", body, re.M | re.S):
                names = re.findall(r"(\w+)(?: = .*)?;", members)
                yield f"c++ {name}.{struct}", [f"{place}:{member}" for place, member in enumerate(names)]


def _operator(item):
    words = [*(f"@{domain}" for domain in item.domains), *item.types]
    words += [f"{place}:{name}" for place, name in enumerate(item.inputs)]
    return [*words, *(f"{name}={default}" for name, default in item.attributes)]


def current():
    """Each subject with its facts, each of which is one word."""
    schema = json.loads(SCHEMA_FILE.read_text())
    found = [
        ("python opweave", opweave.__all__),
        ("formula", FUNCTIONS),
        ("types", ALL),
        *_spec_keys(schema, "keys"),
    ]
    found += [
        entry
        for name in {*opweave.__all__, "backend"} - {"ops"}
        for entry in _python(name, getattr(opweave, name))
    ]
    found += [
        entry for name in ("ValueInfo", "NodeTime") for entry in _python(name, getattr(opweave.session, name))
    ]
    found += [("python opweave.torch", opweave.torch.__all__)]
    found += [
        entry
        for name in {*opweave.torch.__all__} - {"ops", "Operator"}
        for entry in _python(f"torch.{name}", getattr(opweave.torch, name))
    ]
    found += [(f"command {name}", _options(name)) for name in cli._COMMANDS]
    found += [
        (f"operator {item.unique_name} {item.since}", _operator(item))
        for item in opweave.operators(shadowed=True)
    ]
    surface = defaultdict(set)
    for subject, words in [*found, *_cpp_classes()]:
        surface[subject].update(str(word).replace(" ", "") for word in words)
    return dict(surface)


def with_shorter_calls(surface):
    """Adds the C++ calls that leave out defaulted parameters, as a new one of those breaks no program."""

    def forms(call):
        shorter = re.sub(r",[^,=]*=[^=]*$", ")", call)
        return {call} if shorter == call else {call, *forms(shorter)}

    return {
        subject: set().union(*map(forms, words)) if subject.startswith("c++") else words
        for subject, words in surface.items()
    }


def pinned():
    lines = (line.split(":", 1) for line in PINNED.read_text().splitlines())
    return {subject: set(words.split()) for subject, words in lines}


if __name__ == "__main__":
    merged = current()
    for subject, words in pinned().items():
        merged.setdefault(subject, set()).update(words)
    PINNED.write_text("".join(" ".join([f"{key}:", *sorted(merged[key])]) + "\n" for key in sorted(merged)))
