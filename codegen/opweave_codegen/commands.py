"""The `generate` and `check` commands. Each returns its exit status."""

import argparse
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from .check.catalogue import Catalogue
from .diagnostics import Report, counted, unknown
from .emit import cpp_text
from .emit.kernel import Kernel
from .emit.library import Library, make_kernels
from .writer import plan_changes


def _load(paths: Sequence[Path]) -> list[Kernel] | None:
    report = Report()
    kernels = make_kernels(Catalogue(paths, report).operators(), report)
    for line in report.lines():
        print(line, file=sys.stderr)
    return None if report.error_count() else kernels


def _library_name(text: str) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9_]*", text) or cpp_text.is_reserved(text):
        raise argparse.ArgumentTypeError(
            f"{text!r} cannot be a C++ namespace; use lower-case letters, digits and '_'"
        )
    return text


def add_check_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("specs", nargs="+", type=Path, metavar="SPEC", help="a spec, or a folder of specs")


def check(arguments: argparse.Namespace) -> int:
    kernels = _load(arguments.specs)
    if kernels is None:
        return 1
    examples = sum(len(kernel.operator.examples) for kernel in kernels)
    print(f"checked {counted(len(kernels), 'spec')} and {counted(examples, 'example')}")
    return 0


def add_generate_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--check", action="store_true", help="write nothing, and fail if anything is out of date"
    )
    parser.add_argument(
        "--specs", type=Path, default=Path("specs"), metavar="FOLDER", help="default: %(default)s"
    )
    parser.add_argument(
        "--output", type=Path, default=Path("generated"), metavar="FOLDER", help="default: %(default)s"
    )
    parser.add_argument(
        "--only",
        action="append",
        default=[],
        metavar="NAME",
        help="only this family or operator; may be repeated",
    )
    parser.add_argument("--tests", type=Path, metavar="FOLDER", help="also write tests and benchmarks, there")
    parser.add_argument(
        "--library", type=_library_name, default="opweave", help="the C++ namespace of the kernels"
    )


def generate(arguments: argparse.Namespace) -> int:
    if not arguments.specs.is_dir():
        print(
            f"error: there is no folder {arguments.specs}; run this in a checkout, or pass --specs",
            file=sys.stderr,
        )
        return 1
    kernels = _load([arguments.specs])
    if kernels is None:
        return 1
    names = {name for kernel in kernels for name in (kernel.operator.family, kernel.operator.name)}
    for name in set(arguments.only) - names:
        print(f"error: {unknown('family or operator', name, sorted(names))}", file=sys.stderr)
        return 1
    wanted = set(arguments.only) or names
    kernels = [kernel for kernel in kernels if wanted & {kernel.operator.family, kernel.operator.name}]
    library = Library(arguments.library, kernels)
    plans = [plan_changes(arguments.output, library.sources())]
    if arguments.tests:
        plans.append(plan_changes(arguments.tests, library.tests_and_benchmarks()))
    written = [path for plan in plans for path in plan.written]
    removed = [path for plan in plans for path in plan.removed]
    if arguments.check and any(plans):
        for path in (*written, *removed):
            print(f"error: {path} is out of date; run `opweave generate`", file=sys.stderr)
        return 1
    for plan in plans:
        plan.apply()
    changes = f"{counted(len(written), 'file')} written, {len(removed)} removed"
    print(f"{counted(len(kernels), 'operator')}: {changes}")
    return 0
