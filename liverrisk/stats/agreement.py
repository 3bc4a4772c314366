"""How closely two measurements of the same thing agree."""

from dataclasses import dataclass

import numpy as np

from liverrisk.records.arrays import Floats, Integers

Z_95 = 1.96


@dataclass(frozen=True)
class Repeatability:
    within_sd: float
    """Of one image's score about its view group's true value."""
    patients: int

    @property
    def coefficient(self) -> float:
        """Two single images differ by less than this, 95 times in 100."""
        return self.limit([1], [1])

    def margin(self, images: Integers | list[int]) -> float:
        """Half the 95% interval of a mean over view groups that have this many images each."""
        counts = np.asarray(images, float)
        return float(Z_95 * self.within_sd * np.sqrt((1 / counts).sum()) / len(counts))

    def limit(self, before: Integers | list[int], after: Integers | list[int]) -> float:
        """A change beyond this is real."""
        return float(np.hypot(self.margin(before), self.margin(after)))


def limits_of_agreement(differences: Floats) -> tuple[float, float, float]:
    """Bland and Altman's: the lower limit, the mean difference, and the upper limit."""
    bias, reach = float(differences.mean()), Z_95 * float(differences.std(ddof=1))
    return bias - reach, bias, bias + reach
