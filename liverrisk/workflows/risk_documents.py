"""The JSON about risks and risk models. Users' scripts rely on these keys."""

from dataclasses import asdict
from typing import Any

from liverrisk.clinical.amap import FIVE_YEAR_RATES
from liverrisk.records.standing import CannotAssess, Standing
from liverrisk.registry.trained_models import StoredModel
from liverrisk.reports import risk_words
from liverrisk.reports.risk_card import TOO_FEW, cautions, state_of
from liverrisk.risk.card import Card
from liverrisk.risk.follow_up import ASSUMPTION
from liverrisk.risk.landmarks import HORIZONS_YEARS
from liverrisk.risk.performance import Evaluation
from liverrisk.risk.steps import Step
from liverrisk.stats.bootstrap import Estimate
from liverrisk.workflows.patient_risk import Risk
from liverrisk.workflows.review import Review
from liverrisk.workflows.risk_models import card_of

Document = dict[str, Any]


def risk_document(review: Review) -> Document:
    risk, latest, amap = review.risk, review.risk.latest, review.scores["amap"]
    rate = FIVE_YEAR_RATES[str(amap.result.group)].rate if amap.result else None
    reason = amap.reason or "Only a five-year rate is published, and it is the risk group's."
    models: Document = {"amap": {"1": None, "3": None, "5": rate, "reason": reason}}
    if isinstance(latest, CannotAssess):
        return {"standing": Standing.PUBLISHED, "models": models, "reason": latest.reason}
    for name in latest.curves:
        models[name] = {
            str(years): latest.at(years, name) if years in latest.horizons_years else None
            for years in HORIZONS_YEARS
        }
        if None in models[name].values():
            models[name]["reason"] = "Too few patients have been followed for that long."
    return {
        "standing": risk.standing,
        "date": risk.day,
        "model_id": risk.model_id,
        "step": latest.step,
        "assumes": f"The risk of HCC, {ASSUMPTION}.",
        "used_images": latest.step is Step.IMAGES,
        "step_reason": latest.why_not_higher,
        "models": models,
        "interval": {str(years): latest.interval(years) for years in latest.horizons_years},
        "factors": list(map(asdict, risk.factors)),
        "changes": risk.changes and list(map(asdict, risk.changes)),
        "in_words": in_words(risk),
        "reason": None,
    }


def in_words(risk: Risk) -> list[str]:
    if isinstance(risk.latest, CannotAssess):
        return []
    lines = [risk_words.in_a_hundred(risk.latest), *risk_words.factor_lines(risk.factors)]
    if risk.previous:
        lines.append(risk_words.change_line(*risk.previous, risk.changes))
    return lines


def training_document(model_id: int, card: Card) -> Document:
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
            for step in Step
        },
        "patients_left_out": card.patients_left_out,
        "visits_left_out": card.visits_left_out,
        "changing_effects": card.changing_effects,
        "step": card.steps[-1] if card.steps else None,
        "uses_images": Step.IMAGES in card.steps,
        "cautions": cautions(card),
        "passes": not card.refusal,
        "objections": card.refusal,
    }


def listed_model(stored: StoredModel) -> Document:
    card = card_of(stored)
    return {
        "model_id": stored.model_id,
        "stored_on": stored.trained_at.date(),
        "events": card.evaluation.events,
        "state": state_of(card, stored.activated_by),
        "in_use": bool(stored.activated_by),
        "simulated": card.simulated,
    }


def evaluation_document(evaluation: Evaluation) -> Document:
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
