"""frozen-branch in PyTorch: replays take the branch that Python took at capture.

Public report: https://github.com/vllm-project/vllm/pull/40961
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

logits = torch.zeros(8, 256).cuda()
penalties = torch.zeros(8, 256).cuda()
output = torch.zeros(8, 256).cuda()


def adjust(penalise: bool) -> None:
    if penalise:
        torch.sub(logits, penalties, out=output)
    else:
        output.copy_(logits)


graphs = {}
wrong_trials: list[int] = []
for trial in range(TRIALS):
    batch = torch.randint(1, 100, (8, 256)).float()
    penalty = torch.randint(1, 100, (8, 256)).float()
    logits.copy_(batch)
    penalties.copy_(penalty)
    penalise = trial % 2 == 1
    # BUG: one graph serves both branches. FIX: a graph for each.
    key = penalise if options.fixed else None
    if trial < direct:
        adjust(penalise)
    else:
        if key not in graphs:
            graphs[key] = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graphs[key]):
                adjust(penalise)
        graphs[key].replay()

    got = output.cpu()
    expected = batch - penalty if penalise else batch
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
