"""ImageDecoder against Pillow, and on damaged files."""

import io
import mmap
import struct

import numpy as np
import pytest
from PIL import Image

import opweave
from helpers import parse_model, raises

FILES = [
    *(("BMP", mode, {}) for mode in ("RGB", "L", "P", "1")),
    *(("JPEG", mode, {}) for mode in ("RGB", "L", "CMYK")),
    ("JPEG", "RGB", {"progressive": True, "subsampling": 1}),
    *(("JPEG2000", mode, {}) for mode in ("RGB", "RGBA", "L")),
    ("JPEG2000", "RGB", {"no_jp2": True}),
    *(("PNG", mode, {}) for mode in ("RGB", "RGBA", "L", "LA", "P", "1")),
    *(("PPM", mode, {}) for mode in ("RGB", "L", "1")),
    *(("TIFF", mode, {}) for mode in ("RGB", "RGBA", "L", "P")),
    ("TIFF", "RGB", {"compression": "tiff_lzw"}),
    ("WEBP", "RGB", {}),
    ("WEBP", "RGBA", {"lossless": True}),
]


def saved(kind, mode, options, shape=(13, 21)):
    file = io.BytesIO()
    picture = Image.fromarray(np.random.default_rng(0).integers(0, 256, (*shape, 4), np.uint8))
    (picture if "A" in mode else picture.convert("RGB")).convert(mode).save(file, kind, **options)
    return file.getvalue()


def decoded(file, pixel_format="RGB"):
    return opweave.ops.ImageDecoder(np.frombuffer(file, np.uint8), pixel_format=pixel_format)


@pytest.mark.parametrize(("kind", "mode", "options"), FILES, ids=str)
def test_the_pixels_are_pillows(kind, mode, options):
    file = saved(kind, mode, options)
    picture = Image.open(io.BytesIO(file)).convert("RGB")
    np.testing.assert_array_equal(decoded(file), picture, strict=True)
    np.testing.assert_array_equal(decoded(file, "BGR")[..., ::-1], picture)
    np.testing.assert_array_equal(decoded(file, "Grayscale")[..., 0], picture.convert("L"))


@pytest.mark.parametrize(
    ("file", "levels"),
    [
        (b"P1 # a comment\r\n3 1\n101", [0, 255, 0]),
        (b"P2\n3 1\n#\n10\n0 4 10\n", [0, 102, 255]),
        (b"P3 1 1 255 7 7 7", [7]),
        (b"P5 2 1 65535\n\x80\x00\xff\xff", [128, 255]),
    ],
)
def test_the_other_kinds_of_portable_map(file, levels):
    assert decoded(file).tolist() == [[[level] * 3 for level in levels]]


@pytest.mark.parametrize(("kind", "mode", "options"), FILES, ids=str)
def test_a_damaged_file_gives_an_image_or_none_but_never_a_crash(kind, mode, options, capfd):
    file, random = saved(kind, mode, options), np.random.default_rng(0)
    for length in (0, 2, 9, len(file) // 2):
        assert decoded(file[:length]).shape == (0, 0, 3)
    for _ in range(40):
        damaged = np.frombuffer(file, np.uint8).copy()
        damaged[random.integers(0, min(len(file), 200), 2)] = random.integers(0, 256, 2)
        try:
            assert opweave.ops.ImageDecoder(damaged).shape[2] == 3
        except opweave.Error as error:
            assert "over the limit" in str(error)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("kind", "options", "side"),
    [
        ("JPEG", {"progressive": True, "quality": 100}, 3000),
        ("JPEG2000", {"tile_size": (128, 128)}, 1000),
        ("JPEG2000", {}, 1000),
        ("PNG", {"compress_level": 1}, 4000),
        ("TIFF", {"compression": "tiff_lzw"}, 3000),
        ("TIFF", {"compression": "tiff_lzw", "strip_size": 1 << 30}, 3000),
        ("WEBP", {"method": 0, "quality": 100}, 2000),
    ],
    ids=str,
)
def test_a_timeout_ends_the_decoding_of_a_large_file(kind, options, side):
    file = saved(kind, "RGB", options, (side, side))
    session = opweave.Session(parse_model("(x) => (y) { y = ImageDecoder(x) }"))
    # Closing the map would fail if the run still held it, and a later read of it would crash.
    with mmap.mmap(-1, len(file)) as mapped:
        mapped.write(file)
        with raises("cancelled at the deadline", opweave.Cancelled):
            session.run(None, {"x": np.frombuffer(mapped, np.uint8)}, opweave.RunOptions(timeout=0.005))
    (image,) = session.run(None, {"x": np.frombuffer(file, np.uint8)})
    np.testing.assert_array_equal(image, Image.open(io.BytesIO(file)))


def test_a_small_file_cannot_claim_a_vast_image():
    bitmap = bytearray(saved("BMP", "RGB", {}))
    bitmap[18:26] = struct.pack("<ii", 20_000, 20_000)
    for file in (bytes(bitmap), b"P6 20000 20000 255 "):
        with pytest.raises(
            opweave.Error, match="20000 by 20000, which is over the limit of 134217728 pixels"
        ):
            decoded(file)
