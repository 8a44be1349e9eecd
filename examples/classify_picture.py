"""Says what a picture shows, with ResNet-50.

    pip install 'opweave[export]'
    python examples/classify_picture.py cat.jpg

The first run downloads the weights (100 MB) and exports them to ONNX. Later runs need no PyTorch.
"""

import argparse
import json
import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

import opweave
from opweave_bench.model_files import downloaded
from opweave_bench.vision_models import RESNET, RESNET50

SIDE = 224
# As in training: the middle of the picture, and ImageNet's mean and deviation of each colour.
CROP = 0.875
MEAN = np.array([0.485, 0.456, 0.406], np.float32)
DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)


def read_pixels(path: Path) -> np.ndarray:
    """A batch of one picture, as [1, 3, SIDE, SIDE]."""
    try:
        with Image.open(path) as file:
            picture = ImageOps.exif_transpose(file).convert("RGB")
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise opweave.Error(f"cannot read the picture {path}: {error}") from None
    x, y, half = picture.width / 2, picture.height / 2, CROP * min(picture.size) / 2
    middle = picture.resize((SIDE, SIDE), Image.Resampling.BICUBIC, (x - half, y - half, x + half, y + half))
    pixels = (np.asarray(middle, np.float32) / 255 - MEAN) / DEVIATION
    return pixels.transpose(2, 0, 1)[None]


def classify(path: Path, count: int = 5) -> list[tuple[str, float]]:
    """The likeliest labels, with their probabilities."""
    pixels = read_pixels(path)
    labels = json.loads(downloaded(RESNET, "config.json").read_bytes())["id2label"]
    (logits,) = opweave.Session(RESNET50.path(), rewrite=True).run(None, {"pixel_values": pixels})
    probabilities = opweave.ops.Softmax(logits[0])
    return [(labels[str(index)], float(probabilities[index])) for index in np.argsort(-probabilities)[:count]]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Says what a picture shows, with ResNet-50.")
    parser.add_argument("picture", type=Path, help="a JPEG or PNG file, or any other that Pillow reads")
    try:
        for label, probability in classify(parser.parse_args().picture):
            print(f"{probability:6.1%}  {label}")
    except opweave.Error as error:
        sys.exit(f"error: {error}")
