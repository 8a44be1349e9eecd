"""Families, their aliases, and the shards that they are compiled in."""

import re
from pathlib import Path

import pytest

from helpers import ROOT
from opweave_codegen.check.catalogue import Catalogue, builtin_catalogue
from opweave_codegen.diagnostics import Report
from opweave_codegen.emit.library import Library, make_kernels
from opweave_codegen.emit.shards import make_shards
from opweave_codegen.selection import select

RELEASED = dict(
    line.split(": ") for line in (ROOT / "tests/compatibility/families.txt").read_text().splitlines()
)


def classes_in(header):
    text = (ROOT / "generated" / header).read_text()
    included = re.findall(r'#include "(opweave/kernels/.*)"', text)
    return set(re.findall(r"^class (\w+)", text, re.M)).union(*map(classes_in, included))


@pytest.fixture(scope="module")
def built_in():
    return make_kernels(builtin_catalogue().operators(), Report())


def test_a_released_family_keeps_its_header_and_its_selection(built_in):
    for family, classes in RELEASED.items():
        assert classes_in(f"opweave/kernels/{family}.h") >= set(classes.split())
        assert {item.name for item in select(built_in, [family], [], [])} >= set(classes.split())


def test_an_alias_selects_no_more_than_it_did(built_in):
    assert [item.name for item in select(built_in, ["power"], [], [])] == ["Pow"]


def kernels_of(folder, families, work="compute: y = x + 1"):
    for family, count in families.items():
        (folder / family).mkdir()
        for index in range(count):
            (folder / family / f"{index}.yaml").write_text(
                f"{{name: Op_{family}_{index}, domain: mine, types: {{T: numbers}}, inputs: {{x: T}},"
                f" outputs: {{y: T}}, {work}}}"
            )
    return make_kernels(Catalogue([folder], Report()).operators(), Report())


def test_a_large_family_is_cut_evenly_and_its_shards_take_no_other_s_name(tmp_path):
    kernels = kernels_of(tmp_path, {"big": 15, "big_2": 1})
    sizes = {name: len(shard) for name, shard in make_shards(kernels).items()}
    assert sizes == {"big_1": 5, "big_3": 5, "big_4": 5, "big_2": 1}
    header = Library("mine", kernels, tmp_path).sources()[Path("mine/kernels/big.h")]
    assert re.findall(r"(\w+)\.h", header) == ["big_1", "big_3", "big_4"]


def test_bodies_share_a_shard_so_that_their_header_is_compiled_once(tmp_path):
    (tmp_path / "body.h").touch()
    kernels = kernels_of(tmp_path, {"big": 15}, "body: {header: ../body.h, function: Run}")
    assert [len(shard) for shard in make_shards(kernels).values()] == [15]
