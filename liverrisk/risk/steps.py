"""The model grows with the evidence, which is counted in patients with HCC."""

from enum import StrEnum

EVENTS_TO_FIT = 10
"""From here, anything may be fitted for research."""


class Step(StrEnum):
    RECALIBRATED = "recalibrated"
    CLINICAL = "clinical"
    IMAGES = "images"

    @property
    def events_needed(self) -> int:
        return {Step.RECALIBRATED: 25, Step.CLINICAL: 50, Step.IMAGES: 100}[self]

    @property
    def label(self) -> str:
        return {
            Step.RECALIBRATED: "aMAP recalibrated to this clinic",
            Step.CLINICAL: "Cox and forest on clinical data",
            Step.IMAGES: "Cox and forest with images",
        }[self]

    @property
    def model(self) -> str:
        """The name under which its risk is validated."""
        return {Step.RECALIBRATED: "amap", Step.CLINICAL: "fused", Step.IMAGES: "fused_images"}[
            self
        ]
