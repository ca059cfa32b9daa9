"""frozen-rng-offset in PyTorch: every replay draws the same random numbers.

Public report: https://github.com/kekzl/imp/pull/2013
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

# PyTorch's own generator advances under replay. This is a sampler that keeps its own offset.
DRAWS = 8 * 256
indices = torch.arange(DRAWS).view(8, 256).cuda()
host_offset = 0
device_offset = torch.tensor(0).cuda()


def random_from(counters: torch.Tensor) -> torch.Tensor:
    """Like Philox, in that the same counter gives the same number."""
    return counters * 2654435761 % 2**32


def draw() -> torch.Tensor:
    global host_offset
    if options.fixed:
        counters = indices + device_offset
        device_offset.add_(DRAWS)  # FIX: the offset is a tensor, and the graph advances it.
    else:
        counters = indices + host_offset
        host_offset += DRAWS  # BUG: this runs once, at capture, and the graph keeps the old value.
    return random_from(counters)


graph = torch.cuda.CUDAGraph()
wrong_trials: list[int] = []
for trial in range(TRIALS):
    if trial == direct:
        with torch.cuda.graph(graph):
            output = draw()
    if trial < direct:
        output = draw()
    else:
        graph.replay()

    got = output.cpu()
    expected = random_from(torch.arange(DRAWS).view(8, 256) + trial * DRAWS)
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
