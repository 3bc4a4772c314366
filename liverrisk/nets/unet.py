"""U-Nets that outline the liver and its lesions, on ultrasound and on CT."""

from itertools import pairwise

import torch
from torch import nn
from torch.nn import functional

from liverrisk.nets.efficientnet import SCALE_CHANNELS, GreyEfficientNet
from liverrisk.nets.resnet import STAGE_CHANNELS, GreyResNet18, standardise

OUTLINE_SHAPE = (224, 288)
"""The rows and columns at which `LiverUNet` sees a beam."""
ANATOMY_FEATURES = 128
SLAB = (-2, -1, 0, 1, 2)
"""The slices that `CtUNet` sees, counted from the one that it outlines."""
# Narrow, because on a CPU the decoder's full-size layers would cost more than the encoder.
_ULTRASOUND_DECODER = (24, 48, 64, 96)
_CT_DECODER = (16, 32, 64, 96, 96)
_CT_DETAIL = 8


def _convolution(channels_in: int, channels_out: int, size: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(channels_in, channels_out, size, padding=size // 2, bias=False),
        nn.BatchNorm2d(channels_out),
        nn.ReLU(inplace=True),
    )


class _UNet(nn.Module):
    def __init__(
        self,
        encoder: nn.Module,
        stage_channels: tuple[int, ...],
        narrowed: tuple[int, ...],
        outputs: int = 2,
    ) -> None:
        super().__init__()
        self.encoder = encoder
        self.skips = nn.ModuleList(
            _convolution(wide, narrow, 1)
            for wide, narrow in zip(stage_channels, narrowed, strict=True)
        )
        self.merges = nn.ModuleList(
            _convolution(channels + below, channels, 3) for channels, below in pairwise(narrowed)
        )
        self.outlines = nn.Conv2d(narrowed[0], outputs, 1)

    def decode(self, stages: list[torch.Tensor]) -> torch.Tensor:
        """Turn the encoder's stages into a map for each output, at the first stage's size."""
        features = self.skips[-1](stages[-1])
        for level in reversed(range(len(self.merges))):
            skip = self.skips[level](stages[level])
            below = functional.interpolate(features, skip.shape[-2:], mode="bilinear")
            features = self.merges[level](torch.cat([skip, below], dim=1))
        logits: torch.Tensor = self.outlines(features)
        return logits


class LiverUNet(_UNet):
    """Outlines the liver and its lesions on ultrasound, and says if there is a liver at all."""

    encoder: GreyEfficientNet

    def __init__(self) -> None:
        super().__init__(GreyEfficientNet(), SCALE_CHANNELS, _ULTRASOUND_DECODER)
        self.anatomy = _convolution(SCALE_CHANNELS[-1], ANATOMY_FEATURES, 1)
        self.presence = nn.Linear(ANATOMY_FEATURES, 1)

    def forward(self, images: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """Logits for liver and lesion, a logit for "shows a liver", and features of the anatomy.

        From (n, 1, rows, columns), they are (n, 2, rows / 4, columns / 4), (n,) and (n, features).
        """
        stages = self.encoder(images)
        anatomy = self.anatomy(stages[-1]).mean(dim=(2, 3))
        return self.decode(stages), self.presence(anatomy).squeeze(1), anatomy


class CtUNet(_UNet):
    """Outlines the liver, its tumours and its vessels on a CT slice, seen among its neighbours."""

    encoder: GreyResNet18

    def __init__(self) -> None:
        # ResNet's own last stage has three quarters of its weights: too many for so few scans.
        narrow = 128
        encoder = GreyResNet18(slices=len(SLAB), last_channels=narrow)
        super().__init__(encoder, (*STAGE_CHANNELS[:4], narrow), _CT_DECODER, _CT_DETAIL)
        # The decoder stops at half size, and most vessels are only a pixel or two wide.
        self.detail = _convolution(_CT_DETAIL + len(SLAB), _CT_DETAIL, 3)
        self.correction = nn.Conv2d(_CT_DETAIL, 3, 1)
        nn.init.zeros_(self.correction.weight)

    def forward(self, slabs: torch.Tensor) -> torch.Tensor:
        """Logits, (n, 3, rows, columns): for the whole liver, for tumour, and for vessel."""
        coarse = self.decode(self.encoder(slabs))
        coarse = functional.interpolate(coarse, slabs.shape[-2:], mode="bilinear")
        detail = self.detail(torch.cat([coarse, standardise(slabs)], dim=1))
        logits: torch.Tensor = coarse[:, :3] + self.correction(detail)
        return logits
