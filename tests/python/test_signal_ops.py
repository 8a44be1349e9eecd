"""DFT, STFT, the windows and MelWeightMatrix, against NumPy, PyTorch and ONNX Runtime."""

import numpy as np
import onnxruntime
import pytest
import torch

import opweave
from helpers import assert_same, raises
from models import assert_close, code_of, dtype_of, one_node, run

FLOATS = ["float32", "float64", "float16", "bfloat16"]
# Powers of two, mixed radices, a prime with a general butterfly, and two that take Bluestein's algorithm.
LENGTHS = [1, 2, 3, 8, 30, 49, 13, 400, 211, 2 * 509]
KINDS = [
    *((np.fft.fft, parts, 0, 0) for parts in (1, 2)),
    *((np.fft.ifft, parts, 1, 0) for parts in (1, 2)),
    (np.fft.rfft, 1, 0, 1),
    (np.fft.irfft, 2, 1, 1),
]


def noise(shape, type_name="float32", seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(dtype_of(type_name))


def as_complex(x):
    x = x.astype(np.float64)
    return x[..., 0] + 1j * x[..., 1] if x.shape[-1] == 2 else x[..., 0]


def as_parts(z):
    return np.stack([z.real, z.imag], -1) if np.iscomplexobj(z) else z[..., None]


def assert_spectrum(actual, exact, type_name):
    exact = as_parts(exact)
    assert_close(actual, exact, type_name, scale=np.abs(exact).max())


@pytest.mark.parametrize("type_name", FLOATS)
@pytest.mark.parametrize(("transform", "parts", "inverse", "onesided"), KINDS)
def test_dft_cuts_or_pads_any_axis_to_any_length_as_numpy_does(
    transform, parts, inverse, onesided, type_name
):
    x = noise((3, 210, 7, parts), type_name)
    for index, length in enumerate(LENGTHS):
        axis = (1, 0, 1, 2)[index % 4]
        actual = run("DFT", x, np.int64(length), np.int64(axis - 4), inverse=inverse, onesided=onesided)
        assert_spectrum(actual, transform(as_complex(x), length, axis), type_name)


@pytest.mark.parametrize(("transform", "parts", "inverse", "onesided"), KINDS)
def test_dft_splits_long_lines_whatever_their_factors(transform, parts, inverse, onesided):
    prime = 524_309
    for length, type_name in (
        (7 * 2**17, "float16"),
        (7**7, "float64"),
        (prime, "float64"),
        (2 * prime, "float32"),
    ):
        x = noise((600_000, 2, parts), type_name)
        actual = run("DFT", x, np.int64(length), np.int64(0), inverse=inverse, onesided=onesided)
        assert_spectrum(actual, transform(as_complex(x), length, 0), type_name)


def test_a_long_dft_keeps_large_values_infinities_and_symmetry():
    for length, impulse in ((524_309, 1e36), (2**22, np.inf)):
        x = np.zeros((1, length, 1), np.float32)
        x[0, 0] = impulse
        y = run("DFT", x)[0]
        np.testing.assert_allclose(y[:, 0], impulse, rtol=1e-5)
        assert not np.isnan(y).any()
    y = run("DFT", noise((1, 7**7, 1)))[0]
    assert_same(y[:0:-1, 0], y[1:, 0])
    assert_same(y[:0:-1, 1], -y[1:, 1])


def test_stft_weighs_long_frames():
    signal, window = noise((1, 800_000)), noise(700_000, seed=1)
    frames = np.stack([signal[:, :700_000], signal[:, 100_000:]], 1).astype(np.float64)
    assert_spectrum(run("STFT", signal, np.int64(100_000), window), np.fft.rfft(frames * window), "float32")


def test_the_default_axis_of_dft_changes_with_opset_20():
    x = noise((2, 3, 4, 2))
    for opset, axis in ((17, 1), (19, 1), (20, 2)):
        assert_spectrum(run("DFT", x, opset=opset), np.fft.fft(as_complex(x), axis=axis), "float32")


def test_an_empty_axis_is_padded_to_a_spectrum_of_zeros():
    assert_same(run("DFT", np.empty((2, 0, 1), np.float32), np.int64(3)), np.zeros((2, 3, 2), np.float32))


def test_a_line_s_bits_do_not_depend_on_its_neighbours_or_the_threads():
    x = noise((1001, 211, 2))
    x[4] = np.nan
    together = run("DFT", x, threads=3)
    for line in (0, 5, 502, 1000):
        assert_same(together[line], run("DFT", x[line]))


@pytest.mark.parametrize("type_name", FLOATS)
@pytest.mark.parametrize(("parts", "onesided"), [(1, 1), (1, 0), (2, 0)])
def test_stft_gives_the_frames_of_pytorch(parts, onesided, type_name):
    signal = noise((3, 1000, parts), type_name)
    for length, step in ((400, 160), (1000, 1), (37, 50), (1, 333)):
        window = noise(length, type_name, seed=1)
        exact = torch.stft(
            torch.from_numpy(as_complex(signal)),
            length,
            step,
            window=torch.from_numpy(window.astype(np.float64)),
            center=False,
            onesided=bool(onesided),
            return_complex=True,
        )
        actual = run("STFT", signal, np.int64(step), window, onesided=onesided)
        assert_spectrum(actual, exact.numpy().transpose(0, 2, 1), type_name)


def test_stft_takes_the_signal_of_rank_2_that_pytorch_exports_and_any_step():
    signal = noise((2, 64))
    assert_spectrum(run("STFT", signal, np.int64(2**63 - 1)), np.fft.rfft(signal[:, None]), "float32")


@pytest.mark.parametrize("periodic", [0, 1])
@pytest.mark.parametrize(
    ("name", "opset", "theirs"),
    [
        ("HannWindow", 17, torch.hann_window),
        ("BlackmanWindow", 17, torch.blackman_window),
        ("HammingWindow", 29, torch.hamming_window),
        ("HammingWindow", 28, lambda *given: torch.hamming_window(*given, 25 / 46, 21 / 46)),
    ],
)
def test_a_window_is_that_of_pytorch(name, opset, theirs, periodic):
    for size in (0, 2, 7, 400):
        actual = run(name, np.int32(size), opset=opset, periodic=periodic)
        np.testing.assert_allclose(actual, theirs(size, bool(periodic)).numpy(), atol=1e-6, strict=True)
    peak = run(name, np.int64(5 - periodic), opset=opset, periodic=periodic, output_datatype=code_of("uint8"))
    assert_same(peak[:4], np.uint8([0, 0, 1, 0]))


def mel_inputs(bands=8, length=16, rate=8000, lower=0, upper=4000):
    return *map(np.int64, (bands, length, rate)), np.float32(lower), np.float32(upper)


@pytest.mark.parametrize(
    "sizes", [(80, 400, 16000, 0, 8000), (128, 2048, 44100, 20, 20000), (40, 255, 8000, 125, 3800)]
)
def test_mel_bands_are_those_of_onnx_runtime(sizes):
    model, feed = one_node("MelWeightMatrix", mel_inputs(*sizes), opset=17)
    (expected,) = onnxruntime.InferenceSession(model.SerializeToString()).run(None, feed)
    np.testing.assert_allclose(opweave.Session(model).run(None, feed)[0], expected, atol=1e-6, strict=True)


REAL, COMPLEX, ONE = noise((2, 8, 1)), noise((2, 8, 2)), np.int64(1)


@pytest.mark.parametrize(
    ("name", "inputs", "attributes", "message"),
    [
        ("DFT", [noise((2, 8, 3))], {}, "a last axis of 1 or 2, but has shape [2,8,3]"),
        ("DFT", [REAL, np.int64(0)], {}, "dft_length must be at least 1, but is 0"),
        ("DFT", [REAL, np.int64(2**62)], {}, "4611686018427387904"),
        ("DFT", [REAL, ONE, np.int64(-1)], {}, "axis -1 is the last of [2,8,1]"),
        ("DFT", [COMPLEX], {"onesided": 1}, "takes real numbers"),
        ("DFT", [REAL], {"onesided": 1, "inverse": 1}, "takes complex numbers"),
        ("DFT", [COMPLEX[:, :1]], {"onesided": 1, "inverse": 1}, "an axis of length 1 gives no dft_length"),
        ("STFT", [REAL, np.int64(0)], {}, "frame_step must be at least 1, but is 0"),
        ("STFT", [REAL, ONE, noise(9)], {}, "a frame of 9 samples is longer than the signal of 8"),
        ("STFT", [REAL, ONE, noise(3), np.int64(4)], {}, "frame_length is 4, but the window has 3"),
        ("STFT", [REAL, ONE, noise(0)], {}, "at least 1 sample"),
        ("HannWindow", [np.int64(-1)], {}, "size must not be negative, but is -1"),
        ("HannWindow", [ONE], {"periodic": 0}, "a symmetric window of size 1 has no period"),
        ("HannWindow", [ONE], {"output_datatype": code_of("string")}, "a type of number, but is string"),
        ("MelWeightMatrix", mel_inputs(bands=-1), {}, "num_mel_bins must be at least 0"),
        ("MelWeightMatrix", mel_inputs(rate=0), {}, "sample_rate must be at least 1"),
        *(
            ("MelWeightMatrix", mel_inputs(lower=lower, upper=upper), {}, "the edges must rise from 0")
            for lower, upper in ((-1, 100), (0, 8000), (200, 100), (0, np.nan), (0, np.inf))
        ),
    ],
)
def test_a_bad_call_is_refused_with_its_cause(name, inputs, attributes, message):
    with raises(message):
        run(name, *inputs, **attributes)


def test_the_memory_that_pocketfft_takes_counts_toward_the_limit():
    model, feed = one_node("DFT", [REAL, np.int64(2**16)])
    session = opweave.Session(model, limits=opweave.Limits(memory_bytes=2**22))
    with raises("memory limit"):
        session.run(None, feed)
