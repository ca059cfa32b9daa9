"""in-place-gather in PyTorch: Inductor compiles a gather that reads rows it overwrites.

Public report: https://github.com/pytorch/pytorch/issues/197829
Exits with 0 if no row is wrong, 1 for wrong rows, 2 on an error and 77 with no GPU.
"""

import argparse
import sys
import tempfile
import traceback

import torch


def exit_on_error(kind: object, error: BaseException, trace: object) -> None:
    traceback.print_exception(error)
    sys.exit(2)  # Python's own 1 would mean wrong rows


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--fixed", action="store_true", help="apply the fix")
parser.add_argument("--eager", action="store_true", help="run all 33 trials with no graph")
parser.add_argument("--hidden", action="store_true", help="rows of hidden state, not of logits")
parser.add_argument("--aot", action="store_true", help="AOTInductor, not torch.compile")
options = parser.parse_args()
if not torch.cuda.is_available():
    parser.exit(77, "skipped: no GPU\n")
sys.excepthook = exit_on_error
print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, CUDA {torch.version.cuda}")
torch.manual_seed(0)
TRIALS = 33
direct = TRIALS if options.eager else 3  # the trials with no graph, which come first


@torch.library.custom_op("wrongrows::pack", mutates_args=["packed"])
def pack(packed: torch.Tensor, tokens: torch.Tensor) -> None:
    packed[:12].copy_(tokens)


class Unpack(torch.nn.Module):
    def forward(self, storage: torch.Tensor, tokens: torch.Tensor, row_map: torch.Tensor) -> None:
        # BUG: right in eager PyTorch, but Inductor fuses the gather into the copy.
        # FIX: until the compiler keeps the gathered rows, pack into another tensor.
        packed = torch.empty_like(tokens) if options.fixed else storage
        pack(packed, tokens)
        storage.copy_(packed[:12][row_map])


LENGTHS = [(3, 3, 3, 3), (1, 7, 2, 2), (0, 4, 7, 1)]
columns = 5120 if options.hidden else 129280
dtype = torch.bfloat16 if options.hidden else torch.float32
storage = torch.zeros(32, columns, dtype=dtype).cuda()
tokens = torch.zeros(12, columns, dtype=dtype).cuda()
row_map = torch.zeros(32, dtype=torch.long).cuda()
if options.aot:
    with tempfile.NamedTemporaryFile(suffix=".pt2") as package:
        program = torch.export.export(Unpack(), (storage, tokens, row_map))
        torch._inductor.aoti_compile_and_package(program, package_path=package.name)
        unpack = torch._inductor.aoti_load_package(package.name, run_single_threaded=True)
else:
    unpack = torch.compile(Unpack(), fullgraph=True)

graph = torch.cuda.CUDAGraph()
wrong_trials: list[int] = []
wrong_paddings = 0
for trial in range(TRIALS):
    # Four requests, packed into 12 rows, are spread out to 8 rows each.
    lengths = torch.tensor(LENGTHS[trial % 3]).view(4, 1)
    starts = lengths.cumsum(0) - lengths
    sources = (starts + torch.arange(8)).clamp(max=11).flatten()
    padding = (torch.arange(8) >= lengths).flatten()
    batch = torch.randn(12, columns).to(dtype)
    row_map.copy_(sources)
    tokens.copy_(batch)
    if trial == direct:
        with torch.cuda.graph(graph):
            unpack(storage, tokens, row_map)
    if trial < direct:
        unpack(storage, tokens, row_map)
    else:
        graph.replay()

    got = storage.cpu()
    expected = batch[sources]
    if not torch.equal(got[padding], expected[padding]):
        wrong_paddings += 1
    got[padding] = expected[padding]  # leaves only the valid rows to differ
    if not torch.equal(got, expected):
        if not wrong_trials:
            row, column = (got != expected).nonzero()[0].tolist()
            print(f"trial {trial + 1}: row {row}, column {column}", end=" ")
            print(f"is {got[row, column]}, not {expected[row, column]}")
        wrong_trials.append(trial)

wrong_calls = len([trial for trial in wrong_trials if trial < direct])
wrong_replays = len(wrong_trials) - wrong_calls
print(f"wrong in {wrong_calls}/{direct} direct calls and {wrong_replays}/{TRIALS - direct} replays")
print(f"padding rows, counted apart, were wrong in {wrong_paddings}/{TRIALS} trials")
sys.exit(1 if wrong_trials or wrong_paddings else 0)
