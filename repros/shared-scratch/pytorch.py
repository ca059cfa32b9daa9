"""shared-scratch in PyTorch: two streams use one split-K scratch buffer at once.

Public report: https://github.com/vllm-project/vllm/pull/56098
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

SPLITS = 4
inputs = torch.zeros(2, 8, SPLITS, 16, 256).cuda()  # expert, row, split, term, column
main_scratch = torch.zeros(8, SPLITS, 256).cuda()
# BUG: both streams get the same scratch. FIX: each has its own.
side_scratch = torch.zeros_like(main_scratch) if options.fixed else main_scratch
side = torch.cuda.Stream()


def split_k(terms: torch.Tensor, scratch: torch.Tensor) -> torch.Tensor:
    torch.sum(terms, 2, out=scratch)
    return scratch.sum(1)


def experts() -> torch.Tensor:
    main = torch.cuda.current_stream()
    side.wait_stream(main)
    with torch.cuda.stream(side):
        shared = split_k(inputs[0], side_scratch)
    routed = split_k(inputs[1], main_scratch)
    main.wait_stream(side)
    return shared + routed


graph = torch.cuda.CUDAGraph()
wrong_trials: list[int] = []
for trial in range(TRIALS):
    batch = torch.randint(1, 100, inputs.shape).float()
    inputs.copy_(batch)
    if trial == direct:
        with torch.cuda.graph(graph):
            output = experts()
    if trial < direct:
        output = experts()
    else:
        graph.replay()

    got = output.cpu()
    expected = batch.sum((0, 2, 3))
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
