"""Tries to lose the race that the audit reports in PyTorch's random generator.

capture_begin() queues a fill of the generator's offset with 0 on the capturing stream, and nothing
orders a replay on another stream after it. Here that stream is kept busy, so that the fill lands
during a replay, which then draws from offset 0 again. With --wait, the capture is waited for.
"""

import sys

import torch

CYCLES = 20_000_000  # about 10 ms

# These are the numbers at offset 0. The other two lines load kernels, which would wait for the GPU.
seen = [tuple(torch.rand(4, device="cuda").tolist())]
torch.ones(1, dtype=torch.int64, device="cuda")
torch.cuda._sleep(1)
torch.cuda.synchronize()

side, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
with torch.cuda.stream(side):
    torch.cuda._sleep(20 * CYCLES)
    graph.capture_begin()
    torch.cuda._sleep(CYCLES)
    draws = torch.rand(4, device="cuda")
    graph.capture_end()
if "--wait" in sys.argv:
    side.synchronize()

print("the capturing stream is", "idle" if side.query() else "busy", "at the first replay")
for _ in range(30):
    graph.replay()
    seen.append(tuple(draws.tolist()))
print(f"{len(seen) - len(set(seen))} of 30 replays repeated earlier random numbers")
