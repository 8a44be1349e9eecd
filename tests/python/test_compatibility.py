"""What programs and stored files rely on. The files in tests/compatibility only ever grow."""

import importlib

import pytest

import public_surface
from helpers import ROOT


def only_in(first, second):
    lacking = {
        subject: words - second[subject] if subject in second else "all" for subject, words in first.items()
    }
    return {subject: words for subject, words in lacking.items() if words}


def test_nothing_that_was_public_has_gone_or_changed():
    assert only_in(public_surface.pinned(), public_surface.with_shorter_calls(public_surface.current())) == {}


def test_everything_that_is_public_is_pinned():
    new = only_in(public_surface.current(), public_surface.pinned())
    assert new == {}, "run tests/python/public_surface.py"


@pytest.mark.parametrize(
    ("module", "name"),
    [("llama_block", "llama_block"), ("real_models", "minilm_path"), ("measure", "best_time")],
)
def test_the_benchmarks_keep_the_names_that_the_docs_and_examples_gave_them(module, name):
    assert callable(getattr(importlib.import_module(f"opweave.bench.{module}"), name))


def test_a_stored_spec_still_means_what_its_examples_say(cli):
    assert cli("check", ROOT / "tests/compatibility/spec_format_1.yaml")[::2] == (0, "")
