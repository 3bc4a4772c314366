"""A registry's HCC model: each visit gets the best step that passed and that it has inputs for."""

from dataclasses import dataclass, replace

import pandas as pd

from liverrisk.records.arrays import Floats
from liverrisk.records.standing import CannotAssess
from liverrisk.risk.card import Card
from liverrisk.risk.fusion import Fusion
from liverrisk.risk.landmarks import PUBLISHED_SCORE, STEPS_PER_YEAR, at_years
from liverrisk.risk.performance import headline
from liverrisk.risk.steps import Step
from liverrisk.risk.visits import AMAP_INPUTS, CAUSES, LABELS, Visits

RECALIBRATED = "amap_recalibrated"
_LACKING = "Not recorded, in conflict, or over a year old"


@dataclass(frozen=True)
class Prediction:
    """Curves are at the grid times that follow-up supports."""

    step: Step
    horizons_years: list[int]
    curves: dict[str, Floats]
    """By model. The last is the one to go by, and `low` and `high` are its 95% interval."""
    low: Floats
    high: Floats
    why_not_higher: str | None = None
    """Why the step above this one was not used."""

    @property
    def model(self) -> str:
        return list(self.curves)[-1]

    @property
    def headline_years(self) -> int:
        return headline(self.horizons_years)

    def at(self, years: int, model: str | None = None) -> float:
        return float(at_years(self.curves[model or self.model], years))

    def interval(self, years: int) -> tuple[float, float]:
        return float(at_years(self.low, years)), float(at_years(self.high, years))


@dataclass(frozen=True)
class HccModel:
    card: Card
    fusions: dict[Step, Fusion]

    def predict(self, visits: Visits, image_model_version: str) -> list[Prediction | CannotAssess]:
        """Only for a model with a step that passed."""
        found = self._with_images(visits, image_model_version)
        simpler = [step for step in reversed(self.card.steps) if step is not Step.IMAGES]
        for step in simpler:
            for row, own in enumerate(self._predict(visits, step)):
                above = found[row]
                # Below the images, a missing input steps down, but a strange patient does not.
                if isinstance(above, CannotAssess) and (
                    step is simpler[0] or above.reason.startswith(_LACKING)
                ):
                    found[row] = (
                        replace(own, why_not_higher=above.reason)
                        if isinstance(own, Prediction)
                        else own
                    )
        return found

    def lacking(self, today: Visits, step: Step) -> CannotAssess | None:
        """Labs that were fresh enough at the last visit may have gone stale since."""
        return _lacking(today.clinical[self._required(step)].iloc[0].isna())

    def _required(self, step: Step) -> list[str]:
        return AMAP_INPUTS if step is Step.RECALIBRATED else self.card.required

    def _with_images(self, visits: Visits, version: str) -> list[Prediction | CannotAssess]:
        reason = "No image from the year before this visit could be scored."
        if Step.IMAGES not in self.card.steps:
            reason = "No model with images has passed validation here."
        elif version != self.card.image_model_version:
            reason = "The ultrasound models have changed since the risk model was trained."
        elif visits.has_images.any():
            found = zip(self._predict(visits, Step.IMAGES), visits.has_images, strict=True)
            return [each if imaged else CannotAssess(reason) for each, imaged in found]
        return [CannotAssess(reason)] * len(visits.clinical)

    def _predict(self, visits: Visits, step: Step) -> list[Prediction | CannotAssess]:
        fusion, predictors = self.fusions[step], visits.predictors(step)
        unknown, outside = fusion.encoding.unfamiliar(predictors)
        if step is Step.RECALIBRATED:
            # A usual score can come from a kind of patient whom this clinic has never followed.
            strange = self.fusions[Step.CLINICAL].encoding.unfamiliar(
                visits.predictors(Step.CLINICAL)
            )[1]
            outside = outside.join(strange.filter([*AMAP_INPUTS, *CAUSES, "cirrhosis"]))
        unknown[self._required(step)] = visits.clinical[self._required(step)].isna()
        unknown = unknown.drop(columns=PUBLISHED_SCORE, errors="ignore")
        risks, (low, high) = fusion.risk(predictors), fusion.interval(predictors)
        if step is Step.RECALIBRATED:
            risks = {RECALIBRATED: risks["fused"]}
        horizons = self.card.horizons_years[step]
        shown = slice(horizons[-1] * STEPS_PER_YEAR)
        doubtful = (unknown.any(axis=1) | outside.any(axis=1)).to_numpy()

        def of_row(row: int) -> Prediction | CannotAssess:
            if doubtful[row]:
                return _lacking(unknown.iloc[row]) or CannotAssess(
                    f"Outside the range that it was trained on: {_labels(outside.iloc[row])}."
                )
            curves = {name: risk[row, shown] for name, risk in risks.items()}
            return Prediction(step, horizons, curves, low[row, shown], high[row, shown])

        return [of_row(row) for row in range(len(unknown))]


def _lacking(flags: pd.Series) -> CannotAssess | None:
    names = _labels(flags)
    return CannotAssess(f"{_LACKING}: {names}.") if names else None


def _labels(flags: pd.Series) -> str:
    return ", ".join(dict.fromkeys(LABELS[name] for name in flags.index[flags.astype(bool)]))
