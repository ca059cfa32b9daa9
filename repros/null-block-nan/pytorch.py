"""null-block-nan in PyTorch: the dummy batch leaves NaN where masked entries read.

Public report: https://github.com/vllm-project/vllm/issues/57156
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

values = torch.zeros(8, 256).cuda()
cache = torch.zeros(9, 256).cuda()  # slot 0 is nobody's
slots = torch.arange(1, 9).cuda()
picks = torch.stack([slots, torch.full_like(slots, -1)], 1)  # its own slot, and a masked entry


def layer(tokens: torch.Tensor, places: torch.Tensor) -> torch.Tensor:
    cache[places] = tokens / tokens.amax(1, keepdim=True)
    weights = (picks >= 0).unsqueeze(2)
    entries = cache[picks.clamp(min=0)]  # a masked entry reads slot 0, with a weight of 0
    return (weights * entries).sum(1)


graph = torch.cuda.CUDAGraph()
wrong_trials: list[int] = []
for trial in range(TRIALS):
    batch = torch.randint(1, 128, (8, 256)).float()
    batch[:, 0] = 128  # so that the division is exact
    values.copy_(batch)
    if trial == direct:
        layer(torch.zeros_like(values), torch.zeros_like(slots))  # BUG: leaves 0 / 0 in slot 0.
        if options.fixed:
            cache[0] = 0  # FIX: clear what the warm-up has left.
        with torch.cuda.graph(graph):
            output = layer(values, slots)
    if trial < direct:
        output = layer(values, slots)
    else:
        graph.replay()

    got = output.cpu()
    expected = batch / 128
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
