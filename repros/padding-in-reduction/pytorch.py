"""padding-in-reduction in PyTorch: a scale is taken over the graph's padding too.

Public report: https://github.com/vllm-project/vllm/pull/38436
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

BUCKET, LIVE = 32, 24
hidden = torch.full((BUCKET, 256), 1000.0).cuda()  # what an earlier, full batch left
rows = torch.arange(BUCKET).view(BUCKET, 1).cuda()
live = torch.tensor(LIVE).cuda()


def quantise(x: torch.Tensor) -> torch.Tensor:
    # BUG: under the graph, x has padding rows. FIX: mask them by a count on the device.
    counted = x * (rows[: len(x)] < live) if options.fixed else x
    return (x * (127 / counted.abs().amax())).round()


graph = torch.cuda.CUDAGraph()
wrong_trials: list[int] = []
for trial in range(TRIALS):
    batch = torch.randint(-127, 128, (LIVE, 256)).float()
    batch[0, 0] = 127  # so that the right scale is exactly 1
    hidden[:LIVE].copy_(batch)
    if trial == direct:
        with torch.cuda.graph(graph):
            output = quantise(hidden)
    if trial < direct:
        output = quantise(hidden[:LIVE])
    else:
        graph.replay()

    got = output[:LIVE].cpu()
    expected = batch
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
