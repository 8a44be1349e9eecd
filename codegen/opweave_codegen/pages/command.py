"""`opweave docs`."""

import argparse
import itertools
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

import jinja2

from .. import element_types
from ..check.catalogue import builtin_specs
from ..commands import load_kernels
from ..diagnostics import CommandError, counted
from ..emit.kernel import Kernel
from ..load.structure import SCHEMA_FILE

_TEMPLATES = Path(__file__).parent / "templates"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("specs", nargs="*", type=Path, metavar="SPEC", help="default: the built-in ones")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FOLDER")
    parser.add_argument(
        "--manual", type=Path, metavar="FOLDER", help="Markdown pages to add, with an index.md"
    )


def catalogue_pages(kernels: Sequence[Kernel], is_built_in: bool) -> dict[str, str]:
    """Markdown by file name."""
    from .operator_page import OperatorPage, text
    from .reference import spec_keys

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["text"] = text
    versions = {
        name: [OperatorPage(kernel, is_built_in) for kernel in reversed(list(group))]
        for name, group in itertools.groupby(kernels, key=lambda kernel: kernel.operator.unique_name)
    }
    newest = [pages[0] for pages in versions.values()]
    pages = {
        f"{name}.md": environment.get_template(f"{name}.md.j2").render(
            pages=newest, types=element_types.ALL, keys=spec_keys()
        )
        for name in ("catalogue", "support", "spec-reference")
    }
    template = environment.get_template("operator.md.j2")
    return pages | {f"operator/{name}.md": template.render(versions=item) for name, item in versions.items()}


def _stage_manual(manual: Path, source: Path) -> None:
    """The manual's links to the files around it become downloads."""
    shutil.copytree(manual, source)
    for neighbour in manual.resolve().parent.iterdir():
        if neighbour.name != source.name:
            (source.parent / neighbour.name).symlink_to(neighbour)


def main(arguments: argparse.Namespace) -> int:
    kernels = load_kernels(arguments.specs or [builtin_specs()])
    try:
        from sphinx.cmd.build import build_main

        pages = catalogue_pages(kernels, is_built_in=not arguments.specs)
    except ImportError as error:
        raise CommandError(f"this needs {error.name}; run `pip install 'opweave[docs]'`") from None
    with tempfile.TemporaryDirectory(prefix="opweave-") as scratch:
        source, site = Path(scratch, "tree", "source"), Path(scratch, "site")
        if arguments.manual:
            _stage_manual(arguments.manual, source)
        shutil.copytree(
            _TEMPLATES / "site",
            source,
            dirs_exist_ok=True,
            ignore=lambda *_: ["index.md"] * bool(arguments.manual),
        )
        shutil.copy(SCHEMA_FILE, source)
        for name, page in pages.items():
            (source / name).parent.mkdir(exist_ok=True)
            (source / name).write_text(page, encoding="utf-8")
        options = ["--fail-on-warning", "--quiet", "--jobs=auto", f"--doctree-dir={Path(scratch, 'trees')}"]
        if build_main([*options, str(source), str(site)]) != 0:
            raise CommandError("Sphinx did not build the site")
        shutil.copytree(site, arguments.output, dirs_exist_ok=True)
    print(f"wrote {arguments.output / 'index.html'}, with {counted(len(pages) - 3, 'operator')}")
    return 0
