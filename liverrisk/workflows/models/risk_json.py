"""The JSON about risks and risk models. Users' scripts rely on these keys."""

from dataclasses import asdict
from typing import Any

from liverrisk.clinical.scores.amap import FIVE_YEAR_RATES
from liverrisk.records.standing import CannotAssess
from liverrisk.reports import risk_words
from liverrisk.reports.risk_card import TOO_FEW, cautions, level_text, state_of
from liverrisk.risk.card import Card
from liverrisk.risk.explanation import FactorEffect
from liverrisk.risk.hcc import HccModel
from liverrisk.risk.landmarks import HORIZONS_YEARS, at_years
from liverrisk.risk.prediction import PERSONAL, RECALIBRATED, Prediction
from liverrisk.risk.steps import Tier
from liverrisk.risk.validation.performance import Evaluation
from liverrisk.stats.bootstrap import Estimate
from liverrisk.workflows.models.catalogue import TrainedModel
from liverrisk.workflows.patient.review import Review
from liverrisk.workflows.patient.risk import Risk

Document = dict[str, Any]


def risk_document(review: Review) -> Document:
    """A patient's risk of HCC as JSON: aMAP's published figures, and the registry model's."""
    risk, latest, amap = review.risk, review.risk.latest, review.scores["amap"]
    rate = FIVE_YEAR_RATES[str(amap.result.group)].rate if amap.result else None
    reason = amap.reason or "Only a five-year rate is published, and it is the risk group's."
    models: Document = {
        "amap": {"1": None, "3": None, "5": rate, "reason": reason},
        PERSONAL: _figures(risk.published, PERSONAL),
    }
    document: Document = {
        "standing": risk.standing,
        "models": models,
        "rank": risk.rank and asdict(risk.rank),
        "group_figure": risk.group and asdict(risk.group),
        "last_estimate": None,
        "in_words": risk_sentences(risk),
    }
    if risk.last_estimate:
        day, last = risk.last_estimate
        document["last_estimate"] = {"date": day, **_figures(last, last.model)}
    if isinstance(latest, CannotAssess):
        return document | {"reason": latest.reason}
    models |= {name: _figures(latest, name) for name in latest.curves}
    without = latest.without_images
    return document | {
        "date": risk.day,
        "model_id": risk.model_id,
        "step": latest.step or "published",
        "assumes": f"The risk of HCC, {risk_words.assumption_text(latest)}.",
        "used_images": latest.step is Tier.IMAGES,
        "without_images": None
        if without is None
        else {str(years): float(at_years(without, years)) for years in latest.horizons_years},
        "view_groups": list(map(_effect, risk.view_groups)),
        "step_reason": latest.why_not_higher,
        "interval": _intervals(latest),
        "factors": list(map(_effect, risk.factors)),
        "changes": None if risk.changes is None else list(map(_effect, risk.changes)),
        "reason": None,
    }


def _effect(effect: FactorEffect) -> Document:
    return {name: getattr(effect, name) for name in ("factor", "value", "earlier_value", "change")}


def _figures(found: Prediction | CannotAssess, name: str) -> Document:
    """One model's risk at each horizon. aMAP's estimates also have their range and standing."""
    figures: Document = dict.fromkeys(map(str, HORIZONS_YEARS))
    if isinstance(found, CannotAssess):
        return figures | {"reason": found.reason}
    figures |= {str(years): found.at(years, name) for years in found.horizons_years}
    if None in figures.values():
        figures["reason"] = "Too few patients have been followed for that long."
    if name in (PERSONAL, RECALIBRATED):
        figures |= {
            "interval": _intervals(found),
            "over": found.is_over,
            "standing": found.standing,
        }
    return figures


def _intervals(prediction: Prediction) -> Document:
    return {str(years): prediction.interval(years) for years in prediction.horizons_years}


def risk_sentences(risk: Risk) -> list[str]:
    """Sentences that give a patient's risk, the answer first, or what stands in its place."""
    latest, group, last = risk.latest, risk.group, risk.last_estimate
    if isinstance(latest, CannotAssess):
        lines = [
            risk_words.group_sentence(group) if group else None,
            risk_words.last_estimate_sentence(*last) if last else None,
        ]
    else:
        lines = [
            risk_words.frequency_sentence(latest),
            risk_words.ASSUMES_ANTIVIRALS if risk.assumes_antivirals else None,
            risk_words.LEAVES_OUT_HEPATITIS_D if risk.has_hepatitis_d else None,
            f"It rests on labs from as long ago as {risk.old_lab_day}."
            if risk.old_lab_day
            else None,
            risk_words.models_line(latest) or risk_words.horizons_line(latest),
            risk_words.images_line(latest, risk.view_groups),
            *risk_words.factor_lines(risk.factors),
            risk_words.change_line(*risk.previous, latest, risk.changes) if risk.previous else None,
            risk.rank.text if risk.rank else None,
        ]
    return [line for line in lines if line]


def training_document(model_id: int, card: Card) -> Document:
    """A trained or imported risk model's validation results as JSON, with whether it passes."""
    return {
        "model_id": model_id,
        "simulated": card.simulated,
        "origin": card.origin and asdict(card.origin),
        **evaluation_document(card.evaluation),
        "analyses": {
            name: {
                "clinical": each.clinical and evaluation_document(each.clinical),
                "with_images": each.imaged and evaluation_document(each.imaged),
                "clinical_reason": None if each.clinical else TOO_FEW,
                "with_images_reason": None if each.imaged else f"With images: {TOO_FEW}",
            }
            for name, each in card.analyses.items()
        },
        "steps": {
            step: {
                "label": step.label,
                "objections": card.objections[step],
                "inputs": card.inputs.get(step, []),
                "horizons_years": card.horizons_years.get(step, []),
                "forest_share": card.forest_share.get(step, 0),
            }
            for step in Tier
        },
        "recalibration": _recalibration_document(card),
        "patients_left_out": card.patients_left_out,
        "visits_left_out": card.visits_left_out,
        "changing_effects": card.changing_effects,
        "step": card.steps[-1] if card.steps else None,
        "uses_images": Tier.IMAGES in card.steps,
        "cautions": cautions(card),
        "passes": not card.refusal,
        "objections": card.refusal,
    }


def _recalibration_document(card: Card) -> Document | None:
    if not (found := card.recalibration):
        return None
    return {
        "observed": found.observed,
        "expected": found.expected,
        "person_years": found.person_years,
        **_measures(level=found.level.ratio, slope=found.slope),
        "in_words": level_text(card),
    }


def listing_document(stored: TrainedModel[HccModel, Card]) -> Document:
    """A stored risk model's entry in the list of models, as JSON."""
    card = stored.card
    return {
        "model_id": stored.model_id,
        "stored_on": stored.trained_at.date(),
        "events": card.evaluation.events,
        "state": state_of(card, stored.activated_by),
        "in_use": bool(stored.activated_by),
        "simulated": card.simulated,
    }


def evaluation_document(evaluation: Evaluation) -> Document:
    """Each model's discrimination, calibration and net benefit, with intervals, as JSON."""
    models: Document = {"amap": {"c_index": None, "reason": "Some visits lack its inputs."}}
    for name, own in evaluation.models.items():
        horizons = {str(years): _measures(**vars(each)) for years, each in own.horizons.items()}
        models[name] = {
            **_measures(c_index=own.c_index, uno_c=own.uno_c),
            **horizons[str(evaluation.years)],
            "horizons": horizons,
        }
        if own.calibration:
            models[name]["calibration"] = [
                {"predicted": risk, **_measures(observed=seen)} for risk, seen in own.calibration
            ]
            models[name]["decision_curve"] = [
                {"threshold": threshold, **_measures(net_benefit=benefit)}
                for threshold, benefit in zip(evaluation.thresholds, own.net_benefit, strict=True)
            ]
    counts = {name: getattr(evaluation, name) for name in ("patients", "events", "visits", "years")}
    return {**counts, "models": models}


def _measures(**estimates: Estimate | None) -> Document:
    document: Document = {}
    for name, each in estimates.items():
        document[name] = each and each.value
        document[f"{name}_interval"] = each and [each.low, each.high]
        if each is None:
            document[f"{name}_reason"] = "These visits are too few to give it."
    return document
