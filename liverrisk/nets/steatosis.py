"""ResNet-18 with an ordinal head: confidences that steatosis is at least mild, moderate, severe."""

from itertools import accumulate

import torch
from torch import nn
from torch.nn import functional

from liverrisk.nets.resnet import STAGE_CHANNELS, GreyResNet18

_BLOCKS = [(region, stage) for region in ("parenchyma", "beam") for stage in (2, 3, 4)]
_ENDS = list(accumulate(STAGE_CHANNELS[stage] for _, stage in _BLOCKS))
FEATURES = {
    (region, stage): slice(end - STAGE_CHANNELS[stage], end)
    for (region, stage), end in zip(_BLOCKS, _ENDS, strict=True)
}
"""Where each stage's features, averaged over each region, sit in the feature vector."""
EMBEDDING = FEATURES["parenchyma", 4]


class SteatosisNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = GreyResNet18()
        self.head = nn.Linear(_ENDS[-1], 3)

    def forward(
        self, images: torch.Tensor, parenchyma: torch.Tensor, beam: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """The three confidences, and the features. All inputs are (n, 1, rows, columns)."""
        stages, regions = self.encoder(images), {"parenchyma": parenchyma, "beam": beam}
        pooled = []
        for region, stage in _BLOCKS:
            weights = functional.adaptive_avg_pool2d(regions[region], stages[stage].shape[-2:])
            total = weights.sum(dim=(2, 3)).clamp(min=1e-6)
            pooled.append((stages[stage] * weights).sum(dim=(2, 3)) / total)
        features = torch.cat(pooled, dim=1)
        return self.head(features).sigmoid(), features
