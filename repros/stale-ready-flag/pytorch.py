"""stale-ready-flag in Triton: replays repeat a stamp, so an old flag passes for new.

Public report: https://github.com/deepseek-ai/DeepGEMM/pull/451
Exits with 0 if no row is wrong, 1 for wrong rows, 2 on an error and 77 with no GPU.
"""

import argparse
import sys
import traceback

import torch
import triton
import triton.language as tl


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

TERMS = 256
terms = torch.zeros(8, TERMS, 128).cuda()
mailbox = torch.zeros(8, 128).cuda()
output = torch.zeros(8, 128).cuda()
flags = torch.zeros(8, dtype=torch.int32).cuda()


@triton.jit(do_not_specialize=["stamp"])
def exchange(
    output: tl.tensor,
    mailbox: tl.tensor,
    flags: tl.tensor,
    terms: tl.tensor,
    count: tl.tensor,
    stamp: tl.tensor,
) -> None:
    """Even blocks receive and odd ones send. The grid is small enough to run all at once."""
    row = tl.program_id(0) // 2
    columns = tl.arange(0, 128)
    if tl.program_id(0) % 2 == 0:
        # BUG: the graph keeps its stamp, and the last replay has left that very stamp here.
        while tl.atomic_add(flags + row, 0, sem="acquire") != stamp:
            pass
        message = tl.load(mailbox + row * 128 + columns)
        tl.store(output + row * 128 + columns, message)
    else:
        total = tl.zeros([128], tl.float32)
        for term in range(count):
            total += tl.load(terms + (row * count + term) * 128 + columns)
        tl.store(mailbox + row * 128 + columns, total)
        tl.debug_barrier()
        tl.atomic_xchg(flags + row, stamp, sem="release")


def combine(step: int) -> None:
    if options.fixed:
        flags.zero_()  # FIX: clear the flags, inside the graph.
    exchange[(16,)](output, mailbox, flags, terms, TERMS, step)


graph = torch.cuda.CUDAGraph()
wrong_trials: list[int] = []
for trial in range(TRIALS):
    batch = torch.randint(1, 100, terms.shape).float()
    terms.copy_(batch)
    if trial == direct:
        with torch.cuda.graph(graph):
            combine(trial + 1)
    if trial < direct:
        combine(trial + 1)
    else:
        graph.replay()

    got = output.cpu()
    expected = batch.sum(1)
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
