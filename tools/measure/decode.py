"""One decode step of a model the size of GPT-2, as a CUDA graph: the subject of the audit's speeds.

Usage: decode.py REPLAYS [STEPS]

Prints the mean milliseconds of its first 3 replays, of the next REPLAYS, and of as many again.
With STEPS, it then serves 1,000 steps, each with an upload, a download and a wait, and that many
more. Of those it prints the mean milliseconds, and the MiB by which its memory and an audit's
recording grew.
"""

import os
import resource
import sys
import time
from pathlib import Path

import torch
from torch.nn import functional

LAYERS, HEADS, WIDTH, VOCABULARY, BATCH, CONTEXT = 12, 12, 768, 50304, 8, 256


def weight(*shape: int) -> torch.Tensor:
    return torch.empty(shape, device="cuda", dtype=torch.bfloat16).normal_(std=0.02)


class Layer:
    def __init__(self) -> None:
        self.attention, self.output = weight(3 * WIDTH, WIDTH), weight(WIDTH, WIDTH)
        self.up, self.down = weight(4 * WIDTH, WIDTH), weight(WIDTH, 4 * WIDTH)
        self.keys = weight(BATCH, HEADS, CONTEXT, WIDTH // HEADS)
        self.values = weight(BATCH, HEADS, CONTEXT, WIDTH // HEADS)

    def __call__(self, hidden: torch.Tensor) -> torch.Tensor:
        projected = functional.layer_norm(hidden, [WIDTH]) @ self.attention.T
        query = projected[:, :WIDTH].reshape(BATCH, HEADS, 1, -1)
        attended = functional.scaled_dot_product_attention(query, self.keys, self.values)
        hidden = hidden + attended.reshape(BATCH, WIDTH) @ self.output.T
        expanded = functional.gelu(functional.layer_norm(hidden, [WIDTH]) @ self.up.T)
        return hidden + expanded @ self.down.T


def milliseconds(graph: torch.cuda.CUDAGraph, replays: int) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(replays):
        graph.replay()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) * 1e3 / max(replays, 1)


def mebibytes() -> tuple[float, float]:
    """This process's peak memory, and the size of the recording that an audit is writing."""
    folder = os.environ.get("WRONGROWS_AUDIT")
    recorded = sum(part.stat().st_size for part in Path(folder).glob("*.part")) if folder else 0
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10, recorded / 2**20


def serve(graph: torch.cuda.CUDAGraph, tokens: torch.Tensor, steps: int) -> float:
    staged = torch.zeros(BATCH, dtype=torch.int64).pin_memory()
    start = time.perf_counter()
    for _ in range(steps):
        tokens.copy_(staged, non_blocking=True)
        graph.replay()
        staged.copy_(tokens.clamp(max=VOCABULARY - 1).cpu())
    return (time.perf_counter() - start) * 1e3 / steps


def main() -> None:
    layers, embedding = [Layer() for _ in range(LAYERS)], weight(VOCABULARY, WIDTH)
    tokens = torch.arange(BATCH, device="cuda")

    def step() -> None:
        hidden = functional.embedding(tokens, embedding)
        for layer in layers:
            hidden = layer(hidden)
        cumulative = (hidden @ embedding.T).float().softmax(-1).cumsum(-1)
        tokens.copy_((cumulative < 0.5).sum(-1))

    step()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    replays = int(sys.argv[1])
    figures = [milliseconds(graph, count) for count in (3, replays, replays)]
    if sys.argv[2:]:
        serve(graph, tokens, 1000)
        before = mebibytes()
        figures.append(serve(graph, tokens, int(sys.argv[2])))
        figures += [now - then for now, then in zip(mebibytes(), before, strict=True)]
    print(*figures)


if __name__ == "__main__":
    main()
