"""Trains ResNet-50 for 10 steps, on batches of 64 in BF16, with the whole step in one graph.

Prints the milliseconds of its first replay, and of its last.
"""

import argparse
import time

import torch
from planted import plant_race
from torch.nn import functional
from torchvision.models import resnet50

BATCH, CLASSES, STEPS = 64, 1000, 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--race", action="store_true", help="plant a race in the last layer")
    model = resnet50().cuda()
    optimizer = torch.optim.AdamW(model.parameters(), fused=True, capturable=True)
    images = torch.zeros(BATCH, 3, 224, 224, device="cuda")
    labels = torch.zeros(BATCH, dtype=torch.int64, device="cuda")

    def step() -> torch.Tensor:
        optimizer.zero_grad()
        with torch.autocast("cuda", torch.bfloat16, cache_enabled=False):
            loss = functional.cross_entropy(model(images), labels)
        loss.backward()
        optimizer.step()
        return loss.detach()

    warm_up = torch.cuda.Stream()
    warm_up.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(warm_up):
        for _ in range(3):
            step()
    if parser.parse_args().race:
        plant_race(model.fc)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        loss = step()
    torch.cuda.synchronize()

    milliseconds = []
    for _ in range(STEPS):
        images.copy_(torch.randn(images.shape))
        labels.copy_(torch.randint(CLASSES, labels.shape))
        start = time.perf_counter()
        graph.replay()
        loss.item()
        milliseconds.append((time.perf_counter() - start) * 1e3)
    print(milliseconds[0], milliseconds[-1])


if __name__ == "__main__":
    main()
