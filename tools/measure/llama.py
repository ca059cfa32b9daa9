"""Serves 32 prompts of 512 tokens with a model of Llama-8B's size, by Transformers' batching.

The weights are random, so nothing is downloaded.
"""

import argparse

import torch
from planted import plant_race
from transformers import (
    AutoModelForCausalLM,
    ContinuousBatchingConfig,
    GenerationConfig,
    LlamaConfig,
)
from transformers.generation.continuous_batching.model_runner import ModelRunner

PROMPTS, PROMPT_TOKENS, NEW_TOKENS = 32, 512, 16


def mend_transformers() -> None:
    """Adds the wait that docs/walkthrough.md shows to be missing."""
    compute_batch = ModelRunner.compute_batch

    def wait_and_compute(runner: ModelRunner, *arguments: object) -> None:
        runner.inputs_and_outputs.compute_stream.wait_stream(torch.cuda.current_stream())
        compute_batch(runner, *arguments)

    ModelRunner.compute_batch = wait_and_compute


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--race", action="store_true", help="plant a race in the last layer")
    parser.add_argument(
        "--eager", type=int, metavar="STEPS", help="decode one prompt, with no graph"
    )
    options = parser.parse_args()

    torch.manual_seed(0)
    config = LlamaConfig(
        vocab_size=128256,
        hidden_size=4096,
        intermediate_size=14336,
        num_hidden_layers=32,
        num_attention_heads=32,
        num_key_value_heads=8,
    )
    with torch.device("cuda"):
        model = AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).eval()
    if options.race:
        plant_race(model.model.layers[-1].mlp)
    mend_transformers()

    steps = options.eager or NEW_TOKENS
    prompts = torch.randint(3, config.vocab_size, (1 if options.eager else PROMPTS, PROMPT_TOKENS))
    greedy = GenerationConfig(max_new_tokens=steps, eos_token_id=-1, pad_token_id=0)
    batching = ContinuousBatchingConfig(
        num_blocks=128,
        max_batch_tokens=2048,
        kv_padding_interval_size=4096,
        use_cuda_graph=not options.eager,
    )
    results = model.generate_batch(prompts.tolist(), greedy, batching)
    tokens = sum(len(result.generated_tokens) for result in results.values())
    if tokens != steps * len(prompts):
        raise SystemExit(f"only {tokens} tokens were generated")
    print(tokens)


if __name__ == "__main__":
    main()
