import codecs
import os
import re
import shutil
import subprocess
import sys

import pytest

from helpers import ROOT

SOFT_CAP = (ROOT / "examples/soft_cap.yaml").read_text()


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "specs/my ops").mkdir(parents=True)
    (tmp_path / "specs/my ops/soft_cap.yaml").write_text(SOFT_CAP)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_formula_reads_as_it_was_written(cli, project):
    cli("generate")
    assert (
        "return limit * Tanh(x / limit);"
        in (project / "generated/opweave/kernels/my_ops_formulas.inc").read_text()
    )


def test_output_does_not_depend_on_the_hash_seed_or_the_place(tmp_path):
    shutil.copytree(ROOT / "specs", tmp_path / "specs")
    for seed in ("1", "2"):
        command = [sys.executable, "-m", "opweave_codegen", "--output", seed]
        subprocess.run(command, cwd=tmp_path, env={**os.environ, "PYTHONHASHSEED": seed}, check=True)
        assert contents(tmp_path / seed) == contents(ROOT / "generated")


def test_a_library_can_be_limited_to_some_families_and_operators(cli, project):
    cli("generate", "--specs", ROOT / "specs", "--only", "bitwise", "--only", "Neg")
    headers = (project / "generated/opweave/kernels").glob("*.h")
    classes = {name for path in headers for name in re.findall(r"^class (\w+)", path.read_text(), re.M)}
    assert classes == {"BitShift", "BitwiseAnd", "BitwiseNot", "BitwiseOr", "BitwiseXor", "Neg"}
    status, _, errors = cli("generate", "--only", "SoftCup")
    assert (status, errors) == (1, "error: unknown family or operator 'SoftCup'; did you mean 'SoftCap'?\n")


def test_only_changed_files_are_rewritten(cli, project):
    cli("generate")
    files = [path for path in (project / "generated").rglob("*") if path.is_file()]
    for path in files:
        os.utime(path, (0, 0))
    (project / "specs/my ops/soft_cap.yaml").write_text(
        SOFT_CAP.replace("limit * tanh(x / limit)", "min(x, limit) + exp(x - inf)")
    )
    cli("generate")
    assert [path.name for path in files if path.stat().st_mtime] == ["my_ops_formulas.inc"]


def test_stale_files_are_removed_and_others_kept(cli, project):
    cli("generate")
    (project / "generated/notes.txt").write_text("mine")
    (project / "specs/my ops").rename(project / "specs/renamed")
    before = contents(project / "generated")
    status, _, errors = cli("generate", "--check")
    assert status == 1
    assert "my_ops.cc is out of date" in errors
    assert contents(project / "generated") == before
    cli("generate")
    assert not list(project.glob("generated/**/my_ops*"))
    assert (project / "generated/notes.txt").exists()
    assert cli("generate", "--check")[0] == 0


def test_a_mistake_leaves_the_output_untouched(cli, project):
    cli("generate")
    before = contents(project / "generated")
    (project / "specs/broken.yaml").write_text("name: Broken")
    assert cli("generate")[0] == 1
    assert contents(project / "generated") == before


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + SOFT_CAP.replace("\n", "\r\n").encode(),
        *(SOFT_CAP.replace("30.0", number).encode() for number in ("3e1", "300E-1", "30", "+30.", "0x1_E")),
    ],
    ids=["windows", "3e1", "300E-1", "30", "+30.", "0x1_E"],
)
def test_other_ways_to_save_a_spec_give_the_same_library(cli, project, saved):
    cli("generate")
    (project / "specs/my ops/soft_cap.yaml").write_bytes(saved)
    assert cli("generate", "--check")[0] == 0


def test_an_older_opset_version_gets_a_class_of_its_own(cli, project):
    (project / "specs/my ops/newer.yaml").write_text(SOFT_CAP.replace("since: 1", "since: 4"))
    cli("generate")
    header = (project / "generated/opweave/kernels/my_ops.h").read_text()
    assert re.findall(r"^class (\w+)", header, re.MULTILINE) == ["SoftCapV1", "SoftCap"]
