"""workspace-regrown in PyTorch: a workspace grows, and the graph writes the freed one.

Public report: https://github.com/flashinfer-ai/flashinfer/issues/4398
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

BATCH, LONGEST_PROMPT = 8, 32
hidden = torch.zeros(BATCH, 256).cuda()
prompt = torch.zeros(LONGEST_PROMPT, 256).cuda()
# FIX: reserve for the longest prompt at the start, so the workspace never moves.
workspace = torch.empty(LONGEST_PROMPT if options.fixed else BATCH, 256, device="cuda")


def layer(x: torch.Tensor) -> torch.Tensor:
    if len(x) > len(workspace):
        workspace.resize_(len(x), 256)  # BUG: frees the block that the graph was captured with.
    products = workspace[: len(x)]
    torch.mul(x, 2, out=products)
    return products + 1


graph = torch.cuda.CUDAGraph()
wrong_trials: list[int] = []
for trial in range(TRIALS):
    if trial == 4:
        layer(prompt)  # a long prefill, with no graph
    batch = torch.randint(1, 100, (BATCH, 256)).float()
    new_keys = torch.randint(200, 300, (BATCH, 256)).float()
    hidden.copy_(batch)
    keys = new_keys.cuda()  # a new request's, which the layer must leave alone
    if trial == direct:
        with torch.cuda.graph(graph):
            output = layer(hidden)
    if trial < direct:
        output = layer(hidden)
    else:
        graph.replay()

    got = torch.cat([keys.cpu(), output.cpu()])
    expected = torch.cat([new_keys, batch * 2 + 1])
    del keys  # the request has ended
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
