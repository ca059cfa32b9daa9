"""padded-scatter in PyTorch: the graph's padding tokens write into the cache.

Public report: https://github.com/vllm-project/vllm/issues/43810
Exits with 0 if no row is wrong, 1 for wrong rows, 2 on an error and 77 with no GPU.
"""

import argparse
import sys
import traceback

import torch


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

BUCKET, LIVE, SLOTS = 32, 24, 256
cache = torch.zeros(SLOTS + 1, 128).cuda()
keys = torch.ones(BUCKET, 128).cuda()
slots = torch.arange(BUCKET).cuda()  # what an earlier, full batch left
expected = torch.zeros(SLOTS, 128)


def store(tokens: int) -> None:
    cache[slots[:tokens]] = keys[:tokens]


graph = torch.cuda.CUDAGraph()
wrong_trials: list[int] = []
for trial in range(TRIALS):
    places = torch.randperm(SLOTS)[:LIVE]
    batch = torch.randint(2, 100, (LIVE, 128)).float()
    cache[:SLOTS].copy_(expected)  # so that each trial answers only for its own writes
    keys[:LIVE].copy_(batch)
    slots[:LIVE].copy_(places)  # BUG: the padding keeps its old slots.
    if options.fixed:
        slots[LIVE:] = SLOTS  # FIX: send the padding to a slot that no request owns.
    if trial == direct:
        with torch.cuda.graph(graph):
            store(BUCKET)
    if trial < direct:
        store(LIVE)
    else:
        graph.replay()
    expected[places] = batch

    got = cache[:SLOTS].cpu()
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
