"""Checks the continuous batching of Transformers 5.17 on a GPU against generate() on the CPU.

Usage: python3 generate.py [--wait]

The model is a small Llama with random weights, so nothing is downloaded. It exits with 1 if a
request gets other tokens. --wait adds the missing wait; without it, Transformers is unchanged.
"""

import argparse
import sys

import torch
from transformers import ContinuousBatchingConfig, GenerationConfig, LlamaConfig, LlamaForCausalLM
from transformers.generation.continuous_batching.model_runner import ModelRunner

PROMPTS = [[11, 12, 13, 14, 15], [200, 7, 93], [41, 500, 62, 8, 77, 310, 9], [150, 151]]


def add_the_missing_wait() -> None:
    compute_batch = ModelRunner.compute_batch

    def wait_and_compute(runner: ModelRunner, *arguments: object) -> None:
        runner.inputs_and_outputs.compute_stream.wait_stream(torch.cuda.current_stream())
        compute_batch(runner, *arguments)

    ModelRunner.compute_batch = wait_and_compute


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wait", action="store_true", help="add the missing wait")
    if parser.parse_args().wait:
        add_the_missing_wait()

    torch.manual_seed(0)
    config = LlamaConfig(
        vocab_size=512,
        hidden_size=256,
        intermediate_size=512,
        num_hidden_layers=2,
        num_attention_heads=4,
        initializer_range=0.1,
        eos_token_id=None,
    )
    model = LlamaForCausalLM(config).eval()  # float32, so that rounding does not change a token
    expected = [
        model.generate(torch.tensor([prompt]), max_new_tokens=8)[0, len(prompt) :].tolist()
        for prompt in PROMPTS
    ]

    greedy = GenerationConfig(max_new_tokens=8, eos_token_id=-1, pad_token_id=0)
    batching = ContinuousBatchingConfig(
        num_blocks=16, block_size=32, max_batch_tokens=32, use_cuda_graph=True
    )
    results = model.cuda().generate_batch(PROMPTS, greedy, batching)

    wrong = 0
    for number, (result, right) in enumerate(zip(results.values(), expected, strict=True)):
        if result.generated_tokens != right:
            print(f"request {number}: {result.generated_tokens}, should be {right}")
            wrong += 1
    print(f"{wrong} of {len(PROMPTS)} requests wrong")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
