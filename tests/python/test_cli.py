import json

import ml_dtypes
import numpy as np
import onnx
import pytest

from helpers import assert_same, parse_model

A, B = np.array([1, 5, 3], "f"), np.array([2, 2, 2], "f")


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    onnx.save(parse_model("(float[N] a, float[N] b) => (bool[N] file) { file = Greater(a, b) }"), "m.onnx")
    (tmp_path / "set").mkdir()
    for index, (name, array) in enumerate({"a": A, "b": B}.items()):
        np.save(name, array)
        np.save(f"n={index}", array)
        onnx.save_tensor(onnx.numpy_helper.from_array(array, name), f"set/input_{index}.pb")
    np.savez_compressed("named", b=B, a=A)
    np.savez("ordered", A, B)
    np.save("objects", np.array([None]))
    (tmp_path / "cut.npy").write_bytes((tmp_path / "a.npy").read_bytes()[:-3])


@pytest.mark.parametrize(
    "inputs",
    [
        "b.npy a.npy",
        "n=0.npy n=1.npy",
        "-i b=n=1.npy --input a=n=0.npy",
        "named.npz",
        "ordered.npz",
        "set",
        "set/input_1.pb a.npy",
    ],
)
def test_run_takes_inputs_by_name_or_in_order(cli, inputs):
    status, output, _ = cli("run", "m.onnx", *inputs.split(), "-o", "out.npz")
    assert status == 0
    assert "False True True" in output
    assert_same(np.load("out.npz")["file"], A > B)


def test_run_makes_up_repeatable_inputs(cli):
    for name in ("1.npz", "2.npz"):
        assert "[50]" in cli("run", "m.onnx", "--dim", "N=50", "-o", name)[1]
    assert_same(np.load("1.npz")["file"], np.load("2.npz")["file"])
    assert "[3]" in cli("run", "m.onnx", "a.npy", "--random")[1]


def test_run_shows_and_saves_the_maps_of_a_classifier(cli):
    zip_map = 'y = ai.onnx.ml.ZipMap<classlabels_strings = ["p", "q", "r"]>(x)'
    model = parse_model(f"(float[N, 3] x) => (seq(map(string, float)) y) {{ {zip_map} }}")
    model.opset_import.append(onnx.helper.make_opsetid("ai.onnx.ml", 1))
    onnx.save(model, "m.onnx")
    np.save("x", np.stack([A, B]))
    assert "'p' 'q' 'r'" in cli("run", "m.onnx", "x.npy", "-o", "out.npz")[1]
    saved = {name: array.tolist() for name, array in np.load("out.npz").items()}
    assert saved == {"y.keys": ["p", "q", "r"], "y.values": [[1, 5, 3], [2, 2, 2]]}


def test_run_takes_bfloat16_and_strings(cli):
    onnx.save(
        parse_model("(bfloat16[3] x, string[3] s) => (string[3] y) { c = IsNaN(x) y = Where(c, s, s) }"),
        "m.onnx",
    )
    np.savez("in", x=A.astype(ml_dtypes.bfloat16), s=np.array(["é", "[b]", ""]))
    assert "'é' '[b]' ''" in cli("run", "m.onnx", "in.npz", "-o", "out.npz")[1]
    assert np.load("out.npz")["y"].tolist() == ["é", "[b]", ""]
    assert cli("run", "m.onnx")[0] == 0


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("run absent.onnx", "cannot open absent.onnx"),
        ("run a.npy", "a.npy: this is not an ONNX model"),
        ("run m.onnx a.npy", "input 'b' is missing"),
        ("run m.onnx c=a.npy", "the model has no input 'c'; it has a, b"),
        ("run m.onnx a.npy named.npz", "input 'a' is given twice"),
        ("run m.onnx ordered.npz n=0.npy", "every input of the model is given already"),
        ("run m.onnx cut.npy", "cannot read cut.npy"),
        ("run m.onnx objects.npy", "arrays of objects are not loaded"),
        ("run m.onnx m.onnx", "must end in .npy, .npz or .pb"),
        ("run m.onnx --dim n=2", "no free dimension 'n'; it has N"),
        ("run m.onnx -o absent/out.npz", "cannot write absent/out.npz"),
        ("ops Wher", "did you mean 'Where'?"),
        ("bench Xor", "no case fits"),
        ("check absent.yaml", "absent.yaml:1:1: error: cannot read the file"),
        ("generate", "there is no folder specs"),
        ("tune", "the tuning cache is off"),
    ],
)
def test_a_failure_is_one_message_and_a_status(cli, command, message):
    status, _, errors = cli(*command.split())
    assert status == 1
    assert message in errors
    assert len(errors.splitlines()) == 1


def test_ops_lists_signatures_and_types(cli):
    assert "IsInf(x, detect_positive=1, detect_negative=1)" in cli("ops")[1]
    for_strings = {item["name"] for item in json.loads(cli("ops", "--type", "string", "--json")[1])}
    assert {"Equal", "Where", "Concat"} <= for_strings
    assert "Add" not in for_strings


def test_bench_checks_and_times_the_cases_beside_the_peers(cli, tmp_path):
    peers = ["--peer", "onnxruntime", "--peer", "numpy", "--peer", "numexpr"]
    status, output, _ = cli("bench", "--quick", "--size", "2048", *peers, "--json", "out.json")
    assert status == 0
    assert "geometric mean" in output
    results = json.loads((tmp_path / "out.json").read_text())["results"]
    assert all(result["ours"] > 0 and result["peers"]["onnxruntime"] > 0 for result in results)
