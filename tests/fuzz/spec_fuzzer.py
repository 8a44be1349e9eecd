"""Takes any text as a spec's formula, through the checker, the gradient and the generator.

A mistake must be reported with its place; any exception is a finding. Usage: spec_fuzzer.py FOLDER [FLAG...],
with libFuzzer's flags.
"""

import json
import random
import re
import sys
import tempfile
from pathlib import Path

import atheris

# Atheris cannot instrument what the finder of an editable install loads.
sys.meta_path[:] = [finder for finder in sys.meta_path if "editable" not in type(finder).__module__]
sys.path.insert(0, str(Path(__file__).parents[2] / "codegen"))

with atheris.instrument_imports(include=["opweave_codegen"]):
    from opweave_codegen.check.catalogue import Catalogue
    from opweave_codegen.diagnostics import Report
    from opweave_codegen.emit.library import Library, make_gradient_kernels, make_kernels
    from opweave_codegen.primitives import FUNCTIONS

SPEC = """name: Fuzzed
domain: com.example
types: {T: [%s]}
inputs: {x: T, w: T, other: T, target: int64, flag: bool}
outputs: {%s}
attributes: {eps: 1.0e-6, n: 2, along: -1}
compute: %s
"""
TYPES = ["float32", "bfloat16", "float64", "int32", "uint8"]
TOKEN = re.compile(r"\w+(?:\.\w+)?|\.\.\.|\*\*|//|[<>=!]=|<<|>>|\s+|.", re.DOTALL)
NAMES = [
    *FUNCTIONS,
    *("sum", "mean", "prod", "max", "min", "argmax", "argmin", "any", "all", "length", "position", "split"),
    *("unflatten", "flatten", "concat", "interleave", "softmax", "relu", "gelu", "logsumexp", "Softmax"),
]
VALUES = [
    *("x", "w", "other", "target", "flag", "eps", "n", "along", "y", "True", "None", "...", "inf", "nan"),
    *("int8", "float16", "bool", "T", "0", "1", "2", "-1", "-2", "0.5", "32", "65", "1e-50", "1e39", "1e999"),
    *("2147483648", "9223372036854775808", "(0, -1)", "()"),
]
OPERATORS = ["+", "-", "*", "/", "//", "%", "**", "<", "<=", "==", "&", "|", "^", "<<", ">>", "and", "or"]
WRAPPERS = [
    *(
        "{name}({it})",
        "{name}({it}, {value})",
        "{name}({value}, {it}, {value})",
        "{name}({it}, axis={value})",
    ),
    *("({it} {operator} {value})", "({value} {operator} {it})", "(-{it})", "(~{it})", "(not {it})"),
    *(
        "{it}[..., {value}]",
        "{it}[..., {value}:]",
        "{it}[..., ::{value}]",
        "{it}[..., :length({it}) - {value}]",
    ),
    *("{it}[{value}]", "({it} if {value} else {value})", "{value}"),
]
FOLDER = tempfile.TemporaryDirectory()


def mutate(data, max_size, seed):
    """Most changes of bytes would end in Python's parser, so these swap tokens and wrap them."""
    choose = random.Random(seed).choice
    tokens = TOKEN.findall(data.decode(errors="replace"))
    if seed % 8 == 0 or not tokens:
        return atheris.Mutate(data, max_size)
    at = choose([at for at, token in enumerate(tokens) if not token.isspace()] or [0])
    if tokens[at] in OPERATORS:
        tokens[at] = choose(OPERATORS)
    elif tokens[at + 1 : at + 2] == ["("]:
        tokens[at] = choose(NAMES)
    else:
        parts = {"name": choose(NAMES), "value": choose(VALUES), "operator": choose(OPERATORS)}
        tokens[at] = choose(WRAPPERS).format(it=tokens[at], **parts)
    return "".join(tokens).encode()[:max_size]


def generate(data):
    formula = data.decode(errors="replace")
    outputs = "first: T, second: T" if "first" in formula else "y: T"
    path = Path(FOLDER.name, "fuzzed.yaml")
    path.write_text(SPEC % (TYPES[len(data) % len(TYPES)], outputs, json.dumps(formula)))
    report = Report()
    kernels = make_kernels(Catalogue([path], report).operators(), report)
    assert kernels or report.error_count(), "a spec was dropped without a word"
    if not report.error_count():
        Library("fuzzed", kernels, path.parent, gradients=make_gradient_kernels(kernels)).sources()


if __name__ == "__main__":
    atheris.Setup(sys.argv, generate, custom_mutator=mutate)
    atheris.Fuzz()
