"""A small decoder of bytes, and its optimiser. `ops` has the gallery's operators."""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor, nn

BYTES, WIDTH, HEADS, LAYERS, CONTEXT = 256, 128, 4, 2, 128
HEAD_WIDTH = WIDTH // HEADS


class Layer(nn.Module):
    def __init__(self, ops: Any) -> None:
        super().__init__()
        self.ops = ops
        self.attention_norm, self.feed_norm = (nn.Parameter(torch.ones(WIDTH)) for _ in range(2))
        self.project, self.merge = (
            nn.Linear(WIDTH, 3 * WIDTH, bias=False),
            nn.Linear(WIDTH, WIDTH, bias=False),
        )
        self.widen, self.narrow = (
            nn.Linear(WIDTH, 6 * WIDTH, bias=False),
            nn.Linear(3 * WIDTH, WIDTH, bias=False),
        )

    def forward(
        self, x: Tensor, residual: Tensor, cos: Tensor, sin: Tensor, mask: Tensor
    ) -> tuple[Tensor, Tensor]:
        x, residual = self.ops.AddRmsNorm(x, residual, self.attention_norm)
        q, k, v = self.project(x).unflatten(-1, (3, HEADS, HEAD_WIDTH)).permute(2, 0, 3, 1, 4).unbind()
        scores = self.ops.Rope(q, cos, sin) @ self.ops.Rope(k, cos, sin).transpose(-1, -2)
        x = self.ops.MaskedSoftmax(scores, mask, scale=HEAD_WIDTH**-0.5) @ v
        x, residual = self.ops.AddRmsNorm(self.merge(x.transpose(1, 2).flatten(2)), residual, self.feed_norm)
        return self.narrow(self.ops.PackedSwiglu(self.widen(x))), residual


class Decoder(nn.Module):
    def __init__(self, ops: Any) -> None:
        super().__init__()
        self.ops = ops
        self.embedding, self.head = nn.Embedding(BYTES, WIDTH), nn.Linear(WIDTH, BYTES, bias=False)
        self.layers = nn.ModuleList(Layer(ops) for _ in range(LAYERS))
        self.norm = nn.Parameter(torch.ones(WIDTH))
        angles = torch.outer(torch.arange(CONTEXT), 1e4 ** -torch.linspace(0, 1, HEAD_WIDTH // 2))
        self.cos, self.sin = nn.Buffer(angles.cos()), nn.Buffer(angles.sin())
        self.mask = nn.Buffer(torch.full((CONTEXT, CONTEXT), -torch.inf).triu(1))

    def forward(self, tokens: Tensor) -> Tensor:
        length = tokens.shape[1]
        x = self.embedding(tokens)
        residual = torch.zeros_like(x)
        for layer in self.layers:
            x, residual = layer(
                x, residual, self.cos[:length], self.sin[:length], self.mask[:length, :length]
            )
        return self.head(self.ops.AddRmsNorm(x, residual, self.norm)[0])


class AdamW(torch.optim.Optimizer):
    """Each step is one pass over a parameter and its moments, which it overwrites."""

    def __init__(self, parameters: Iterable[Tensor], update: Callable[..., Any], lr: float) -> None:
        super().__init__(parameters, {"lr": lr, "step": 0})
        self._update = update

    @torch.no_grad()
    def step(self) -> None:
        for group in self.param_groups:
            group["step"] += 1
            for p in group["params"]:
                if not self.state[p]:
                    self.state[p] = {"m": torch.zeros_like(p), "v": torch.zeros_like(p)}
                m, v = self.state[p].values()
                self._update(p, p.grad, m, v, step=group["step"], lr=group["lr"], out=(p, m, v))
