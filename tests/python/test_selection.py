"""Selective builds, as far as the generator goes."""

import onnx
import pytest

from helpers import parse_model
from opweave_codegen.check.catalogue import builtin_catalogue
from opweave_codegen.diagnostics import CommandError, Report
from opweave_codegen.emit.library import make_kernels
from opweave_codegen.selection import select


@pytest.fixture(scope="module")
def selected():
    kernels = make_kernels(builtin_catalogue().operators(), Report())

    def choose(only=(), types=(), models=()):
        return {
            kernel.name: {"-".join(variant.binding.values()) for variant in kernel.variants}
            for kernel in select(kernels, only, types, models)
        }

    return choose


def test_operators_and_types_are_chosen_by_list(selected):
    assert selected(["Add", "Neg:int8, float16", "And"], ["float32,unsigned"]) == {
        "Add": {"float32", "uint8", "uint16", "uint32", "uint64"},
        "And": {"bool"},
        "Neg": {"int8", "float16"},
    }
    assert len(selected(["logical", "comparison", "bitwise"])) == 17
    assert "BitwiseAnd" not in selected(types=["float32"])


def test_a_model_chooses_for_itself_and_its_subgraphs(selected, tmp_path):
    graph = """(float[2] x, int64[2] n, bool c) => (y, m) {
        m = Add(n, n)
        h = Cast<to = 10>(x)
        y = If(c) <then_branch = a () => (float16[2] t) { t = Tanh(h) },
                   else_branch = b () => (float16[2] e) { e = Add(h, h) }> }"""
    onnx.save(parse_model(graph), tmp_path / "m.onnx")
    chosen = selected(models=[tmp_path / "m.onnx"])
    assert chosen.keys() == {"Add", "Cast", "Tanh"}
    assert (chosen["Add"], chosen["Tanh"]) == ({"int64", "float16"}, {"float16"})
    assert "float32-float16" in chosen["Cast"]
    assert len(chosen["Cast"]) == 4


def test_a_choice_that_cannot_be_met_is_named(selected, tmp_path):
    onnx.save(parse_model("(float[1, 1, 2] x) => (y) { y = Unheard(x) }"), tmp_path / "m.onnx")
    for choice, message in [
        ({"only": ["Addd"]}, "did you mean 'Add'"),
        ({"types": ["float"]}, "unknown type 'float'"),
        ({"only": ["Tanh:int8"]}, "Tanh takes none of the types int8"),
        ({"models": [tmp_path / "m.onnx"]}, "uses operators that have no spec: Unheard"),
        ({"models": [tmp_path / "absent.onnx"]}, "cannot read the model"),
    ]:
        with pytest.raises(CommandError, match=message):
            selected(**choice)
