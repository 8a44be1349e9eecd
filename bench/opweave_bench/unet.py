"""A U-Net (Ronneberger and others, 2015) as it is built today: padded, with batch normalisation."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import nn


def _two_convolutions(inputs: int, outputs: int) -> nn.Module:
    layers = []
    for channels in (inputs, outputs):
        layers += [nn.Conv2d(channels, outputs, 3, padding=1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU()]
    return nn.Sequential(*layers)


class UNet(nn.Module):  # type: ignore[misc]
    def __init__(self, widths: Sequence[int], classes: int) -> None:
        """`widths` has the channels of each level, from the finest to the coarsest."""
        super().__init__()
        rising = list(pairwise(reversed(widths)))
        self.down = nn.ModuleList(_two_convolutions(*pair) for pair in pairwise([3, *widths]))
        self.enlarge = nn.ModuleList(nn.ConvTranspose2d(wide, narrow, 2, stride=2) for wide, narrow in rising)
        self.up = nn.ModuleList(_two_convolutions(2 * narrow, narrow) for _, narrow in rising)
        self.head = nn.Conv2d(widths[0], classes, 1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        levels = [self.down[0](x)]
        for down in self.down[1:]:
            levels.append(down(nn.functional.max_pool2d(levels[-1], 2)))
        x = levels.pop()
        for enlarge, up in zip(self.enlarge, self.up, strict=True):
            x = up(torch.cat([levels.pop(), enlarge(x)], 1))
        return self.head(x)
