"""`opweave build`."""

import argparse
import dataclasses
import hashlib
import re
import shutil
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from ..body_forms import with_body_form
from ..check.catalogue import Catalogue
from ..diagnostics import CommandError, Report, counted
from ..emit.kernel import Kernel
from ..emit.library import Library, make_gradient_kernels, make_kernels
from ..exports import why_not_exported
from ..files import replacing
from ..model import Operator
from ..writer import plan_changes
from .examples import check_examples
from .toolchain import DEFAULT_KIT, Toolchain


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("specs", nargs="+", type=Path, metavar="SPEC", help="a spec, or a folder of specs")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="LIBRARY", help="such as libmine.so"
    )
    parser.add_argument("--cuda", action="store_true", help="add device kernels; needs nvcc")
    parser.add_argument(
        "--no-check", action="store_true", help="do not run the examples, as when cross-compiling"
    )
    parser.add_argument(
        "--no-gradients",
        action="store_true",
        help="compile sooner; PyTorch then compiles a gradient when it first needs it",
    )
    # For `opweave.define`, whose libraries stay on this machine.
    parser.add_argument("--only-for", help=argparse.SUPPRESS)
    parser.add_argument("--kit", type=Path, default=DEFAULT_KIT, help=argparse.SUPPRESS)


def _on_cuda(operator: Operator) -> Operator:
    """A formula gets device kernels unless its spec says `cuda: false`."""
    return dataclasses.replace(operator, cuda=True) if operator.may_run_on_cuda else operator


def _load(specs: Sequence[Path], cuda: bool) -> list[Kernel]:
    report = Report()
    operators = Catalogue(specs, report).operators()
    for operator in operators:
        if operator.is_handwritten:
            report.error(
                operator.location, "only a built-in operator can be handwritten; give this one a 'body'"
            )
        elif reason := why_not_exported(operator):
            report.error(operator.location, f"{operator.name} cannot be in an operator library: {reason}")
    kernels = make_kernels(
        [_on_cuda(item) if cuda else dataclasses.replace(item, cuda=False) for item in operators], report
    )
    report.show_and_stop_on_errors()
    return kernels


def _library_name(kernels: Sequence[Kernel]) -> str:
    """The C++ namespace and the first part of the tuning keys: the same for any build of these domains."""
    domains = sorted({domain for kernel in kernels for domain in kernel.operator.domains})
    readable = re.sub(r"[^a-z0-9]+", "_", domains[0].lower()).strip("_")
    return f"lib_{readable}_{hashlib.sha256(' '.join(domains).encode()).hexdigest()[:6]}"


@contextmanager
def _built(
    kernels: Sequence[Kernel], gradients: Mapping[Kernel, Kernel], toolchain: Toolchain
) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="opweave-") as scratch:
        folder, name = Path(scratch).resolve(), _library_name(kernels)
        # A body may count on the headers that come with the classes.
        with_classes = any(kernel.body for kernel in kernels)
        library = Library(name, kernels, folder, with_classes=with_classes, gradients=gradients)
        plan_changes(folder, library.sources()).apply()
        yield toolchain.build(folder, name)


def _install(built: Path, output: Path) -> None:
    with built.open("rb") as source, replacing(output, mode=0o777) as target:
        shutil.copyfileobj(source, target)


def build_library(
    specs: Sequence[Path],
    output: Path,
    cuda: bool = False,
    check: bool = True,
    kit: Path = DEFAULT_KIT,
    only_for: str | None = None,
    gradients: bool = True,
) -> list[Kernel]:
    """Leaves `output` as it was unless everything passes."""
    if output.is_dir() or output.suffix.lower() in (".yaml", ".yml", ".h", ".onnx"):
        raise CommandError(f"{output} cannot be the library; name a file such as libmine.so")
    kernels = _load(specs, cuda)
    toolchain = Toolchain(kit, cuda, only_for)
    kernels = [with_body_form(kernel, toolchain.include_folders) for kernel in kernels]
    output.parent.mkdir(parents=True, exist_ok=True)
    with _built(kernels, make_gradient_kernels(kernels) if gradients else {}, toolchain) as built:
        if check:
            check_examples(built, kernels)
        _install(built, output)
    return kernels


def build_operators(operators: Sequence[Operator], output: Path, cuda: bool, only_for: str) -> None:
    """For operators that have no spec, such as gradients. The library lists them in this order."""
    kernels = [
        Kernel(
            dataclasses.replace(operator, cuda=cuda, domains=("opweave.derived",)),
            f"{operator.unique_name}Number{number}",
        )
        for number, operator in enumerate(operators)
    ]
    with _built(kernels, {}, Toolchain(DEFAULT_KIT, cuda, only_for)) as built:
        _install(built, output)


def main(arguments: argparse.Namespace) -> int:
    start = time.perf_counter()
    kernels = build_library(
        arguments.specs,
        arguments.output,
        arguments.cuda,
        not arguments.no_check,
        arguments.kit,
        arguments.only_for,
        not arguments.no_gradients,
    )
    examples = counted(sum(len(kernel.operator.examples) for kernel in kernels), "example")
    checked = "" if arguments.no_check else f"; checked {examples} on the CPU"
    names = ", ".join(kernel.name for kernel in kernels)
    size = arguments.output.stat().st_size / 1024
    print(
        f"built {arguments.output} ({size:,.0f} KiB) in {time.perf_counter() - start:.1f} s: {names}{checked}"
    )
    return 0
