"""ping-pong-swap in PyTorch: Python swaps two tensors, and replays do not.

Public report: https://github.com/newton-physics/newton/issues/4098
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

expected = torch.randint(1, 100, (8, 256)).float()
current = expected.cuda()
spare = torch.zeros(8, 256).cuda()


def sweep(state: torch.Tensor, scratch: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    torch.add(state.roll(1, 1), 1, out=scratch)
    if options.fixed:
        state.copy_(scratch)  # FIX: end in the tensor that the step began in.
        return state, scratch
    return scratch, state  # BUG: the swap happens in Python, which a replay does not run.


graph = torch.cuda.CUDAGraph()
wrong_trials: list[int] = []
for trial in range(TRIALS):
    if trial == direct:
        with torch.cuda.graph(graph):
            current, spare = sweep(current, spare)
    if trial < direct:
        current, spare = sweep(current, spare)
    else:
        graph.replay()
    expected = expected.roll(1, 1) + 1

    got = current.cpu()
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
