"""`opweave fuse`."""

import argparse
import math
import tempfile
from collections.abc import Sequence
from pathlib import Path

import onnx_ir as ir

from opweave_codegen.builder.command import build_library
from opweave_codegen.diagnostics import counted
from opweave_codegen.files import replacing
from opweave_codegen.model import Operator

from .. import Error, get_threads, ort_library_path
from ..fuse import graph
from ..fuse.chains import Chains
from ..fuse.files import WorkingCopy
from ..fuse.formulas import has_pattern
from ..fuse.rewrite import FUSED_DOMAIN, Rewrite, rewritten
from ..fuse.search import Search, Verdict
from ..fuse.trial import Trials
from ..fuse.user_libraries import formulas_in
from ..session import ValueInfo
from . import feeds, terminal

# A model that comes out slower than this as a whole is written unchanged.
_NOISE = 1.02
_TYPICAL_LENGTH = 128


def _tolerance(text: str) -> float:
    if not 0 <= float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"expected a number of 0 or more, not {text!r}")
    return float(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="OUTPUT")
    terminal.add_data_root(parser)
    feeds.add_arguments(parser, default_lengths=f"1 for the first axis, and {_TYPICAL_LENGTH} for the others")
    parser.add_argument(
        "--generate",
        type=Path,
        metavar="FOLDER",
        help="also write specs for other chains of elementwise nodes and reductions there, and build them",
    )
    parser.add_argument(
        "--library",
        type=Path,
        action="append",
        default=[],
        help="also use the formulas of this library of yours; may be repeated",
    )
    parser.add_argument(
        "--tolerance", type=_tolerance, help="default: 1e-4, or 1e-2 for a model with 16-bit floats"
    )
    parser.add_argument(
        "--keep-all", action="store_true", help="keep rewrites that do not help on this CPU, as for a GPU"
    )
    terminal.add_threads(parser)


def _declared(value: ir.Value) -> ValueInfo:
    shape = (
        None if value.shape is None else [dim if isinstance(dim, int) else dim.value for dim in value.shape]
    )
    return ValueInfo(str(value.name), graph.element_type(value), shape)


def _print_verdicts(verdicts: Sequence[Verdict]) -> None:
    rows = [
        [
            terminal.printable(item.kind),
            str(item.count),
            *(map(terminal.duration, item.seconds) if item.seconds else ("", "")),
            "kept" if item.is_kept else f"dropped: {item.reason}",
        ]
        for item in verdicts
    ]
    terminal.print_table(["rewrite", "count", "before", "after", ""], rows, ("count", "before", "after"))


def _publish_chains(chains: Chains, kept: Sequence[Rewrite], folder: Path) -> list[str]:
    """Copies the specs that are in use, and builds them into the library that it returns."""
    specs = []
    for name in sorted(chains.files.keys() & {item.op_type for item in kept}):
        folder.mkdir(parents=True, exist_ok=True)
        specs.append(folder / chains.files[name].name)
        with replacing(specs[-1]) as file:
            file.write(chains.files[name].read_bytes())
        print(f"wrote {specs[-1]}")
    if specs:
        build_library(specs, folder / "libgenerated.so", gradients=False)
    return [repr(str(folder.absolute() / "libgenerated.so"))] if specs else []


def _own_operators(libraries: Sequence[Path], scratch: Path) -> dict[Operator, str]:
    """Each with its library's path."""
    found = {
        operator: str(library.absolute())
        for number, library in enumerate(dict.fromkeys(libraries))
        for operator in formulas_in(library, scratch / f"library {number}")
    }
    if unmatched := [operator.name for operator in found if not has_pattern(operator)]:
        print(f"not looked for, as they have views, joins, positions or choices: {', '.join(unmatched)}")
    return {operator: library for operator, library in found.items() if operator.name not in unmatched}


def _fuse(arguments: argparse.Namespace, scratch: Path) -> None:
    own = _own_operators(arguments.library, scratch)
    source = WorkingCopy(arguments.model, scratch, arguments.data_root)
    inputs = source.model.graph.inputs
    required = [_declared(value) for value in inputs if not value.is_initializer()]
    feed, _ = feeds.make_feed(arguments, required, list(map(_declared, inputs)), _TYPICAL_LENGTH)
    print(
        "inputs:", ", ".join(f"{terminal.printable(name)} {list(item.shape)}" for name, item in feed.items())
    )
    trials = Trials(scratch, feed, arguments.threads or get_threads())
    trials.libraries += [
        ort_library_path(),
        *dict.fromkeys(str(path.absolute()) for path in arguments.library),
    ]

    search = Search(source.model, trials, arguments.tolerance)
    chains = Chains(scratch)
    candidates = search.candidates(chains if arguments.generate else None, own)
    if chains.files:
        print(f"building {counted(len(chains.files), 'spec')}", flush=True)
        build_library(list(chains.files.values()), scratch / "libcandidates.so", gradients=False)
        trials.libraries.append(str(scratch / "libcandidates.so"))
    if verdicts := list(search.run(candidates, must_help=not arguments.keep_all)):
        _print_verdicts(verdicts)

    kept = search.kept
    if kept:
        before, after = trials.race([source.model, rewritten(source.model, kept)])
        times = f"{terminal.duration(before)} before and {terminal.duration(after)} after"
        print(f"ONNX Runtime takes {times}: {before / after:.2f} times as fast")
        print(f"the outputs differ by {search.difference:.2g}; the tolerance is {search.tolerance:g}")
        kept = kept if arguments.keep_all or after <= _NOISE * before else []
    libraries = ["opweave.ort_library_path()"] if any(item.domain == FUSED_DOMAIN for item in kept) else []
    used = {(item.domain, item.op_type) for item in kept}
    libraries += dict.fromkeys(
        repr(path) for item, path in own.items() if (item.domains[0], item.name) in used
    )
    libraries += _publish_chains(chains, kept, arguments.generate)
    source.save(rewritten(source.model, kept), arguments.output)
    if not kept:
        print(f"wrote {arguments.output} with its old nodes: no rewrite {'helps' if verdicts else 'applies'}")
        return
    replaced = counted(sum(len(item.replaced) for item in kept), "node")
    print(
        f"wrote {arguments.output}, with {len(kept)} in the place of {replaced}. Its session's options need:"
    )
    for library in libraries:
        print(f"  options.register_custom_ops_library({library})")


def main(arguments: argparse.Namespace) -> int:
    if arguments.output.is_dir():
        raise Error(f"{arguments.output} is a folder; name the file to write")
    with tempfile.TemporaryDirectory(prefix="opweave-") as scratch:
        _fuse(arguments, Path(scratch))
    return 0
