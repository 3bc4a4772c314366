"""A small 3-D U-Net that divides a coarse picture of the whole liver into Couinaud's segments."""

from itertools import pairwise

import torch
from torch import nn
from torch.nn import functional

LIVER_SHAPE = (32, 40, 48)
"""The slices, rows and columns at which `CouinaudNet` sees a liver."""
_PICTURES, _CHANNELS, _SEGMENTS = 3, (20, 40, 64), 8


def _convolution(channels_in: int, channels_out: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv3d(channels_in, channels_out, 3, stride, padding=1, bias=False),
        nn.GroupNorm(4, channels_out),
        nn.ReLU(inplace=True),
    )


class CouinaudNet(nn.Module):
    """Gives each place in a liver a logit for each segment, from its shape, veins and position."""

    def __init__(self) -> None:
        super().__init__()
        self.downs = nn.ModuleList(
            nn.Sequential(_convolution(narrow, wide, 2), _convolution(wide, wide))
            for narrow, wide in pairwise((_PICTURES + 3, *_CHANNELS))
        )
        self.narrowings = nn.ModuleList(
            nn.Conv3d(wide, narrow, 1) for narrow, wide in pairwise(_CHANNELS)
        )
        self.ups = nn.ModuleList(_convolution(each, each) for each in _CHANNELS[:-1])
        self.dropout = nn.Dropout3d(0.15)
        self.segments = nn.Conv3d(_CHANNELS[0], _SEGMENTS, 1)

    def forward(self, pictures: torch.Tensor) -> torch.Tensor:
        """From (n, 3, *LIVER_SHAPE), logits for the eight segments at half that size."""
        axes = (torch.linspace(-1, 1, side) for side in LIVER_SHAPE)
        places = torch.stack(torch.meshgrid(*axes, indexing="ij")).to(pictures.device)
        features = torch.cat([pictures, places.expand(len(pictures), -1, -1, -1, -1)], dim=1)
        skips = []
        for down in self.downs:
            features = down(features)
            skips.append(features)
        for level in reversed(range(len(self.ups))):
            below = self.narrowings[level](self.dropout(features))
            below = functional.interpolate(below, scale_factor=2, mode="trilinear")
            features = self.ups[level](skips[level] + below)
        logits: torch.Tensor = self.segments(features)
        return logits
