"""A U-Net that outlines liver and lesions, and says whether there is a liver at all."""

from itertools import pairwise

import torch
from torch import nn
from torch.nn import functional

from liverrisk.nets.resnet import STAGE_CHANNELS, GreyResNet18

# Narrow, because on a CPU the decoder's full-size layers would cost more than the encoder.
_DECODER_CHANNELS = (16, 32, 64, 96, 96)


def _convolution(channels_in: int, channels_out: int, size: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(channels_in, channels_out, size, padding=size // 2, bias=False),
        nn.BatchNorm2d(channels_out),
        nn.ReLU(inplace=True),
    )


class LiverUNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = GreyResNet18()
        self.skips = nn.ModuleList(
            _convolution(wide, narrow, 1)
            for wide, narrow in zip(STAGE_CHANNELS, _DECODER_CHANNELS, strict=True)
        )
        self.merges = nn.ModuleList(
            _convolution(channels + below, channels, 3)
            for channels, below in pairwise(_DECODER_CHANNELS)
        )
        self.outlines = nn.Conv2d(_DECODER_CHANNELS[0], 2, 1)
        self.presence = nn.Linear(STAGE_CHANNELS[-1], 1)

    def forward(self, images: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Logits: (n, 2, rows, columns) for liver and lesion, and (n,) for "shows a liver"."""
        stages = self.encoder(images)
        features = self.skips[-1](stages[-1])
        for level in reversed(range(len(self.merges))):
            skip = self.skips[level](stages[level])
            below = functional.interpolate(features, skip.shape[-2:], mode="bilinear")
            features = self.merges[level](torch.cat([skip, below], dim=1))
        maps = functional.interpolate(self.outlines(features), images.shape[-2:], mode="bilinear")
        return maps, self.presence(stages[-1].mean(dim=(2, 3))).squeeze(1)
