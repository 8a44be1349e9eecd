"""The `generate` and `check` commands. Each returns its exit status."""

import argparse
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn

from .body_forms import with_body_form
from .check.catalogue import Catalogue
from .diagnostics import CommandError, Report, counted
from .emit import cpp_text
from .emit.kernel import Kernel
from .emit.library import BUILT_IN_LIBRARY, Library, make_kernels
from .gradient.operator import NoGradientError
from .gradient.standalone import standalone_gradient
from .selection import select
from .writer import plan_changes

# The headers of a checkout, and of an installed package.
_INCLUDE_FOLDERS = (Path(__file__).parents[2] / "runtime", Path(__file__).parent / "kit/include")


def run_and_exit(command: Callable[[argparse.Namespace], int], arguments: argparse.Namespace) -> NoReturn:
    try:
        sys.exit(command(arguments))
    except (CommandError, OSError) as error:
        sys.exit(f"error: {error}" if str(error) else 1)


def load_kernels(paths: Sequence[Path]) -> list[Kernel]:
    report = Report()
    kernels = make_kernels(Catalogue(paths, report).operators(), report)
    report.show_and_stop_on_errors()
    return kernels


def _library_name(text: str) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9_]*", text) or cpp_text.is_reserved(text):
        raise argparse.ArgumentTypeError(
            f"{text!r} cannot be a C++ namespace; use lower-case letters, digits and '_'"
        )
    return text


def add_check_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("specs", nargs="+", type=Path, metavar="SPEC", help="a spec, or a folder of specs")


def check(arguments: argparse.Namespace) -> int:
    kernels = load_kernels(arguments.specs)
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
        metavar="NAME[:TYPE,...]",
        help="only this family or operator, perhaps with types of its own; may be repeated",
    )
    parser.add_argument(
        "--type", action="append", default=[], help="only this type or group of types; may be repeated"
    )
    parser.add_argument(
        "--model", action="append", type=Path, default=[], help="only what this model needs; may be repeated"
    )
    parser.add_argument(
        "--gradient",
        action="append",
        default=[],
        metavar="NAME:TYPE",
        help="also this operator's gradient, as the operator NAMEGradient; may be repeated",
    )
    parser.add_argument("--tests", type=Path, metavar="FOLDER", help="also write tests and benchmarks, there")
    parser.add_argument(
        "--library", type=_library_name, default=BUILT_IN_LIBRARY, help="the C++ namespace of the kernels"
    )


def _gradient_kernel(kernels: Sequence[Kernel], request: str) -> Kernel:
    name, _, element = request.partition(":")
    operator = next((kernel.operator for kernel in kernels if kernel.name == name), None)
    variants = [item for item in operator.signature.variants if item.main_type == element] if operator else []
    if not operator or not variants:
        raise CommandError(f"--gradient {request} does not name an operator and one of its types")
    try:
        return Kernel(standalone_gradient(operator, variants[0]), f"{name}Gradient")
    except NoGradientError as reason:
        raise CommandError(f"{name} has no gradient: {reason}") from None


def generate(arguments: argparse.Namespace) -> int:
    if not arguments.specs.is_dir():
        raise CommandError(f"there is no folder {arguments.specs}; run this in a checkout, or pass --specs")
    loaded = load_kernels([arguments.specs])
    kernels = select(loaded, arguments.only, arguments.type, arguments.model)
    selected = {kernel.name for kernel in kernels}
    left_out = [kernel.operator for kernel in loaded if kernel.name not in selected]
    kernels += [_gradient_kernel(kernels, request) for request in arguments.gradient]
    kernels = [with_body_form(kernel, _INCLUDE_FOLDERS) for kernel in kernels]
    library = Library(arguments.library, kernels, arguments.output, left_out)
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
