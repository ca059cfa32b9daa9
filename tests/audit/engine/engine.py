"""A small BF16 decode engine for the audit's tests. It is correct unless --bug is given.

    python3 engine.py [--bug NAME] [--eager]

It has what serving engines have: a KV cache, a padded batch, pinned staging, a gate on a side
stream, and two graphs in one pool. The line where each bug shows ends in "BUG: NAME". The
recordings beside this file hold its line numbers, so run record.sh after any change.
"""

import argparse

import torch
from torch.nn.functional import linear, silu

WIDTH, VOCABULARY, BATCH, CONTEXT, STEPS = 256, 512, 8, 16, 10
REQUESTS = 6  # the other rows are padding
SPARE_ROW = BATCH  # of the cache, where padding writes

parser = argparse.ArgumentParser()
parser.add_argument("--bug", default="")
parser.add_argument("--eager", action="store_true", help="no graphs, and no padding")
options = parser.parse_args()
bug = options.bug
torch.manual_seed(0)


def weights(rows):
    return (torch.randn(rows, WIDTH) / WIDTH**0.5).bfloat16().cuda()


def zeros(*shape, dtype=torch.bfloat16):
    return torch.zeros(*shape, dtype=dtype, device="cuda")


class Engine:
    def __init__(self):
        self.embedding, self.head = weights(VOCABULARY) * 16, weights(VOCABULARY)
        self.value, self.gate = weights(WIDTH), weights(WIDTH)
        self.cache = zeros((BATCH + 1) * CONTEXT, WIDTH)
        self.scratch, self.score = zeros(BATCH, WIDTH), zeros(BATCH, VOCABULARY)
        self.tokens, self.slots = zeros(BATCH, dtype=torch.long), zeros(BATCH, dtype=torch.long)
        self.slots += SPARE_ROW * CONTEXT
        self.side = torch.cuda.Stream()

    def decode(self, rows, temperature):
        main = torch.cuda.current_stream()
        hidden = self.embedding[self.tokens[:rows]]
        self.side.wait_stream(main)
        with torch.cuda.stream(self.side):
            gate = linear(hidden, self.gate)
        values = linear(hidden, self.value)
        self.cache.index_copy_(0, self.slots[:rows], values)  # BUG: padding
        history = self.cache.view(-1, CONTEXT, WIDTH)[:rows]
        mixed = torch.sum(history, 1, out=self.scratch[:rows])  # BUG: late
        if bug != "join":
            main.wait_stream(self.side)
        gated = silu(gate) * mixed  # BUG: join
        main.wait_stream(self.side)
        return linear(gated, self.head) / temperature  # BUG: temperature

    def rescore(self):
        spread = self.head[:BATCH].repeat(1, 64)
        self.score.copy_(spread[:, :VOCABULARY])


def capture(work, pool):
    work()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, pool=pool):
        result = work()
    torch.cuda.synchronize()
    return graph, result


def serve(engine):
    if not options.eager:
        pool = torch.cuda.graph_pool_handle()
        rescore, _ = capture(engine.rescore, pool)
        decode, logits = capture(lambda: engine.decode(BATCH, 1.0), pool)
    main, mover = torch.cuda.current_stream(), torch.cuda.Stream()
    staged_slots = torch.zeros(BATCH, dtype=torch.long).pin_memory()
    fetched = torch.zeros(REQUESTS, VOCABULARY, dtype=torch.bfloat16).pin_memory()
    tokens, generated = torch.arange(BATCH), []
    for step in range(STEPS):
        staged_slots[:] = 0 if bug == "padding" else SPARE_ROW * CONTEXT
        staged_slots[:REQUESTS] = torch.arange(REQUESTS) * CONTEXT + step
        engine.slots.copy_(staged_slots, non_blocking=True)
        if bug == "rebound":
            engine.tokens = tokens.cuda()  # BUG: rebound
        else:
            engine.tokens.copy_(tokens)
        if bug == "regrown" and step == 4:
            engine.scratch = zeros(2 * BATCH, WIDTH)  # BUG: regrown
        if step == 7:  # a request's first entry comes back from another tier
            mover.wait_stream(main)
            with torch.cuda.stream(mover):
                engine.cache[CONTEXT].copy_(engine.value[0])
            if bug != "late":
                main.wait_stream(mover)

        temperature = 1 + max(step - 3, 0) / 4 if bug == "temperature" else 1.0
        if options.eager:
            engine.rescore()
            logits = engine.decode(REQUESTS, temperature)
        elif bug == "pool":
            decode.replay()
            rescore.replay()  # BUG: pool
        else:
            rescore.replay()
            decode.replay()
        main.wait_stream(mover)

        fetched.copy_(logits[:REQUESTS], non_blocking=True)
        if bug != "fetch":
            main.synchronize()
        tokens[:REQUESTS] = fetched.argmax(1)  # BUG: fetch
        main.synchronize()
        generated.append(tokens[:REQUESTS].clone())
    return torch.cat(generated).cuda()


def count(generated):
    counts = (torch.empty if bug == "counts" else torch.zeros)(VOCABULARY, device="cuda")
    counts.index_add_(0, generated, torch.ones(len(generated), device="cuda"))  # BUG: counts
    return counts


print(f"counted {count(serve(Engine())).sum().item():.0f} of {STEPS * REQUESTS} tokens")
