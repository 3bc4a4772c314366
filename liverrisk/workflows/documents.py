"""The JSON that the command line prints. Users' scripts rely on these keys."""

from collections.abc import Iterator
from dataclasses import asdict
from datetime import date
from typing import Any

import pandas as pd

from liverrisk.clinical.mrecist import Assessment, response_to_treatment
from liverrisk.clinical.score import Score
from liverrisk.clinical.steps import Step
from liverrisk.ct.assistant_training import AssistantCard
from liverrisk.records.history import History
from liverrisk.records.imaging import steatosis_grade
from liverrisk.records.patient import DETAILS
from liverrisk.records.standing import Standing
from liverrisk.records.views import ALL_VIEWS
from liverrisk.ultrasound.head_card import HeadCard
from liverrisk.ultrasound.studies import stage_of
from liverrisk.workflows.image_changes import margin_of
from liverrisk.workflows.preview import Note, Preview
from liverrisk.workflows.review import Review
from liverrisk.workflows.risk_documents import risk_document
from liverrisk.workflows.saving import Summary
from liverrisk.workflows.scoring import ScoredFile

Document = dict[str, Any]


def import_document(summary: Summary, preview: Preview, not_assessed: list[Note]) -> Document:
    ignored = {draft.name: draft.table.unread_headers(draft.reading) for draft in preview.tables}
    return {
        "import_id": summary.batch_id,
        "stored": summary.stored,
        "duplicates": summary.duplicates,
        "skipped": summary.skipped,
        "held": summary.held,
        "refused": list(map(vars, summary.refused)),
        "holds": list(map(vars, summary.holds)),
        "not_assessed": list(map(vars, not_assessed)),
        "skipped_files": list(map(vars, preview.skipped_files)),
        "skipped_tests": dict(preview.skipped_tests),
        "ignored_columns": {name: headers for name, headers in ignored.items() if headers},
    }


def patient_document(review: Review) -> Document:
    history = review.history
    details = {field: getattr(history.patient, field) for field in DETAILS}
    return {
        "patient_id": history.patient_id,
        "as_of": history.day,
        "simulated": review.simulated,
        **details,
        "aetiology": details["aetiology"] and sorted(details["aetiology"]),
        "labs": [
            {
                "analyte": lab.analyte,
                "date": lab.date,
                "value": lab.value,
                "unit": lab.analyte.unit,
                "comparator": lab.comparator,
                "conflicting": lab.conflicting,
            }
            for lab in history.labs
        ],
        "studies": list(_studies(review)),
        "reports": list(map(_fact, history.reports)),
        "biopsies": list(map(_fact, history.biopsies)),
        "outcomes": list(map(_fact, history.outcomes)),
        "treatments": list(map(_fact, history.treatments)),
        "response": _response(history),
        "scores": {key: _score(score) for key, score in review.scores.items()},
        "risk": risk_document(review),
        "next_step": _step(review.plan.next_step, history.day),
        "other_steps": [_step(step, history.day) for step in review.plan.steps[1:]],
        "eligibility": review.plan.eligibility and vars(review.plan.eligibility),
        "notes": review.plan.notes,
    }


def score_document(scored: ScoredFile) -> Document:
    measured = scored.measurement
    viewpoint = scored.written_viewpoint or measured.suggested_viewpoint
    unmeasured = measured.steatosis is not None and measured.fibrosis is None
    return {
        "file": scored.name,
        "pane": scored.pane,
        "assessed": measured.steatosis is not None,
        "reason": measured.reason,
        "viewpoint": viewpoint,
        "view_group": viewpoint.groups[0] if viewpoint else None,
        "view_group_reason": None if viewpoint else "The viewpoint is not clear.",
        "steatosis": measured.steatosis,
        "steatosis_grade": None
        if measured.steatosis is None
        else steatosis_grade(measured.steatosis),
        "steatosis_confidences": measured.confidences,
        "fibrosis": measured.fibrosis,
        "fibrosis_reason": "Too little parenchyma is in view." if unmeasured else measured.reason,
        "standing": None if measured.steatosis is None else Standing.MEASURED,
        "coarseness": measured.coarseness,
        "roughness": measured.roughness,
        "surface": {True: "rough", False: "smooth", None: None}[measured.rough],
        "edge_angle_deg": measured.edge_angle_deg,
        "shape": measured.shape and asdict(measured.shape),
        "lesions": [
            {
                "centre_px": each.centre_px,
                "diameter_px": each.diameter_px,
                "diameter_mm": each.diameter_mm,
            }
            for each in measured.lesions
        ],
    }


def head_document(model_id: int, card: HeadCard) -> Document:
    return {
        "model_id": model_id,
        **asdict(card),
        "passes": not card.objections,
        "objections": card.objections,
    }


def assistant_document(model_id: int, card: AssistantCard) -> Document:
    orders = {order.name.lower(): asdict(each) for order, each in card.orders.items()}
    verdict = {"passes": not card.objections, "objections": card.objections}
    return {"model_id": model_id, **asdict(card), "orders": orders, **verdict}


def worklist_document(rows: pd.DataFrame) -> list[Document]:
    dated = rows.assign(due=rows["due"].dt.date, booked=rows["booked"].dt.date).astype(object)
    columns = [
        "patient_id",
        "status",
        "action",
        "reason",
        "due",
        "notes",
        "owner",
        "booked",
        "contacts",
    ]
    return [
        dict(zip(columns, row, strict=True))
        for row in dated[columns].where(dated.notna(), None).itertuples(index=False)
    ]


def _step(step: Step, day: date) -> Document:
    return {
        "action": step.action,
        "due": step.due,
        "rule": step.rule,
        "reason": step.reason(day),
        "status": step.status(day),
        "booked": step.booked,
        "owner": step.owner,
    }


def _response(history: History) -> Document:
    found = response_to_treatment(history)
    if isinstance(found, Assessment):
        return {"mrecist": found.response.name, "reason": found.because}
    return {"mrecist": None, "reason": found.reason if found else "No reading follows a treatment."}


def _fact(fact: Any) -> Document:
    return {name: value for name, value in asdict(fact).items() if name != "fact_id"}


def _studies(review: Review) -> Iterator[Document]:
    for day in review.images["date"].drop_duplicates():
        images = review.images[review.images["date"] == day]
        groups = review.studies[review.studies["date"] == day].set_index("view_group")
        study: Document = {"date": day.date()}
        for score in ("steatosis", "fibrosis"):
            values = groups[score].astype(object).where(groups[score].notna(), None)
            study[score] = {ALL_VIEWS: None} | values.to_dict()
        study["images"] = groups["images"].to_dict()
        study["margin"] = {
            score: {group: margin_of(review, score, day, group) for group in groups.index}
            for score in ("steatosis", "fibrosis")
        }
        study["fibrosis_stage"] = stage_of(groups.loc[ALL_VIEWS]) if len(groups) else None
        study["standing"] = {
            score: {group: review.standing_of(score, group) for group in groups.index}
            for score in ("steatosis", "fibrosis")
        }
        unavailable = None in (*study["steatosis"].values(), *study["fibrosis"].values())
        study["reason"] = _why_unscored(images) if unavailable else None
        yield study


def _why_unscored(images: pd.DataFrame) -> str:
    if not images["scored"].all():
        return "The images are waiting to be scored."
    if images["excluded"].all():
        return "Every image was excluded."
    return " ".join(images["reason"].dropna().unique()) or "Too little parenchyma is in view."


def _score(score: Score) -> Document:
    result = score.result
    return {
        "value": result and result.value,
        "reason": score.reason,
        "comparator": result and result.comparator,
        "group": result and result.group,
        "meaning": result and result.meaning,
        "standing": Standing.PUBLISHED,
        "inputs": [{"name": i.label, "value": i.value, "date": i.day} for i in score.inputs],
        "population": score.rule.population,
        "source": score.rule.source,
    }
