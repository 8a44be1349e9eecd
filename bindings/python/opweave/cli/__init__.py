"""The `opweave` command."""

import argparse
import importlib
import os
import sys
import warnings
from collections.abc import Sequence

from opweave_codegen.diagnostics import CommandError

from .. import Error, __version__, load_library

# Each command's summary, module, function that declares its arguments, and function that runs it.
_COMMANDS = {
    "generate": (
        "generate C++ from the specs",
        "opweave_codegen.commands",
        "add_generate_arguments",
        "generate",
    ),
    "check": ("report the mistakes in specs", "opweave_codegen.commands", "add_check_arguments", "check"),
    "build": (
        "build specs into a library for opweave and ONNX Runtime",
        "opweave_codegen.builder.command",
        "add_arguments",
        "main",
    ),
    "fuse": (
        "rewrite a model to use fused operators in ONNX Runtime",
        "opweave.cli.fuse",
        "add_arguments",
        "main",
    ),
    "ops": ("list the operators", "opweave.cli.list_operators", "add_arguments", "main"),
    "run": ("run an ONNX model", "opweave.cli.run", "add_arguments", "main"),
    "explain": (
        "show the graph of an ONNX model as it will run",
        "opweave.cli.explain",
        "add_arguments",
        "main",
    ),
    "bench": (
        "time operators beside other libraries",
        "opweave_bench.commands.bench",
        "add_arguments",
        "main",
    ),
    "dashboard": (
        "show benchmark results as a page",
        "opweave_bench.commands.dashboard",
        "add_arguments",
        "main",
    ),
    "docs": ("build the catalogue pages of specs", "opweave_codegen.pages.command", "add_arguments", "main"),
    "tune": ("find the best tuning values for this processor", "opweave.cli.tune", "add_arguments", "main"),
}


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(
        prog="opweave", description="Fast ONNX operators generated from YAML specs."
    )
    parser.add_argument("--version", action="version", version=f"opweave {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, (summary, module_name, add_arguments, function) in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        # Only the command in use pays for its imports.
        if words[:1] == [name]:
            module = importlib.import_module(module_name)
            getattr(module, add_arguments)(command)
            command.set_defaults(function=getattr(module, function))
    arguments = parser.parse_args(words)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: print(f"warning: {message}", file=sys.stderr)
            for library in getattr(arguments, "libraries", ()):
                load_library(library)
            status: int = arguments.function(arguments)
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        # The reader has all that it wanted; keep the interpreter from flushing again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except CommandError as error:
        if str(error):
            print(f"error: {error}", file=sys.stderr)
        return 1
    except (Error, OSError, MemoryError) as error:
        print(f"error: {str(error) or 'out of memory'}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return 130
