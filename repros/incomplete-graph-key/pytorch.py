"""incomplete-graph-key in PyTorch: the key of a cached graph leaves out a shape.

Public report: https://github.com/ikawrakow/ik_llama.cpp/pull/2096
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

GROWTH = 8  # the view of the cache grows by this many tokens at a time
cache = torch.zeros(8, 64, 256).cuda()  # head, token, column
output = torch.zeros(8, 256).cuda()


def attend(view: torch.Tensor) -> None:
    torch.sum(view, 1, out=output)


def graph_key(view: torch.Tensor) -> tuple[object, ...]:
    if options.fixed:
        return view.data_ptr(), output.shape, view.shape  # FIX: the input's shape counts too.
    return view.data_ptr(), output.shape  # BUG: neither of these changes as the view grows.


graphs = {}
wrong_trials: list[int] = []
for trial in range(TRIALS):
    length = (trial // GROWTH + 1) * GROWTH
    batch = torch.randint(1, 100, (8, 64, 256)).float()
    cache.copy_(batch)
    view = cache[:, :length]
    if trial < direct:
        attend(view)
    else:
        key = graph_key(view)
        if key not in graphs:
            graphs[key] = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graphs[key]):
                attend(view)
        graphs[key].replay()

    got = output.cpu()
    expected = batch[:, :length].sum(1)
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
