"""The command line's JSON documents as plain text."""

import re
from typing import Any

_MOST_NOTES = 20
SIMULATED = "SIMULATED DATA: not evidence about patients."


def printable(text: str) -> str:
    """A file's name or a cell could otherwise hold terminal escape codes."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "?", text)


def import_text(document: dict[str, Any]) -> str:
    counts = ", ".join(
        f"{document[name]:,} {name}" for name in ("stored", "duplicates", "skipped", "held")
    )
    number = f"Import {document['import_id']}: " if document["import_id"] else ""
    lines = [f"This registry is the demo. {SIMULATED}"] if document["simulated"] else []
    lines += [f"{number}{counts}, {len(document['refused']):,} refused."]
    sections = {"refused": "Refused", "holds": "Held", "not_assessed": "Kept, but not scored"}
    for key, title in sections.items():
        notes = document[key]
        lines += [f"{title}: {note['source']}: {note['reason']}" for note in notes[:_MOST_NOTES]]
        if len(notes) > _MOST_NOTES:
            lines.append(f"{title}: {len(notes) - _MOST_NOTES:,} more; --json lists them all.")
    if tests := list(document["skipped_tests"]):
        lines.append(f"Tests that are not used: {', '.join(tests[:_MOST_NOTES])}")
    for name, headers in document["ignored_columns"].items():
        lines.append(f"Columns that were not read in {name}: {', '.join(headers)}")
    return "\n".join(lines)


def patient_text(document: dict[str, Any]) -> str:
    lines = [SIMULATED] if document["simulated"] else []
    lines.append(f"{document['patient_id']}  {document['name'] or ''}  as of {document['as_of']}")
    for step in (document["next_step"], *document["other_steps"]):
        due = f", due {step['due']}" if step["due"] else ""
        lines.append(
            f"\n{step['status']}: {step['action']}{due}\n  {step['reason']} ({step['rule']})"
        )
    lines += [f"  {note}" for note in document["notes"]]
    lines.append("\nHCC risk")
    risk = document["risk"]
    for name, model in risk["models"].items():
        known = [f"{model[years]:.1%} in {years} y" for years in "135" if model[years] is not None]
        standing = "published rate of the risk group" if name == "amap" else risk["standing"]
        lines.append(
            f"  {name}: {', '.join(known)} ({standing})"
            if known
            else f"  {name}: {model['reason']}"
        )
    lines += [f"  {line}" for line in ([risk["reason"]] if risk["reason"] else risk["in_words"])]
    lines.append("\nScores")
    for name, score in document["scores"].items():
        value = score["value"]
        shown = score["reason"] or f"{score['comparator'] or ''}{value:.4g}  {score['meaning']}"
        lines.append(f"  {name}: {shown}")
    lines.append("\nUltrasound, from 0 to 1")
    for study in document["studies"]:
        scores = "; ".join(
            f"{name} " + ", ".join(f"{group} {_two(value)}" for group, value in study[name].items())
            for name in ("steatosis", "fibrosis")
        )
        lines.append(f"  {study['date']}  {scores}  {study['reason'] or ''}".rstrip())
    lines.append("\nLabs")
    lines += [
        f"  {lab['date']}  {lab['analyte']} {lab['comparator'] or ''}{lab['value']:.10g} "
        f"{lab['unit']}" + ("  (conflicts with another result)" if lab["conflicting"] else "")
        for lab in document["labs"]
    ]
    return "\n".join(lines)


def worklist_text(document: list[dict[str, Any]]) -> str:
    lines = (
        f"{row['patient_id']}  {row['due']}  {row['status']}: {row['action']}. {row['reason']}"
        for row in document
    )
    return "\n".join(lines) or "Nobody needs anything."


def score_text(document: list[dict[str, Any]]) -> str:
    return "\n".join(
        f"{each['file']}: steatosis {_two(each['steatosis'])} (S{each['steatosis_grade']}), "
        f"fibrosis signs {_two(each['fibrosis'])} ({each['standing']})"
        if each["assessed"]
        else f"{each['file']}: cannot assess. {each['reason']}"
        for each in document
    )


def training_text(document: dict[str, Any]) -> str:
    lines = [SIMULATED] if document["simulated"] else []
    lines.append("Model {model_id}: {patients} patients, {events} with HCC".format(**document))
    lines += [
        f"  {name}: C {model['c_index']:.3f} ({' to '.join(map(_two, model['c_index_interval']))})"
        for name, model in document["models"].items()
        if model["c_index"] is not None
    ]
    lines += [
        f"{step['label']}: {' '.join(step['objections']) or 'Passes.'}"
        for step in document["steps"].values()
    ]
    lines += document["cautions"]
    lines.append(f"`liverrisk model card {document['model_id']} FILE.pdf` writes every measure.")
    return "\n".join([*lines, _verdict(document)])


def models_text(document: list[dict[str, Any]]) -> str:
    lines = (
        f"{each['model_id']}  {each['stored_on']}  {each['events']} with HCC  {each['state']}"
        for each in document
    )
    return "\n".join(lines) or "There is no risk model."


def head_text(document: dict[str, Any]) -> str:
    lines = [SIMULATED] if document["simulated"] else []
    lines.append(
        f"{document['task']}: {document['patients']} patients, {document['images']} images"
    )
    for name, own in document["accuracy"].items():
        interval = f"{_two(own['auc']['low'])} to {_two(own['auc']['high'])}"
        lines.append(
            f"  {name}: AUC {_two(own['auc']['value'])} ({interval}), sensitivity "
            f"{_two(own['sensitivity'])}, specificity {_two(own['specificity'])}; classical AUC "
            f"{_two(document['baseline'][name]['auc']['value'])}"
        )
    if document["trend_p"] is not None:
        lines.append(f"  Jonckheere-Terpstra trend: p = {document['trend_p']:.2g}")
    lines.append(_verdict(document))
    if "contour" in document:
        lines.append(
            head_text(document["contour"]) if document["contour"] else document["contour_reason"]
        )
    return "\n".join(lines)


def assistant_text(document: dict[str, Any]) -> str:
    lines = [SIMULATED] if document["simulated"] else []
    lines.append("{observations} observations in {patients} patients".format(**document))
    for name, own in document["features"].items():
        measures = (
            "{0} {value:.2f} ({low:.2f} to {high:.2f})".format(each, **own[each])
            for each in ("sensitivity", "specificity", "kappa")
        )
        lines.append(f"  {name}: {', '.join(measures)}")
    return "\n".join([*lines, _verdict(document)])


def incidence_text(document: list[dict[str, Any]], years: float) -> str:
    def line(each: dict[str, Any]) -> str:
        limits = each["incidence_interval"]
        interval = " ({:.1%} to {:.1%})".format(*limits) if limits else ""
        share = each["reason"] or f"{each['incidence']:.1%}{interval} by {years:g} years."
        counts = "{group}: {patients:,} patients, {events:,} with HCC".format(**each)
        return f"{counts}, {each['rate_per_100_years']:.2f} per 100 person-years. {share}"

    return "\n".join(map(line, document)) or "Nobody has follow-up."


def segmentation_text(document: dict[str, Any]) -> str:
    cut_off = " in view; the scan cuts it off" * document["liver_cut_off"]
    lines = [f"{document['series']}, taken as the {document['phase']} phase"] * bool(
        document["phase"]
    )
    lines.append(f"Liver: {document['liver_ml']:,.0f} mL{cut_off} ({document['standing']})")
    lines += [
        "Lesion candidate: {diameter_mm:.0f} mm, {volume_ml:,.1f} mL".format(**each)
        for each in document["lesions"]
    ]
    return "\n".join(
        [
            *lines,
            *document["notes"],
            "Having no candidate rules nothing out. Vessels are not validated.",
        ]
    )


def _verdict(document: dict[str, Any]) -> str:
    if document["objections"]:
        return f"For research only. {' '.join(document['objections'])}"
    return "It is now in use." if document["activated"] else "It passes, and can be activated."


def _two(value: float | None) -> str:
    return "none" if value is None else f"{value:.2f}"
