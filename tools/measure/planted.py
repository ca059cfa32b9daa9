"""A race for the full-size subjects to plant in their last layer."""

import torch


def plant_race(layer: torch.nn.Module) -> None:
    """Has a second stream read the layer's output while the first writes to it."""
    side = torch.cuda.Stream()

    def hook(_layer: torch.nn.Module, _inputs: object, output: torch.Tensor) -> None:
        main = torch.cuda.current_stream()
        side.wait_stream(main)
        with torch.cuda.stream(side):
            output.detach().neg()
        output.data.mul_(1)
        main.wait_stream(side)

    layer.register_forward_hook(hook)
