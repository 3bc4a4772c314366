"""Weight files: safetensors, with the convolutions in half precision to keep them small."""

from pathlib import Path
from typing import TypeVar

import torch
from safetensors.torch import load_file, save_file
from torch import nn

Network = TypeVar("Network", bound=nn.Module)


def save_weights(network: nn.Module, path: Path) -> None:
    tensors = {
        name: (tensor.half() if tensor.ndim >= 4 else tensor).contiguous()
        for name, tensor in network.state_dict().items()
    }
    save_file(tensors, path)


def load_weights(network: Network, path: Path) -> Network:
    """Load a weight file into the network, and return it ready for inference."""
    network.load_state_dict(load_file(path))
    return network.eval().requires_grad_(False)


def use_channels_last(network: Network) -> Network:
    """Switch the network, in place, to the channels-last memory layout, which convolves faster."""
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    return network
