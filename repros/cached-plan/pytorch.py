"""cached-plan in PyTorch: the warm-up caches a plan, so the graph does no planning.

Public report: https://github.com/vllm-project/vllm/pull/42444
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

lengths = torch.ones(8, dtype=torch.long).cuda()
packed = torch.zeros(64, 256).cuda()
plans: dict[str, torch.Tensor] = {}  # made by a step's first layer, for all of its layers


def last_tokens() -> torch.Tensor:
    if "last" not in plans:
        plans["last"] = lengths.cumsum(0) - 1
    return packed[plans["last"]]


graph = torch.cuda.CUDAGraph()
wrong_trials: list[int] = []
for trial in range(TRIALS):
    counts = torch.randint(1, 9, (8,))
    batch = torch.randint(1, 100, (64, 256)).float()
    lengths.copy_(counts)
    packed.copy_(batch)
    if trial == direct:
        plans.clear()
        last_tokens()  # BUG: this warm-up leaves its plan for the capture to find.
        if options.fixed:
            plans.clear()  # FIX: make the capture plan again.
        with torch.cuda.graph(graph):
            output = last_tokens()
    if trial < direct:
        plans.clear()
        output = last_tokens()
    else:
        graph.replay()

    got = output.cpu()
    expected = batch[counts.cumsum(0) - 1]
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
