"""Make a trained network quicker to run, without changing what it computes."""

import os

import torch
from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from liverrisk.nets.weights import Network, channels_last
from liverrisk.nets.winograd import Winograd


def tuned(network: Network) -> Network:
    """On a GPU if there is one, and always in float32: the steatosis head magnifies rounding."""
    _fold_batch_norms(network.eval().requires_grad_(False))
    if torch.cuda.is_available():
        torch.backends.cudnn.allow_tf32 = False
        return channels_last(network.cuda())
    for name, layer in list(network.named_modules()):
        if isinstance(layer, nn.Conv2d) and Winograd.suits(layer):
            network.set_submodule(name, Winograd(layer))
    return channels_last(network)


def share_cores(threads: int) -> None:
    """Call this in each of that many threads that will run networks side by side."""
    torch.set_num_threads(max(1, (os.cpu_count() or 1) // threads))


def _fold_batch_norms(module: nn.Module) -> None:
    """In these networks, each batch norm is registered straight after its convolution."""
    children = list(module.named_children())
    for (name, child), (norm_name, norm) in zip(
        children, [*children[1:], ("", None)], strict=False
    ):
        if isinstance(child, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
            setattr(module, name, fuse_conv_bn_eval(child, norm))
            setattr(module, norm_name, nn.Identity())
        else:
            _fold_batch_norms(child)
