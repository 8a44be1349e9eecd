"""The vision and audio models against ONNX Runtime, their benchmark, and the two examples that use them."""

import json
import os
import subprocess
import sys
import wave

import matplotlib.cbook
import numpy as np
import pytest

import opweave
from helpers import ROOT, assert_same, raises, run
from opweave_bench import model_cases, model_peers
from opweave_bench.model_files import downloaded
from opweave_bench.network_cases import NETWORKS, cases_of
from opweave_bench.peers import onnxruntime_session


def assert_matches_onnx_runtime(network, dynamo, batches):
    path = network.path(dynamo)
    feeds = [network.feed(batch) for batch in batches]
    theirs = onnxruntime_session(path, 2)
    answers = [theirs.run(None, feed) for feed in feeds]
    for rewrite in (False, True):
        ours = opweave.Session(path, rewrite=rewrite)
        for feed, expected in zip(feeds, answers, strict=True):
            assert model_cases.largest_difference(ours.run(None, feed), expected) <= network.tolerance, (
                rewrite
            )


@pytest.mark.parametrize("name", ["resnet50", "mobilenet-v2", "unet", "piper", "gru", "lstm"])
def test_a_small_network_matches_onnx_runtime(name):
    assert_matches_onnx_runtime(NETWORKS[name], dynamo=False, batches=[1])


@pytest.mark.exhaustive
@pytest.mark.parametrize("dynamo", [False, True], ids=["torchscript", "dynamo"])
@pytest.mark.parametrize("name", NETWORKS)
def test_every_network_matches_onnx_runtime(name, dynamo):
    assert_matches_onnx_runtime(NETWORKS[name], dynamo, batches=[1, 3])


@pytest.mark.parametrize("name", ["mobilenet-v2", "unet"])
def test_no_thread_count_changes_a_bit_of_a_network(name):
    path, feed = NETWORKS[name].path(), NETWORKS[name].feed()
    assert_same(*(opweave.Session(path, threads, rewrite=True).run(None, feed)[0] for threads in (1, 3)))


def test_bench_times_a_network_and_its_layers_beside_onnx_runtime(cli, tmp_path):
    options = ["--quick", "--layers", "--peer", "onnxruntime", "--json", tmp_path / "out.json"]
    status, output, _ = cli("bench", "--network", "gru", *options)
    assert status == 0
    assert "geometric mean" in output and "1x768x80" in output
    (result,) = json.loads((tmp_path / "out.json").read_text())["results"]
    assert (result["operator"], list(result["peers"])) == ("gru", ["onnxruntime"])


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--network", "resnet5"], "resnet50"), (["--networks", "--peer", "numpy"], "onnxruntime or openvino")],
)
def test_bench_refuses_a_wrong_choice_before_it_times_anything(cli, options, message):
    status, output, errors = cli("bench", *options)
    assert (status, output) == (1, "")
    assert message in errors


def test_a_peer_with_a_wrong_answer_is_not_timed(monkeypatch):
    def negated(*arguments):
        call = model_peers.MODEL_PEERS["onnxruntime"](*arguments)
        return lambda: [-output for output in call()]

    monkeypatch.setitem(model_peers.MODEL_PEERS, "openvino", negated)
    with raises("onnxruntime disagrees with openvino on gru, batch 1, by 2"):
        model_cases.measure(next(cases_of(NETWORKS["gru"], False)), 1, 0, 1, ["openvino"])


def refusal_of(example, *words, **options):
    command = [sys.executable, ROOT / "examples" / example, *words]
    ended = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert (ended.returncode, ended.stdout) == (1, "")
    assert "Traceback" not in ended.stderr
    return ended.stderr


def test_the_example_sees_a_uniform_in_an_admiral_s_portrait():
    portrait = matplotlib.cbook.get_sample_data("grace_hopper.jpg", asfileobj=False)
    lines = run(sys.executable, ROOT / "examples/classify_picture.py", portrait).splitlines()
    assert len(lines) == 5
    assert lines[0].endswith("military uniform")


def test_the_example_names_a_file_that_is_no_picture():
    assert "error: cannot read the picture" in refusal_of("classify_picture.py", ROOT / "README.md")


def spoken(text, path):
    run(sys.executable, ROOT / "examples/speak.py", text, "-o", path)
    with wave.open(str(path)) as sound:
        assert (sound.getnchannels(), sound.getsampwidth(), sound.getframerate()) == (1, 2, 22050)
        return np.frombuffer(sound.readframes(sound.getnframes()), np.int16) / 32768


def test_the_example_speaks_into_a_wav_file(tmp_path):
    samples = spoken("Hello, world. How are you?", tmp_path / "hello.wav")
    assert 1 < samples.size / 22050 < 5
    assert samples.std() > 0.01
    # Speech has most of its energy under 1,400 Hz, where noise would have an eighth.
    energy = np.abs(np.fft.rfft(samples)) ** 2
    assert energy[: energy.size // 8].sum() > 0.5 * energy.sum()


@pytest.mark.exhaustive
def test_wav2vec2_understands_what_the_example_says(tmp_path):
    samples = spoken("The little dog is in the garden.", tmp_path / "dog.wav")
    resampled = np.fft.irfft(np.fft.rfft(samples, 5 * 22050), 5 * 16000)
    feed = {"input_values": (resampled / resampled.std()).astype(np.float32)[None]}
    (logits,) = opweave.Session(NETWORKS["wav2vec2"].path(), rewrite=True).run(None, feed)
    numbers = json.loads(downloaded("facebook/wav2vec2-base-960h", "vocab.json").read_bytes())
    letters, best = {number: letter for letter, number in numbers.items()}, logits[0].argmax(-1)
    heard = "".join(letters[number] for number in best[(np.diff(best, prepend=0) != 0) & (best != 0)])
    assert {"LITTLE", "GARDEN"} <= set(heard.split("|"))


@pytest.mark.parametrize(
    ("text", "output", "path", "message"),
    [
        (" ?! ", "out.wav", os.environ["PATH"], "no words to speak"),
        ("word " * 300, "out.wav", os.environ["PATH"], "the most is 1000"),
        ("Hi", "out.wav", "", "espeak-ng is not installed"),
        ("Hi", "missing/out.wav", os.environ["PATH"], "cannot write missing/out.wav"),
    ],
    ids=["no words", "endless sentence", "no espeak", "no folder"],
)
def test_the_example_leaves_no_file_when_it_cannot_speak(text, output, path, message, tmp_path):
    assert message in refusal_of(
        "speak.py", text, "-o", output, cwd=tmp_path, env=os.environ | {"PATH": path}
    )
    assert list(tmp_path.iterdir()) == []
