"""The HCC model of one registry: a fusion on clinical data, and another that adds the images."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from liverrisk.records.arrays import Floats
from liverrisk.records.errors import RefusedError
from liverrisk.records.progress import Progress
from liverrisk.records.standing import CannotAssess
from liverrisk.records.tables import Tables
from liverrisk.risk import validation
from liverrisk.risk.card import EVENTS_TO_FIT, EVENTS_TO_USE, Card, Evaluation
from liverrisk.risk.follow_up import WORK_UP_DAYS, with_follow_up
from liverrisk.risk.fusion import Fusion
from liverrisk.risk.landmarks import STEPS_PER_YEAR, Landmarks
from liverrisk.risk.visits import LABELS, Visits, known_on, visit_dates

_CORE = ["age_years", "male", "bilirubin", "albumin", "platelets", "afp"]
_CORE_IF_SHARE_KNOWN = 0.5
CLINICAL, WITH_IMAGES = "clinical", "with_images"


@dataclass(frozen=True)
class TrainingSet:
    visits: Visits
    rows: pd.DataFrame
    """The usable visits, indexed by their position in `visits`."""
    required: list[str]
    left_out: dict[str, int]

    @classmethod
    def of(cls, tables: Tables, studies: pd.DataFrame) -> "TrainingSet":
        days = visit_dates(tables)
        visits = known_on(days, tables, studies)
        known = visits.clinical[_CORE].notna()
        by_patient = known.groupby(days["patient_key"]).any().mean()
        required = [name for name in _CORE if by_patient[name] >= _CORE_IF_SHARE_KNOWN]
        complete = known[required].all(axis=1)
        rows, left_out = with_follow_up(days[complete], tables)
        left_out["lacking age, sex or a core lab result"] = int((~complete).sum())
        return cls(visits, rows, required, left_out)

    def landmarks(self, *, images: bool) -> tuple[Landmarks, Floats]:
        """With each row's aMAP."""
        rows = self.rows[self.visits.has_images[self.rows.index]] if images else self.rows
        positions = rows.index.to_numpy()
        predictors = self.visits.predictors(images=images)[positions]
        outcome = (rows[name].to_numpy() for name in ("patient_key", "years", "event"))
        return Landmarks(predictors, *outcome), self.visits.amap[positions]


@dataclass(frozen=True)
class Prediction:
    curves: dict[str, Floats]
    """By model, at the grid times that follow-up supports."""
    used_images: bool

    def at(self, model: str, years: int) -> float:
        return float(self.curves[model][years * STEPS_PER_YEAR - 1])


@dataclass(frozen=True)
class HccModel:
    card: Card
    fusions: dict[str, Fusion]

    def predict(self, visits: Visits, image_model_version: str) -> list[Prediction | CannotAssess]:
        """A visit whose images cannot be used gets the clinical model."""
        predictions = self._predict(visits, images=False)
        if (
            image_model_version == self.card.image_model_version
            and not self.card.image_objections
            and visits.has_images.any()
        ):
            for row, with_images in enumerate(self._predict(visits, images=True)):
                if visits.has_images[row] and isinstance(with_images, Prediction):
                    predictions[row] = with_images
        return predictions

    def lacking(self, today: Visits) -> CannotAssess | None:
        """Labs that were fresh enough at the last visit may have gone stale since."""
        return _lacking(today.clinical[self.card.required].iloc[0].isna())

    def _predict(self, visits: Visits, *, images: bool) -> list[Prediction | CannotAssess]:
        fusion, predictors = (
            self.fusions[WITH_IMAGES if images else CLINICAL],
            visits.predictors(images=images),
        )
        unknown, outside = fusion.encoding.unfamiliar(predictors)
        unknown[self.card.required] = visits.clinical[self.card.required].isna()
        risks = fusion.risk(predictors)
        steps = self.card.horizons_years[-1] * STEPS_PER_YEAR

        def of_row(row: int) -> Prediction | CannotAssess:
            if lacking := _lacking(unknown.iloc[row]):
                return lacking
            if names := _labels(outside.iloc[row]):
                return CannotAssess(f"Outside the range that the model was trained on: {names}.")
            return Prediction({name: risk[row, :steps] for name, risk in risks.items()}, images)

        return [of_row(row) for row in range(len(unknown))]


def _lacking(flags: pd.Series) -> CannotAssess | None:
    names = _labels(flags)
    return (
        CannotAssess(f"Not recorded, in conflict, or over a year old: {names}.") if names else None
    )


def _labels(flags: pd.Series) -> str:
    return ", ".join(dict.fromkeys(LABELS[name] for name in flags.index[flags.astype(bool)]))


def train(
    training: TrainingSet, *, simulated: bool, image_model_version: str, progress: Progress
) -> HccModel:
    clinical, amap = training.landmarks(images=False)
    if clinical.patients_with() < EVENTS_TO_FIT or not clinical.horizons_years:
        raise RefusedError(what_training_needs(clinical))
    if not (clinical.predictors.covariates.nunique() > 1).any():
        raise RefusedError("Nothing tells these patients apart. Import their ages, sexes and labs.")
    horizon = min(3, clinical.horizons_years[-1])
    risks = validation.out_of_fold(clinical, "Validating Cox and forest", progress)
    fusions = {CLINICAL: Fusion.fit(clinical)}

    imaged, imaged_amap = training.landmarks(images=True)
    with_images = without_images = None
    if imaged.patients_with() >= EVENTS_TO_FIT and imaged.horizons_years == clinical.horizons_years:
        imaged_risks = validation.out_of_fold(imaged, "Validating with images", progress)
        with_images = _evaluate(imaged_risks, imaged_amap, imaged, horizon)
        same_visits = training.visits.has_images[training.rows.index]
        without_images = validation.of_curves(risks["fused"][same_visits], imaged, horizon)
        fusions[WITH_IMAGES] = Fusion.fit(imaged)
    card = Card(
        simulated=simulated,
        image_model_version=image_model_version,
        horizons_years=clinical.horizons_years,
        calibrated_at_years=horizon,
        required=training.required,
        covariates=fusions[CLINICAL].encoding.names,
        visits_left_out=training.left_out,
        clinical=_evaluate(risks, amap, clinical, horizon),
        with_images=with_images,
        clinical_on_imaged=without_images,
    )
    return HccModel(card, fusions)


def what_training_needs(landmarks: Landmarks) -> str:
    return (
        f"Training needs {EVENTS_TO_FIT} patients who developed HCC over {WORK_UP_DAYS} days after "
        f"a visit with labs ({EVENTS_TO_USE} before the model can be used), and 20 patients "
        "followed "
        f"for a year. This registry has {landmarks.patients_with()} such patients with HCC, among "
        f"{landmarks.patients} with follow-up. Import labs and outcomes."
    )


def _evaluate(
    risks: dict[str, Floats], amap: Floats, landmarks: Landmarks, horizon: int
) -> Evaluation:
    models = {} if np.isnan(amap).any() else {"amap": validation.of_score(amap, landmarks)}
    models |= {name: validation.of_curves(risk, landmarks, horizon) for name, risk in risks.items()}
    return Evaluation(landmarks.patients, landmarks.patients_with(), len(landmarks), models)
