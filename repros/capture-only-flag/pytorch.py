"""capture-only-flag in PyTorch: a flag set for one capture is baked into the next.

Public report: https://github.com/NVIDIA/TransformerEngine/pull/3298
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

frozen_weights = torch.ones(8, 256).cuda()
trained_weights = torch.zeros(8, 256).cuda()
frozen_quantised = frozen_weights.floor()
trained_quantised = torch.zeros(8, 256).cuda()
skip_flag: torch.Tensor | None = None  # a library's global, which layers read only under capture


def quantise(quantised: torch.Tensor, weights: torch.Tensor) -> None:
    fresh = weights.floor()
    if torch.cuda.is_current_stream_capturing() and skip_flag is not None:
        fresh = torch.where(skip_flag, quantised, fresh)
    quantised.copy_(fresh)


frozen_is_quantised = torch.tensor(True).cuda()
frozen_graph = torch.cuda.CUDAGraph()
trained_graph = torch.cuda.CUDAGraph()
wrong_trials: list[int] = []
for trial in range(TRIALS):
    weights = torch.randint(1, 1600, (8, 256)) / 16
    trained_weights.copy_(weights)
    if trial == direct:
        skip_flag = frozen_is_quantised  # BUG: it stays set for the next capture.
        with torch.cuda.graph(frozen_graph):
            quantise(frozen_quantised, frozen_weights)
        if options.fixed:
            skip_flag = None  # FIX: set the global only for the capture that asked for it.
        with torch.cuda.graph(trained_graph):
            quantise(trained_quantised, trained_weights)
    if trial < direct:
        quantise(frozen_quantised, frozen_weights)
        quantise(trained_quantised, trained_weights)
    else:
        frozen_graph.replay()
        trained_graph.replay()

    got = trained_quantised.cpu()
    expected = weights.floor()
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
