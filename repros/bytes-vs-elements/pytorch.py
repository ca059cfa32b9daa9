"""bytes-vs-elements in PyTorch: an element count is used as a size in bytes.

No public report is known.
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

KEYS, COLUMNS = 8, 128
keys = torch.zeros(KEYS, COLUMNS, dtype=torch.bfloat16).cuda()
cache = torch.zeros(keys.nbytes, dtype=torch.uint8).cuda()  # raw bytes, for keys of any type


def slot(index: int) -> torch.Tensor:
    # BUG: numel() counts elements, which is right for FP8 alone. FIX: count bytes.
    stride = keys[0].nbytes if options.fixed else keys[0].numel()
    start = index * stride
    return cache[start : start + keys[0].nbytes].view(keys.dtype)


def append_and_load() -> torch.Tensor:
    for index in range(KEYS):
        slot(index).copy_(keys[index])
    return torch.stack([slot(index) for index in range(KEYS)])


graph = torch.cuda.CUDAGraph()
wrong_trials: list[int] = []
for trial in range(TRIALS):
    batch = torch.randint(1, 100, (KEYS, COLUMNS)).bfloat16()
    keys.copy_(batch)
    if trial == direct:
        with torch.cuda.graph(graph):
            output = append_and_load()
    if trial < direct:
        output = append_and_load()
    else:
        graph.replay()

    got = output.cpu()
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
