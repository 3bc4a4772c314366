"""A 3x3 convolution with a quarter to a half of the multiplications (Lavin and Gray, CVPR 2016).

Plain convolutions already run at a processor's peak rate, so only less arithmetic is quicker.
The result differs by float32 rounding alone.
"""

from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np
import torch
from scipy import sparse
from torch import nn
from torch.nn import functional

from liverrisk.records.scans.arrays import Floats

_Linear = Callable[[torch.Tensor], torch.Tensor]
_POINTS = (0, 1, -1, 2, -2)


class Winograd(nn.Module):
    """A quicker stand-in for a trained 3x3 convolution, for inference on a processor."""

    def __init__(self, convolution: nn.Conv2d) -> None:
        super().__init__()
        # Larger tiles save more arithmetic, but the widest layers wait on memory for the weights.
        self.tile = 2 if convolution.in_channels >= 512 else 4
        of_kernel = torch.from_numpy(_powers(self.tile, 3))
        spread = torch.einsum("ia,ocab,jb->ijco", of_kernel, convolution.weight.double(), of_kernel)
        self.weight, self.bias = spread.flatten(0, 1).float().contiguous(), convolution.bias

    @staticmethod
    def can_replace(layer: nn.Conv2d) -> bool:
        """Whether a layer is worth replacing: 3x3, with stride and padding 1, and wide enough.

        In narrow layers, the transforms cost more than they save.
        """
        is_plain = (layer.kernel_size, layer.stride, layer.padding) == ((3, 3), (1, 1), (1, 1))
        return is_plain and layer.groups == 1 and min(layer.in_channels, layer.out_channels) >= 64

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        count, channels, rows, columns = maps.shape
        to_tiles, from_tiles = _transforms(count, rows, columns, self.tile)
        tiles = to_tiles(maps.permute(0, 2, 3, 1).reshape(-1, channels))
        products = torch.bmm(tiles.view(len(self.weight), -1, channels), self.weight)
        pixels = from_tiles(products.flatten(0, 1))
        if self.bias is not None:
            pixels += self.bias
        return pixels.view(count, rows, columns, -1).permute(0, 3, 1, 2)


def _powers(tile: int, terms: int) -> Floats:
    """Evaluates a polynomial of that many terms at `tile` + 1 points, and at infinity."""
    return np.vstack([np.vander(_POINTS[: tile + 1], terms, increasing=True), np.eye(terms)[-1]])


@lru_cache(maxsize=64)
def _transforms(count: int, rows: int, columns: int, tile: int) -> tuple[_Linear, _Linear]:
    """From pixels to every tile's terms, and back. Padding and overlap are in the matrices."""

    def spread(along_axis: Floats, padding: int) -> sparse.csr_array:
        def per_tile(term: Floats, length: int) -> sparse.dia_array:
            offsets = np.arange(len(term)) - padding
            whole = sparse.diags_array(term, offsets=offsets, shape=(length + tile,) * 2)
            return whole.tocsr()[:length:tile, :length]

        down, across = (
            sparse.vstack([per_tile(term, length) for term in along_axis])
            for length in (rows, columns)
        )
        whole = sparse.kron(sparse.eye_array(count), sparse.kron(down, across, "coo"), "csr")
        # Its rows run by image and then by each axis's terms and tiles. The terms must come first.
        terms = len(along_axis)
        order = np.arange(whole.shape[0]).reshape(count, terms, -(-rows // tile), terms, -1)
        return whole[order.transpose(1, 3, 0, 2, 4).ravel()]

    interpolation = np.linalg.inv(_powers(tile, tile + 2)).T.round(12)
    return _multiplier(spread(interpolation, 1)), _multiplier(spread(_powers(tile, tile), 0).T)


def _multiplier(matrix: sparse.sparray) -> _Linear:
    """A function that multiplies a tensor by this sparse matrix.

    It uses an embedding bag, which is torch's quickest sparse product on a processor.
    """
    matrix = matrix.tocsr()
    matrix.eliminate_zeros()
    return partial(
        functional.embedding_bag,
        torch.from_numpy(matrix.indices),
        offsets=torch.from_numpy(matrix.indptr[:-1]),
        mode="sum",
        per_sample_weights=torch.from_numpy(matrix.data).float(),
    )
