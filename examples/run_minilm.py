"""Runs a published sentence encoder, beside ONNX Runtime and then inside it, as its execution provider.

Without a way to download the model, it says so and ends.
"""

import sys

import opweave
from opweave.cli import main
from opweave_bench import real_models

if __name__ == "__main__":
    try:
        path = real_models.minilm_path()
    except opweave.Error as error:
        print(f"leaving out the real model: {error}\n")
        sys.exit(0)
    print(f"{real_models.MINILM}, which uses {', '.join(opweave.Session(path).get_operators())}\n")
    sys.exit(main(["bench", "--models", "--provider", "--quick"]))
