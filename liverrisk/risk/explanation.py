"""What raises and lowers a risk: how it moves when one factor at a time is given another value."""

from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import pandas as pd

from liverrisk.records.conventions import Units
from liverrisk.records.facts.labs import Analyte, Lab
from liverrisk.records.scans.views import ViewGroup
from liverrisk.risk.encoding import EMBEDDING
from liverrisk.risk.hcc import HccModel
from liverrisk.risk.landmarks import PUBLISHED_SCORE, UNTREATED, at_years
from liverrisk.risk.level import PUBLISHED
from liverrisk.risk.prediction import Prediction
from liverrisk.risk.steps import Tier
from liverrisk.risk.visits import AMAP_INPUTS, ANALYTES, CAUSES, LABELS, Visits

_SMALLEST_EFFECT, _SMALLEST_SHARE_OF_RISK = 0.002, 0.03
_UNKNOWN = "unknown"
_POOLED_FEATURES = "other features of the whole scan"
_FACTORS = LABELS | {UNTREATED: LABELS["hepatitis_b"]}
"""To a clinician, whether a hepatitis is treated is part of the cause."""


@dataclass(frozen=True)
class FactorEffect:
    """How much one factor, such as age or AFP, raises or lowers a patient's risk."""

    factor: str
    value: str
    earlier_value: str
    """Empty in a comparison with the typical patient."""
    change: float
    """The risk at the headline horizon, minus what it would be with the other value."""
    labs: tuple[Lab | None, Lab | None] = (None, None)
    """The two values as results, if the factor is a lab test."""

    def in_units(self, units: Units) -> "FactorEffect":
        """The same effect, with any lab results in a clinic's units."""
        now, earlier = (lab and lab.text_in(units) for lab in self.labs)
        return replace(self, value=now or self.value, earlier_value=earlier or self.earlier_value)


def effects_against_typical(
    model: HccModel | None, prediction: Prediction, visit: Visits
) -> list[FactorEffect]:
    """Each factor's effect on the risk, compared with a typical patient; the largest first.

    Typical is the mean of the visits that the model learned from. Very small effects are left out.
    A risk from aMAP's level has no such mean, and so no effects.
    """
    if model is None or prediction.step is None or prediction.step not in model.fusions:
        return []
    return _effects(
        model, prediction, visit, _typical(model, prediction.step, visit), earlier=False
    )


def effects_of_view_groups(
    model: HccModel | None, prediction: Prediction, visit: Visits
) -> list[FactorEffect]:
    """Each view group's effect on the risk, compared with a typical scan; the largest first.

    A group's scores are made typical, and the overall scores move with them. The CNN features are
    pooled over the views, and so are one effect. Empty for a risk that used no images.
    """
    if model is None or prediction.step is not Tier.IMAGES:
        return []
    typical = _typical(model, Tier.IMAGES, visit)
    to_typical = (typical.image_scores - visit.image_scores).iloc[0].fillna(0)
    groups = [each for each in ViewGroup if visit.image_scores[f"steatosis_{each}"].notna().all()]
    changed = visit[np.zeros(len(groups) + 1, int)]
    for row, group in enumerate(groups):
        for score in ("steatosis", "fibrosis"):
            changed.image_scores.loc[row, f"{score}_{group}"] += to_typical[f"{score}_{group}"]
            changed.image_scores.loc[row, score] += to_typical[f"{score}_{group}"] / len(groups)
    changed.embeddings[-1] = typical.embeddings[0]
    years = prediction.headline_years
    changes = prediction.at(years) - at_years(model.risk(changed, Tier.IMAGES), years)
    names = [*(f"the {each.label.lower()} view" for each in groups), _POOLED_FEATURES]
    effects = [FactorEffect(n, "", "", float(c)) for n, c in zip(names, changes, strict=True)]
    return _largest_first(effects, prediction.at(years))


def _typical(model: HccModel, step: Tier, visit: Visits) -> Visits:
    """A visit with the training mean of each covariate that `visit` has."""
    fitted = [each for own in (Tier.CLINICAL, step) for each in model.fusions[own].encodings]
    means = pd.Series(
        {n: mean for each in fitted for n, mean in zip(each.names, each.mean, strict=True)}
    )
    clinical, scores = (
        pd.DataFrame([means.reindex(own.columns)]).where(own.notna())
        for own in (visit.clinical, visit.image_scores)
    )
    return Visits(clinical, scores, fitted[-1].embedding_mean[None])


def _largest_first(effects: list[FactorEffect], risk: float) -> list[FactorEffect]:
    """The effects that are large enough to mention, in order of size."""
    least = max(_SMALLEST_EFFECT, _SMALLEST_SHARE_OF_RISK * risk)
    large = [each for each in effects if abs(each.change) >= least]
    return sorted(large, key=lambda effect: -abs(effect.change))


def effects_since(
    model: HccModel | None, prediction: Prediction, visit: Visits, earlier: Visits
) -> list[FactorEffect]:
    """How much each factor's change since an `earlier` visit moved the risk; the largest first."""
    effects = _effects(model, prediction, visit, earlier, earlier=True)
    # A second visit is the first to have trends, which is no change in the patient.
    return [
        each
        for each in effects
        if not (each.factor.endswith("trend") and each.earlier_value == _UNKNOWN)
    ]


def _effects(
    model: HccModel | None, prediction: Prediction, visit: Visits, other: Visits, *, earlier: bool
) -> list[FactorEffect]:
    """Give one factor at a time its value in `other`, and measure how far the risk moves."""
    step, years = prediction.step, prediction.headline_years
    names = AMAP_INPUTS
    if model and step in (Tier.CLINICAL, Tier.IMAGES):
        names = model.card.inputs[step]
    names = [name for name in names if name != PUBLISHED_SCORE] + (
        [EMBEDDING] if step is Tier.IMAGES else []
    )
    factors = {
        _FACTORS[name]: [n for n in names if _FACTORS[n] == _FACTORS[name]] for name in names
    }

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
    curves = model.risk(changed, step) if model and step else PUBLISHED.shown_risk(changed.amap)
    changes = risk - at_years(curves, years)
    effects = [
        FactorEffect(
            label,
            _value_text(members[0], visit),
            _value_text(members[0], other) if earlier else "",
            float(change),
            (_lab(members[0], visit), _lab(members[0], other) if earlier else None),
        )
        for (label, members), change in zip(factors.items(), changes, strict=True)
    ]
    return _largest_first(effects, risk)


def _lab(name: str, visit: Visits) -> Lab | None:
    """A covariate as a lab result, if it is one and is known."""
    if name not in ANALYTES or pd.isna(logarithm := visit.clinical[name].iloc[0]):
        return None
    return Lab(0, Analyte(name), date.min, float(f"{np.exp(logarithm):.6g}"))


def _value_text(name: str, visit: Visits) -> str:
    """A covariate's value at a visit, as it is shown to a clinician."""
    if name == EMBEDDING:
        return ""
    known = (visit.clinical if name in visit.clinical else visit.image_scores).iloc[0]
    if pd.isna(value := known[name]):
        return _UNKNOWN
    if name in (*CAUSES, UNTREATED):
        causes = " and ".join(cause for each, cause in CAUSES.items() if known[each] == 1)
        if known[UNTREATED] == 1:
            return f"untreated {causes}"
        return causes or "no active hepatitis B or C, alcohol or MASLD"
    if lab := _lab(name, visit):
        return lab.text
    if name.endswith("_trend"):
        return f"{np.expm1(value):+z.0%} a year"
    if name in visit.image_scores:
        return f"{value:.2f}"
    if name == "age_years":
        return str(int(value))
    return (("female", "male") if name == "male" else ("no", "yes"))[round(value)]
