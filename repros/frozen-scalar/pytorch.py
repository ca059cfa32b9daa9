"""frozen-scalar in PyTorch: every replay attends to the length that capture saw.

Public report: https://github.com/Dao-AILab/flash-attention/issues/1164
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

cache = torch.randint(1, 100, (8, 64, 256)).float()  # request, token, column
device_cache = cache.cuda()
tokens = torch.arange(64).view(64, 1).cuda()
device_length = torch.tensor(0).cuda()


def attend(length: int) -> torch.Tensor:
    # BUG: a Python number becomes a kernel argument, and the graph keeps its value.
    # FIX: read the length from a tensor on the device.
    limit = device_length if options.fixed else length
    visible = tokens < limit
    return (device_cache * visible).sum(1)


graph = torch.cuda.CUDAGraph()
wrong_trials: list[int] = []
for trial in range(TRIALS):
    length = trial + 1
    device_length.fill_(length)
    if trial == direct:
        with torch.cuda.graph(graph):
            output = attend(length)
    if trial < direct:
        output = attend(length)
    else:
        graph.replay()

    got = output.cpu()
    expected = cache[:, :length].sum(1)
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
