"""legacy-stream-race in PyTorch: an upload on the default stream returns before it has landed.

Public report: https://github.com/ashalliants/ninfer-3090/pull/44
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
history = torch.ones(4096, 256).cuda()
compute = torch.cuda.Stream()  # it does not wait for the default stream


def layer() -> torch.Tensor:
    return hidden * 3


graph = torch.cuda.CUDAGraph()
wrong_trials: list[int] = []
for trial in range(TRIALS):
    batch = torch.randint(1, 100, (8, 256)).float()
    if trial == direct:
        with torch.cuda.graph(graph):
            output = layer()
    history.cumsum(0)  # other work, which keeps the default stream busy
    # BUG: a copy from pageable memory seems to block, but returns once its data is staged.
    if not options.fixed:
        hidden.copy_(batch, non_blocking=True)
    with torch.cuda.stream(compute):
        if options.fixed:
            hidden.copy_(batch, non_blocking=True)  # FIX: copy on the stream that reads the data.
        if trial < direct:
            output = layer()
        else:
            graph.replay()
    torch.cuda.synchronize()

    got = output.cpu()
    expected = batch * 3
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
