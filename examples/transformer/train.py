"""Trains a small transformer with the gallery's operators, beside plain PyTorch; then exports and serves it.

python examples/transformer/train.py OUTPUT_FOLDER [--steps 200] [--processes 2] [--compile]
"""

import argparse
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
import torch.distributed as dist
from model import CONTEXT, AdamW, Decoder
from plain import Plain
from torch.nn.parallel import DistributedDataParallel

import opweave.torch

ROOT = Path(__file__).resolve().parents[2]
GALLERY = ROOT / "examples/gallery"
BATCH, LEARNING_RATE = 16, 3e-3


def batches(steps: int, rank: int, processes: int) -> Iterator[torch.Tensor]:
    """Passages of the manual. The processes share each batch."""
    text = torch.tensor(list(b"".join(page.read_bytes() for page in sorted(ROOT.glob("docs/*.md")))))
    starts = torch.randint(len(text) - CONTEXT, (steps, BATCH), generator=torch.Generator().manual_seed(0))
    for row in starts[:, rank::processes]:
        yield text[row[:, None] + torch.arange(CONTEXT + 1)]


def train(ops: Any, rank: int, arguments: argparse.Namespace) -> tuple[Decoder, list[float], float]:
    """Returns the model, the loss of each step, and the median time of one."""
    torch.manual_seed(0)
    model = Decoder(ops)
    if ops is Plain:
        optimiser = torch.optim.AdamW(model.parameters(), LEARNING_RATE, fused=True)
    else:
        optimiser = AdamW(model.parameters(), ops.AdamW, LEARNING_RATE)
    forward = DistributedDataParallel(model) if arguments.processes > 1 else model

    def loss_of(tokens: torch.Tensor) -> torch.Tensor:
        return ops.CrossEntropy(forward(tokens[:, :-1]), tokens[:, 1:]).mean()

    loss_of = torch.compile(loss_of, fullgraph=arguments.processes == 1, disable=not arguments.compile)
    losses, times = [], []
    for tokens in batches(arguments.steps, rank, arguments.processes):
        start = time.perf_counter()
        optimiser.zero_grad()
        loss = loss_of(tokens)
        loss.backward()
        optimiser.step()
        times.append(time.perf_counter() - start)
        losses.append(loss.item())
    return model, losses, statistics.median(times)


def compare(rank: int, arguments: argparse.Namespace) -> None:
    if arguments.processes > 1:
        torch.set_num_threads(max(torch.get_num_threads() // arguments.processes, 1))
        store = dist.FileStore(str(arguments.folder / "rendezvous"), arguments.processes)
        dist.init_process_group("gloo", store=store, rank=rank, world_size=arguments.processes)
    model, ours, our_time = train(opweave.torch.define(GALLERY), rank, arguments)
    _, theirs, their_time = train(Plain, rank, arguments)
    if rank == 0:
        print("step   opweave   PyTorch")
        for step in sorted({*range(0, arguments.steps, max(arguments.steps // 8, 1)), arguments.steps - 1}):
            print(f"{step + 1:4}  {ours[step]:8.4f}  {theirs[step]:8.4f}")
        print(
            f"a step takes {our_time * 1e3:.1f} ms with opweave, and {their_time * 1e3:.1f} ms without",
            flush=True,
        )
        torch.save(model, arguments.folder / "decoder.pt")
    if arguments.processes > 1:
        dist.destroy_process_group()


def serve(folder: Path) -> None:
    model = torch.load(folder / "decoder.pt", weights_only=False).eval()
    torch.onnx.export(
        model,
        (torch.zeros(2, 8, dtype=torch.int64),),
        folder / "decoder.onnx",
        dynamic_shapes=({0: "batch", 1: torch.export.Dim("length", max=CONTEXT)},),
        custom_translation_table=opweave.torch.onnx_translations(),
        verbose=False,
    )
    specs = [GALLERY / f"{name}.yaml" for name in ("add_rms_norm", "rope", "masked_softmax", "packed_swiglu")]
    library = folder / "libdecoder.so"
    subprocess.run(
        [sys.executable, "-m", "opweave", "build", "--no-gradients", *specs, "-o", library], check=True
    )

    options = onnxruntime.SessionOptions()
    options.register_custom_ops_library(str(library.resolve()))
    session = onnxruntime.InferenceSession(folder / "decoder.onnx", options)
    text = list(b"An operator ")
    while len(text) < 60:
        (logits,) = session.run(None, {"tokens": np.array([text])})
        text.append(int(logits[0, -1].argmax()))
    with torch.no_grad():
        error = (model(torch.tensor([text[:-1]])) - torch.from_numpy(logits)).abs().max()
    print(f"ONNX Runtime writes {bytes(text)!r}, and its logits are within {error:.1e} of PyTorch's")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="for the saved model, its ONNX file and its library")
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--processes", type=int, default=1, help="more than one use DistributedDataParallel")
    parser.add_argument("--compile", action="store_true", help="put both models under torch.compile")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    if arguments.processes > 1:
        torch.multiprocessing.spawn(compare, (arguments,), arguments.processes)
    else:
        compare(0, arguments)
    serve(arguments.folder)
