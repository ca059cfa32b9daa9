"""Two races, for what their findings say of their sources. Run it with pytest."""

import torch
import triton
import triton.language as tl

SIZE = 4096


@triton.jit
def double(to, source, block: tl.constexpr):  # LINE: definition
    offsets = tl.program_id(0) * block + tl.arange(0, block)
    tl.store(to + offsets, 2 * tl.load(source + offsets))


def test_gradient() -> None:
    weights = torch.ones(SIZE, device="cuda", requires_grad=True)
    side = torch.cuda.Stream()
    loss = weights.sin().sum()
    side.wait_stream(torch.cuda.current_stream())
    loss.backward()  # LINE: backward
    assert weights.grad is not None
    with torch.cuda.stream(side):
        weights.grad.neg()
    torch.cuda.synchronize()


def test_ranges() -> None:
    source, result = torch.ones(2, SIZE, device="cuda")
    graph, side = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    double[(4,)](result, source, SIZE // 4)
    with torch.cuda.graph(graph), torch.cuda.nvtx.range("layer 3"), torch.cuda.nvtx.range("mlp"):
        double[(4,)](result, source, SIZE // 4)
    torch.cuda.synchronize()
    with torch.cuda.nvtx.range("step 7"):
        graph.replay()
    with torch.cuda.stream(side), torch.cuda.nvtx.range("refill"):
        source.fill_(3)
    torch.cuda.synchronize()
