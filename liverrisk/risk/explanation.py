"""What raises and lowers a risk: how it moves when one factor at a time is given another value."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from liverrisk.records.labs import Analyte, Lab
from liverrisk.risk.encoding import EMBEDDING
from liverrisk.risk.hcc import HccModel, Prediction
from liverrisk.risk.landmarks import PUBLISHED_SCORE, at_years
from liverrisk.risk.steps import Step
from liverrisk.risk.visits import AMAP_INPUTS, ANALYTES, CAUSES, LABELS, Visits

_SMALLEST_EFFECT, _SMALLEST_SHARE_OF_RISK = 0.002, 0.03
_UNKNOWN = "unknown"


@dataclass(frozen=True)
class Effect:
    factor: str
    value: str
    earlier_value: str
    """Empty in a comparison with the typical patient."""
    change: float
    """In the risk at the headline horizon."""


def against_typical(model: HccModel, prediction: Prediction, visit: Visits) -> list[Effect]:
    """Against the mean of the visits that the model learned from. The largest comes first."""
    fitted = [model.fusions[step].encoding for step in (Step.CLINICAL, prediction.step)]
    means = pd.Series(
        {n: mean for each in fitted for n, mean in zip(each.names, each.mean, strict=True)}
    )
    clinical, scores = (
        pd.DataFrame([means.reindex(own.columns)]).where(own.notna())
        for own in (visit.clinical, visit.image_scores)
    )
    typical = Visits(clinical, scores, fitted[-1].embedding_mean[None])
    return _effects(model, prediction, visit, typical, earlier=False)


def since(model: HccModel, prediction: Prediction, visit: Visits, earlier: Visits) -> list[Effect]:
    effects = _effects(model, prediction, visit, earlier, earlier=True)
    # A second visit is the first to have trends, which is no change in the patient.
    return [
        each
        for each in effects
        if not (each.factor.endswith("trend") and each.earlier_value == _UNKNOWN)
    ]


def _effects(
    model: HccModel, prediction: Prediction, visit: Visits, other: Visits, *, earlier: bool
) -> list[Effect]:
    step, years = prediction.step, prediction.headline_years
    fusion = model.fusions[step]
    names = AMAP_INPUTS if step is Step.RECALIBRATED else fusion.encoding.names
    names = [name for name in names if name != PUBLISHED_SCORE] + [EMBEDDING] * (
        step is Step.IMAGES
    )
    factors = {LABELS[name]: [n for n in names if LABELS[n] == LABELS[name]] for name in names}

    changed = visit[np.zeros(len(factors), int)]
    for row, members in enumerate(factors.values()):
        for own, theirs in (
            (changed.clinical, other.clinical),
            (changed.image_scores, other.image_scores),
        ):
            for column in own.columns.intersection(members):
                own.loc[row, column] = theirs[column].iloc[0]
        if members == [EMBEDDING]:
            changed.embeddings[row] = other.embeddings[0]
    risk = prediction.at(years)
    changes = risk - at_years(fusion.risk(changed.predictors(step))["fused"], years)
    effects = [
        Effect(label, _text(members[0], visit), _text(members[0], other) * earlier, float(change))
        for (label, members), change in zip(factors.items(), changes, strict=True)
        if abs(change) >= max(_SMALLEST_EFFECT, _SMALLEST_SHARE_OF_RISK * risk)
    ]
    return sorted(effects, key=lambda effect: -abs(effect.change))


def _text(name: str, visit: Visits) -> str:
    known = pd.concat([visit.clinical.iloc[0], visit.image_scores.iloc[0]])
    if name == EMBEDDING:
        return ""
    if pd.isna(value := known[name]):
        return _UNKNOWN
    if name in CAUSES:
        return " and ".join(cause for each, cause in CAUSES.items() if known[each] == 1) or "other"
    if name in ANALYTES:
        return Lab(0, Analyte(name), date.min, float(f"{np.exp(value):.6g}")).text
    if name.endswith("_trend"):
        return f"{np.expm1(value):+z.0%} a year"
    if name in visit.image_scores:
        return f"{value:.2f}"
    if name == "age_years":
        return str(int(value))
    return (("female", "male") if name == "male" else ("no", "yes"))[round(value)]
