"""The vision, audio and quantised models, rewritten, as cases of the benchmark."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from .audio_models import AUDIO_MODELS
from .model_cases import ModelCase
from .model_files import Feed
from .network import Network
from .quantized_models import QUANTIZED_MODELS
from .vision_models import VISION_MODELS

NETWORKS: dict[str, Network] = {
    network.name: network for network in (*VISION_MODELS, *AUDIO_MODELS, *QUANTIZED_MODELS)
}


def _model_and_feed(network: Network, dynamo: bool, batch: int) -> tuple[Path, Feed]:
    return network.path(dynamo), network.feed(batch)


def cases_of(network: Network, dynamo: bool) -> Iterator[ModelCase]:
    for batch in network.batches:
        yield ModelCase(
            network.name,
            f"batch {batch}{', dynamo' if dynamo else ''}",
            partial(_model_and_feed, network, dynamo, batch),
            tolerance=network.tolerance,
            suite="networks",
            rewrite=True,
            # OpenVINO has no QGemm, which the QOperator form ends in.
            unfit_peers=("openvino",) if network.name.endswith("qoperator") else (),
        )
