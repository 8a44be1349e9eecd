"""Where a model's external data may lie, for sessions and for the commands."""

import os
import pickle
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

import opweave
from helpers import assert_same, parse_model, raises
from ort_helpers import ort_session

W = np.arange(1 << 15, dtype=np.float32)
X = np.ones_like(W)


def model_bytes(location="weights", **settings):
    """Its initializer and its Constant are both W, from one file."""
    model = parse_model(f"(float[{W.size}] x) => (float[{W.size}] y) {{ t = Add(x, w) y = Add(t, c) }}")
    tensor = onnx.TensorProto(name="w", data_type=1, dims=W.shape, data_location=onnx.TensorProto.EXTERNAL)
    for key, value in {"location": location, **settings}.items():
        tensor.external_data.add(key=key, value=str(value))
    model.graph.initializer.append(tensor)
    model.graph.node.insert(0, onnx.helper.make_node("Constant", [], ["c"], value=tensor))
    return model.SerializeToString()


def lay_out(files):
    """Bytes make a file, and text a link."""
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).symlink_to(content) if isinstance(content, str) else Path(name).write_bytes(content)


def assert_has_its_data(session):
    assert_same(session.run(None, {"x": X})[0], X + 2 * W)


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


MODEL, DATA = model_bytes(), W.tobytes()
LAYOUTS = {
    "the hub's cache": {
        "blobs/a": MODEL,
        "blobs/b": DATA,
        "model/m.onnx": "../blobs/a",
        "model/weights": "../blobs/b",
    },
    "a link to the model alone": {
        "real/m.onnx": MODEL,
        "real/weights": DATA,
        "model/m.onnx": "../real/m.onnx",
    },
    "data beside the link": {"real/m.onnx": MODEL, "model/weights": DATA, "model/m.onnx": "../real/m.onnx"},
    "a linked folder": {"real/m.onnx": MODEL, "real/weights": DATA, "model": "real"},
    "a length of 0": {"model/m.onnx": model_bytes(length=0), "model/weights": DATA},
}
ROOTED_LAYOUTS = {
    "data in the root": {"model/m.onnx": MODEL, "store/weights": DATA},
    "a link into the root": {"model/m.onnx": MODEL, "store/deep/b": DATA, "model/weights": "../store/deep/b"},
    "a path into the root": {"model/m.onnx": model_bytes("../store/weights"), "store/weights": DATA},
}


@pytest.mark.parametrize("layout", [*LAYOUTS, *ROOTED_LAYOUTS])
def test_every_way_in_finds_the_data(layout, cli, monkeypatch):
    lay_out((LAYOUTS | ROOTED_LAYOUTS)[layout])
    root = "store" if layout in ROOTED_LAYOUTS else None
    flags = ["--data-root", root] if root else []
    np.save("x.npy", X)
    assert cli("run", "model/m.onnx", "x.npy", "-o", "y.npz", *flags)[::2] == (0, "")
    assert_same(np.load("y.npz")["y"], X + 2 * W)
    assert cli("fuse", "model/m.onnx", "-o", "fused/m.onnx", "--keep-all", *flags)[::2] == (0, "")
    assert_has_its_data(ort_session(Path("fused/m.onnx")))

    sessions = [opweave.Session("model/m.onnx", rewrite=rewrite, data_root=root) for rewrite in (False, True)]
    monkeypatch.chdir("/")
    for session in sessions:
        assert_has_its_data(session)
        assert_has_its_data(pickle.loads(pickle.dumps(session)))


def test_a_model_in_memory_finds_its_data_under_the_root():
    lay_out({"store/weights": DATA})
    for model in (MODEL, onnx.load_from_string(MODEL)):
        assert_has_its_data(opweave.Session(model, data_root=Path("store")))
    with raises("load the model from its path, or give a data_root"):
        opweave.Session(MODEL)


def test_fuse_reads_data_that_has_a_second_hard_link(cli):
    lay_out({"m.onnx": MODEL, "weights": DATA})
    os.link("weights", "again")
    assert cli("fuse", "m.onnx", "-o", "fused.onnx")[::2] == (0, "")


@pytest.mark.parametrize("location", ["../secret", "link", "../blobs2/secret", "{}/store/weights"])
@pytest.mark.parametrize("root", [None, "store"])
def test_a_path_that_leaves_the_folders_is_refused(location, root, cli, tmp_path):
    location = location.format(tmp_path)
    lay_out({"secret": DATA, "blobs2/secret": DATA, "store/weights": DATA, "model/link": "../secret"})
    lay_out({"blobs/a": model_bytes(location), "model/m.onnx": "../blobs/a"})
    message = f"external data '{location}' lies outside the model's folder"
    with raises(message):
        opweave.Session("model/m.onnx", data_root=root)
    status, _, errors = cli(
        "fuse", "model/m.onnx", "-o", "out.onnx", *(["--data-root", root] if root else [])
    )
    assert (status, message in errors) == (1, True)


@pytest.mark.parametrize(
    ("root", "message"),
    [("absent", "data_root absent is not a folder"), (7, "data_root must be a path, not 7")],
)
def test_a_bad_root_is_named(root, message):
    with raises(message):
        opweave.Session(MODEL, data_root=root)


def test_an_external_tensor_file_may_be_a_link_too(cli):
    tensor = numpy_helper.from_array(X, "x")
    onnx.external_data_helper.set_external_data(tensor, "x.data")
    tensor.ClearField("raw_data")
    lay_out({"m.onnx": MODEL, "weights": DATA, "real/x.pb": tensor.SerializeToString()})
    lay_out({"real/x.data": X.tobytes(), "x.pb": "real/x.pb"})
    assert cli("run", "m.onnx", "x.pb", "-o", "y.npz")[::2] == (0, "")
    assert_same(np.load("y.npz")["y"], X + 2 * W)
