"""Fit and validate every step that a registry has events for, or validate another clinic's."""

from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd

from liverrisk.records.errors import RefusedError
from liverrisk.records.progress import Progress, tracked
from liverrisk.risk import gates
from liverrisk.risk.analyses import CALENDAR, EVERYONE, Analysis, Judged, named
from liverrisk.risk.card import Card
from liverrisk.risk.fusion import Fusion
from liverrisk.risk.hcc import HccModel
from liverrisk.risk.landmarks import FOLLOWED_FOR_HORIZON, HORIZONS_YEARS, Landmarks
from liverrisk.risk.proportional import changing_effects
from liverrisk.risk.steps import EVENTS_TO_FIT, Step
from liverrisk.risk.training_set import TrainingSet
from liverrisk.risk.validation import Risks, out_of_fold

EVENTS_TO_VALIDATE = 25
"""For a model that was fitted elsewhere."""
_UNLIKE = "Too few patients here are like those it was fitted on, and have all of its inputs."


def train(
    training: TrainingSet,
    today: date,
    *,
    simulated: bool,
    image_model_version: str,
    progress: Progress,
) -> HccModel:
    _check_enough(training.outcomes, "Training")
    if not (training.visits.clinical.nunique() > 1).any():
        raise RefusedError("Nothing tells these patients apart. Import their ages, sexes and labs.")
    cut = training.recent_from
    years_to_cut = ((cut - training.rows["date"]).dt.days / 365.25).to_numpy()
    fusions, horizons = dict[Step, Fusion](), dict[Step, list[int]]()
    risks, later, later_horizons = Risks(), Risks(), list(HORIZONS_YEARS)
    for step in Step:
        rows, forests = training.rows_for(step), step is not Step.RECALIBRATED
        if not _can_fit(training.outcomes[rows]):
            continue
        landmarks = training.landmarks(step)
        stage = f"Validating {step.label}"
        risks |= named(
            step, out_of_fold(landmarks, forests=forests, stage=stage, progress=progress), rows
        )
        to_cut = years_to_cut[rows]
        before = training.outcomes[rows].censored_after(to_cut)[to_cut > 0]
        if _can_fit(before):
            found = out_of_fold(
                landmarks,
                forests=forests,
                years_to_cut=to_cut,
                stage=f"{stage}, by calendar time",
                progress=progress,
            )
            later |= named(step, found, rows)
            later_horizons = [years for years in later_horizons if years in before.horizons_years]
        for _ in tracked([step], f"Fitting {step.label}", progress):
            fusions[step], horizons[step] = (
                Fusion.fit(landmarks, forests=forests),
                landmarks.horizons_years,
            )

    progress("Working out intervals", 0, 1)
    judged = Judged(training, risks, horizons[Step.CLINICAL])
    analyses = judged.analyses()
    analyses[CALENDAR] = Judged(training, later, later_horizons).analysis() if later else Analysis()
    objections = _objections(judged, analyses, {step: step.events_needed for step in Step})
    card = Card(
        simulated=simulated,
        records_until=today,
        image_model_version=image_model_version,
        horizons_years=horizons,
        required=training.required,
        inputs={step: fusion.encoding.names for step, fusion in fusions.items()},
        forest_share={step: each.forest_share for step, each in fusions.items() if each.forest},
        patients_left_out=training.patients_left_out,
        visits_left_out=training.visits_left_out,
        analyses=analyses,
        calendar_cut=cut.date() if analyses[CALENDAR].clinical else None,
        as_used=None if objections[Step.IMAGES] else judged.as_used(horizons[Step.IMAGES]),
        changing_effects=changing_effects(training.landmarks(Step.CLINICAL)),
        objections=objections,
    )
    progress("Working out intervals", 1, 1)
    return HccModel(card, fusions)


def validate_imported(
    model: HccModel, training: TrainingSet, today: date, image_model_version: str
) -> HccModel:
    """As it is, with nothing refitted. A step that failed at home cannot pass here."""
    _check_enough(training.outcomes, "Validating another clinic's model")
    card, risks, left_out = model.card, Risks(), dict(training.visits_left_out)
    fusions = {
        step: fusion
        for step, fusion in model.fusions.items()
        if step is not Step.IMAGES or card.image_model_version == image_model_version
    }
    horizons = {step: card.horizons_years[step] for step in fusions}
    for step, fusion in fusions.items():
        if not (rows := training.rows_for(step).copy()).any():
            continue
        predictors = training.landmarks(step).predictors
        familiar = ~pd.concat(fusion.encoding.unfamiliar(predictors), axis=1).any(axis=1).to_numpy()
        rows[rows] = familiar
        # Steps are compared on the visits that they share, so one that few visits suit is left out.
        if (step is Step.RECALIBRATED or not card.objections[step]) and _can_fit(
            training.outcomes[rows]
        ):
            risks |= named(step, fusion.risk(predictors[familiar]), rows)
            horizons[step] = [
                h for h in horizons[step] if h in training.outcomes[rows].horizons_years
            ]
            if step is not Step.IMAGES and not familiar.all():
                left_out["outside its range, or lacking one of its inputs"] = int((~familiar).sum())
    if not risks:
        raise RefusedError(_UNLIKE)

    judged = Judged(training, risks, horizons[Step.CLINICAL])
    analyses = judged.analyses()
    if analyses[EVERYONE].clinical is None:
        raise RefusedError(_UNLIKE)
    objections = _objections(judged, analyses, dict.fromkeys(Step, EVENTS_TO_VALIDATE))
    for step in Step:
        if card.objections[step]:
            objections[step] = ["It did not pass at the clinic where it was fitted."]
        elif step not in fusions:
            objections[step] = ["It was fitted on scores from other ultrasound models than these."]
    card = replace(
        card,
        records_until=today,
        horizons_years=horizons,
        patients_left_out=training.patients_left_out,
        visits_left_out=left_out,
        analyses=analyses,
        calendar_cut=None,
        as_used=None if objections[Step.IMAGES] else judged.as_used(horizons[Step.IMAGES]),
        objections=objections,
    )
    return HccModel(card, fusions)


def _objections(
    judged: Judged, analyses: dict[str, Analysis], needed: dict[Step, int]
) -> dict[Step, list[str]]:
    training, curves = judged.training, judged.risks.get("fused", judged.risks.get("amap"))
    selective = True
    if curves is not None:
        rows = np.isfinite(curves[:, 0])
        year = training.rows["date"].dt.year.to_numpy()
        selective = gates.kept_selectively(
            training.visits.has_images[rows], curves[rows], training.outcomes[rows], year[rows]
        )
    return {
        step: gates.objections(step, analyses, needed[step], selective=selective) for step in Step
    }


def _can_fit(landmarks: Landmarks) -> bool:
    return landmarks.patients_with() >= EVENTS_TO_FIT and bool(landmarks.horizons_years)


def _check_enough(landmarks: Landmarks, what: str) -> None:
    if not _can_fit(landmarks):
        raise RefusedError(
            f"{what} needs {EVENTS_TO_FIT} patients who developed HCC after a visit with labs "
            f"({Step.RECALIBRATED.events_needed} before a model can be used), and "
            f"{FOLLOWED_FOR_HORIZON} patients followed for a year. This registry has "
            f"{landmarks.patients_with()} such patients with HCC, among {landmarks.patients} with "
            "follow-up. Import labs and outcomes."
        )
