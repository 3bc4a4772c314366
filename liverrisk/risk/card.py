"""What a trained risk model was built from, how it did, and whether it may be used."""

from dataclasses import dataclass

from pydantic import TypeAdapter

from liverrisk.risk.validation import Performance

EVENTS_TO_FIT = 10
EVENTS_TO_USE = 50
EVENTS_TO_USE_IMAGES = 100
CALIBRATION_LIMITS = (0.8, 1.25)


@dataclass(frozen=True)
class Evaluation:
    """Cross-validated, on the same visits for every model in it."""

    patients: int
    events: int
    """Patients with HCC."""
    visits: int
    models: dict[str, Performance]
    """`cox`, `forest` and `fused`; and `amap` where every visit has its inputs."""


@dataclass(frozen=True)
class Card:
    simulated: bool
    image_model_version: str
    horizons_years: list[int]
    calibrated_at_years: int
    required: list[str]
    """Covariates without which a patient gets no number."""
    covariates: list[str]
    visits_left_out: dict[str, int]
    clinical: Evaluation
    with_images: Evaluation | None = None
    clinical_on_imaged: Performance | None = None
    """The fusion without images, on the visits that have them."""

    @property
    def objections(self) -> list[str]:
        """Why it may not be activated."""
        return _objections(self.clinical, EVENTS_TO_USE)

    @property
    def image_objections(self) -> list[str]:
        """Why its patients get the fusion without images."""
        if self.with_images is None or self.clinical_on_imaged is None:
            return [
                "Too few patients with scored images have had HCC, or been followed long enough."
            ]
        objections = _objections(self.with_images, EVENTS_TO_USE_IMAGES)
        if self.with_images.models["fused"].c_index.value < self.clinical_on_imaged.c_index.value:
            objections.append("It ranks patients worse with images than without.")
        return objections


CARD_JSON = TypeAdapter(Card)


def _objections(evaluation: Evaluation, events_needed: int) -> list[str]:
    fused, amap = evaluation.models["fused"], evaluation.models.get("amap")
    low, high = CALIBRATION_LIMITS
    ratio = fused.observed_over_expected or 0
    checks = {
        f"It has {evaluation.events} patients with HCC, and needs {events_needed}.": (
            evaluation.events < events_needed
        ),
        "It cannot be told from chance: the interval of its C-index reaches 0.5.": (
            not fused.c_index.low > 0.5
        ),
        "aMAP could not be worked out for these visits, so there is nothing to compare with.": (
            amap is None
        ),
        "It ranks patients worse than aMAP.": (
            amap is not None and fused.c_index.value < amap.c_index.value
        ),
        f"Observed over predicted cases is {ratio:.2f}, outside {low} to {high}.": (
            not low <= ratio <= high
        ),
    }
    return [objection for objection, applies in checks.items() if applies]
