"""shared-pool-order in PyTorch: one graph's temporary is another graph's output.

Public report: https://github.com/vllm-project/vllm/pull/53520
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

hidden = torch.zeros(8, 256).cuda()


def draft() -> torch.Tensor:
    return hidden * 2 + 1  # the product is a temporary


def verify() -> torch.Tensor:
    return hidden * 3


draft_graph = torch.cuda.CUDAGraph()
verify_graph = torch.cuda.CUDAGraph()
wrong_trials: list[int] = []
for trial in range(TRIALS):
    batch = torch.randint(1, 100, (8, 256)).float()
    hidden.copy_(batch)
    if trial == direct:
        with torch.cuda.graph(draft_graph):
            drafted = draft()
        # BUG: graphs that share a pool must replay in the order of capture. FIX: a pool for each.
        pool = None if options.fixed else draft_graph.pool()
        with torch.cuda.graph(verify_graph, pool=pool):
            verified = verify()
    if trial < direct:
        verified = verify()
        drafted = draft()
    else:
        verify_graph.replay()
        draft_graph.replay()

    got = torch.cat([drafted, verified]).cpu()
    expected = torch.cat([batch * 2 + 1, batch * 3])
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
