"""frozen-grid in PyTorch: replays cover only the batch that capture saw.

Public report: https://github.com/sgl-project/sglang/pull/28371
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

MAX_BATCH = 32
BATCH_SIZES = [16, 24, 8]
hidden = torch.zeros(MAX_BATCH, 1024).cuda()
output = torch.zeros(MAX_BATCH, 1024).cuda()


def scale(live: int) -> None:
    # BUG: the slice sizes the launch, and the graph keeps that size.
    # FIX: always launch for the largest batch.
    rows = MAX_BATCH if options.fixed else live
    torch.mul(hidden[:rows], 2, out=output[:rows])


graph = torch.cuda.CUDAGraph()
wrong_trials: list[int] = []
for trial in range(TRIALS):
    live = BATCH_SIZES[trial % 3]
    batch = torch.randint(1, 100, (live, 1024)).float()
    hidden[:live].copy_(batch)
    if trial == direct:
        with torch.cuda.graph(graph):
            scale(live)
    if trial < direct:
        scale(live)
    else:
        graph.replay()

    got = output[:live].cpu()
    expected = batch * 2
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
