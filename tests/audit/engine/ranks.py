"""Data-parallel training for the audit's tests. It is correct unless --bugs is given.

    torchrun --standalone --nproc-per-node 2 ranks.py [--bugs]

Every rank uses GPU 0, under gloo. The line where each bug shows ends in "BUG: WHO".
"""

import argparse

import torch
import torch.distributed as dist
from torch.nn.parallel import DistributedDataParallel

WIDTH, BATCH, STEPS = 256, 32, 6

parser = argparse.ArgumentParser()
parser.add_argument("--bugs", action="store_true", help="one in every rank, and one in rank 1")
options = parser.parse_args()
dist.init_process_group("gloo")
rank = dist.get_rank()
torch.manual_seed(rank)

layers = [torch.nn.Linear(WIDTH, WIDTH), torch.nn.ReLU(), torch.nn.Linear(WIDTH, 1)]
model = DistributedDataParallel(torch.nn.Sequential(*layers).cuda())
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
batch = torch.zeros(BATCH, WIDTH, device="cuda")
scale = torch.ones(WIDTH, device="cuda")
side = torch.cuda.Stream()


def normalise():
    main = torch.cuda.current_stream()
    side.wait_stream(main)
    with torch.cuda.stream(side):
        centre = batch.mean(0)
    if not options.bugs:
        main.wait_stream(side)
    centred = batch - centre  # BUG: every rank
    main.wait_stream(side)
    return centred * scale


normalise()
torch.cuda.synchronize()
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    inputs = normalise()
torch.cuda.synchronize()

for step in range(STEPS):
    batch.copy_(torch.randn(BATCH, WIDTH))
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        scale.fill_(1 + step / 8)  # BUG: rank 1
    if not (options.bugs and rank == 1):
        torch.cuda.current_stream().wait_stream(side)
    graph.replay()
    torch.cuda.current_stream().wait_stream(side)
    optimizer.zero_grad()
    loss = model(inputs).square().mean()
    loss.backward()
    optimizer.step()

print(f"rank {rank} ended with a loss of {loss.item():.4f}")
dist.destroy_process_group()
