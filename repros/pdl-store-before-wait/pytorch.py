"""pdl-store-before-wait in Triton: a dependent kernel stores before its wait.

Public report: https://github.com/pytorch/pytorch/pull/166741
Exits with 0 if no row is wrong, 1 for wrong rows, 2 on an error and 77 with no GPU.
"""

import argparse
import sys
import traceback

import torch
import triton
import triton.language as tl
from triton.language.extra.cuda import gdc_launch_dependents, gdc_wait


def exit_on_error(kind: object, error: BaseException, trace: object) -> None:
    traceback.print_exception(error)
    sys.exit(2)  # Python's own 1 would mean wrong rows


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--fixed", action="store_true", help="apply the fix")
parser.add_argument("--eager", action="store_true", help="run all 33 trials with no graph")
options = parser.parse_args()
if not torch.cuda.is_available():
    parser.exit(77, "skipped: no GPU\n")
sys.excepthook = exit_on_error
print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, CUDA {torch.version.cuda}")
torch.manual_seed(0)
TRIALS = 33
direct = TRIALS if options.eager else 3  # the trials with no graph, which come first
if torch.cuda.get_device_capability() < (9, 0):
    parser.exit(77, "skipped: programmatic dependent launch needs sm_90\n")

TERMS = 256
partials = torch.zeros(8, TERMS, 128).cuda()
sums = torch.zeros(8, 128).cuda()


@triton.jit
def add_up(sums: tl.tensor, partials: tl.tensor, count: tl.tensor) -> None:
    gdc_launch_dependents()  # early, which is legal
    row = tl.program_id(0)
    columns = tl.arange(0, 128)
    total = tl.zeros([128], tl.float32)
    for term in range(count):
        total += tl.load(partials + (row * count + term) * 128 + columns)
    tl.store(sums + row * 128 + columns, total)


@triton.jit
def finish(sums: tl.tensor, partials: tl.tensor, count: tl.tensor, FIXED: tl.constexpr) -> None:
    row = tl.program_id(0)
    columns = tl.arange(0, 128)
    if FIXED:
        gdc_wait()  # FIX: wait, then store.
    # BUG: clears the partial sums for the next step, while the producer may still be reading them.
    for term in range(count):
        tl.store(partials + (row * count + term) * 128 + columns, 0.0)
    if not FIXED:
        gdc_wait()
    total = tl.load(sums + row * 128 + columns)
    tl.store(sums + row * 128 + columns, total * 3)


def reduce() -> None:
    add_up[(8,)](sums, partials, TERMS)
    finish[(8,)](sums, partials, TERMS, options.fixed, launch_pdl=True)


graph = torch.cuda.CUDAGraph()
wrong_trials: list[int] = []
for trial in range(TRIALS):
    batch = torch.randint(1, 100, partials.shape).float()
    partials.copy_(batch)
    if trial == direct:
        with torch.cuda.graph(graph):
            reduce()
    if trial < direct:
        reduce()
    else:
        graph.replay()

    got = sums.cpu()
    expected = batch.sum(1) * 3
    if not torch.equal(got, expected):
        if not wrong_trials:
            row, column = (got != expected).nonzero()[0].tolist()
            print(f"trial {trial + 1}: row {row}, column {column}", end=" ")
            print(f"is {got[row, column]}, not {expected[row, column]}")
        wrong_trials.append(trial)

wrong_calls = len([trial for trial in wrong_trials if trial < direct])
wrong_replays = len(wrong_trials) - wrong_calls
print(f"wrong in {wrong_calls}/{direct} direct calls and {wrong_replays}/{TRIALS - direct} replays")
sys.exit(1 if wrong_trials else 0)
