"""pdl-load-before-wait in Triton: a dependent kernel loads before its wait.

Public report: https://github.com/lightseekorg/tokenspeed/pull/327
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
terms = torch.zeros(8, TERMS, 128).cuda()
cache = torch.zeros(8, 128).cuda()
output = torch.zeros(8, 128).cuda()


@triton.jit
def store_keys(cache: tl.tensor, terms: tl.tensor, count: tl.tensor) -> None:
    gdc_launch_dependents()  # early, which is legal
    row = tl.program_id(0)
    columns = tl.arange(0, 128)
    key = tl.zeros([128], tl.float32)
    for term in range(count):
        key += tl.load(terms + (row * count + term) * 128 + columns)
    tl.store(cache + row * 128 + columns, key)


@triton.jit
def load_keys(output: tl.tensor, cache: tl.tensor, FIXED: tl.constexpr) -> None:
    offsets = tl.program_id(0) * 128 + tl.arange(0, 128)
    if FIXED:
        gdc_wait()  # FIX: wait, then load.
        key = tl.load(cache + offsets)
    else:
        key = tl.load(cache + offsets)  # BUG: loads the producer's result ahead of the wait.
        gdc_wait()
    tl.store(output + offsets, key)


def store_and_load() -> None:
    store_keys[(8,)](cache, terms, TERMS)
    load_keys[(8,)](output, cache, options.fixed, launch_pdl=True)


graph = torch.cuda.CUDAGraph()
wrong_trials: list[int] = []
for trial in range(TRIALS):
    batch = torch.randint(1, 100, terms.shape).float()
    terms.copy_(batch)
    if trial == direct:
        with torch.cuda.graph(graph):
            store_and_load()
    if trial < direct:
        store_and_load()
    else:
        graph.replay()

    got = output.cpu()
    expected = batch.sum(1)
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
