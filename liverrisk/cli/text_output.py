"""Each command's result, which `--json` would print as it is, worded for the terminal."""

import re
from operator import itemgetter
from typing import Any

SIMULATED = "SIMULATED DATA: not evidence about patients."


def printable(text: str) -> str:
    """The text, with "?" in place of every control character but the line break.

    A file's name or a cell could otherwise hold terminal escape codes.
    """
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "?", text)


def patient_text(document: dict[str, Any]) -> str:
    """The output of `liverrisk patient`: next steps, HCC risk, scores, ultrasound and labs."""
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
        over = "over " if model.get("over") else ""
        known = [f"{over}{model[y]:.1%} in {y} y" for y in "135" if model[y] is not None]
        standing = model.get("standing", risk["standing"])
        if name == "amap":
            standing = "published rate of the risk group"
        lines.append(
            f"  {name}: {', '.join(known)} ({standing})"
            if known
            else f"  {name}: {model['reason']}"
        )
    lines += [f"  {line}" for line in (risk["reason"], *risk["in_words"]) if line]
    if ranges := risk.get("interval"):
        spans = (f"{low:.1%} to {high:.1%} in {years} y" for years, (low, high) in ranges.items())
        lines.append(f"  Likely {', '.join(spans)}.")
    lines.append("\nScores")
    for name, score in document["scores"].items():
        shown = score["reason"] or f"{score['text']}  {score['meaning']}"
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
        _lab_line(lab)
        for lab in sorted([*document["labs"], *document["unreliable_labs"]], key=itemgetter("date"))
    ]
    return "\n".join(lines)


def worklist_text(document: list[dict[str, Any]]) -> str:
    """The output of `liverrisk worklist`: a line for each thing that needs doing."""
    lines = (
        f"{row['patient_id']}  {row['due']}  {row['status']}: {row['action']}. {row['reason']}"
        for row in document
    )
    return "\n".join(lines) or "Nobody needs anything."


def score_text(document: list[dict[str, Any]]) -> str:
    """The output of `liverrisk score`: each image's scores, or why it cannot be assessed."""
    return "\n".join(
        f"{each['file']}: steatosis {_two(each['steatosis'])} (S{each['steatosis_grade']}), "
        f"fibrosis signs {_two(each['fibrosis'])} ({each['standing']})"
        if each["assessed"]
        else f"{each['file']}: cannot assess. {each['reason']}"
        for each in document
    )


def training_text(document: dict[str, Any]) -> str:
    """The output of training or importing a risk model: its C-indices, and whether it passes."""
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
    if level := document["recalibration"]:
        lines.append(level["in_words"])
    lines += document["cautions"]
    lines.append(f"`liverrisk model card {document['model_id']} FILE.pdf` writes every measure.")
    return "\n".join([*lines, _verdict(document)])


def models_text(document: list[dict[str, Any]]) -> str:
    """The output of `liverrisk model list`: a line for each risk model."""
    lines = (
        f"{each['model_id']}  {each['stored_on']}  {each['events']} with HCC  {each['state']}"
        for each in document
    )
    return "\n".join(lines) or "There is no risk model."


def head_text(document: dict[str, Any]) -> str:
    """The output of training an ultrasound classifier (a head): its accuracy and verdict."""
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
    """The output of `liverrisk train lirads`: agreement with readers by feature, and a verdict."""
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
    """The output of `liverrisk incidence`: each group's HCC rate, and its incidence by `years`."""

    def line(each: dict[str, Any]) -> str:
        limits = each["incidence_interval"]
        interval = " ({:.1%} to {:.1%})".format(*limits) if limits else ""
        share = each["reason"] or f"{each['incidence']:.1%}{interval} by {years:g} years."
        counts = "{group}: {patients:,} patients, {events:,} with HCC".format(**each)
        return f"{counts}, {each['rate_per_100_years']:.2f} per 100 person-years. {share}"

    return "\n".join(map(line, document)) or "Nobody has follow-up."


def segmentation_text(document: dict[str, Any]) -> str:
    """The output of `liverrisk segment-ct`: the liver's volume, lesion candidates and caveats."""
    cut_off = " in view; the scan cuts it off" if document["liver_cut_off"] else ""
    lines = (
        [f"{document['series']}, taken as the {document['phase']} phase"]
        if document["phase"]
        else []
    )
    lines.append(f"Liver: {document['liver_ml']:,.0f} mL{cut_off}")
    if volumes := document["segments_ml"]:
        lines.append("Segments: " + ", ".join(f"{n}: {ml:,.0f} mL" for n, ml in volumes.items()))
    lines += map(_candidate_line, document["lesions"])
    caveat = f"Every figure is {document['standing']}. Having no candidate rules nothing out."
    return "\n".join([*lines, *document["notes"], caveat])


def _candidate_line(lesion: dict[str, Any]) -> str:
    parts = ["Lesion candidate: {diameter_mm:.0f} mm, {volume_ml:,.1f} mL".format(**lesion)]
    if lesion["segments"]:
        parts.append("segment " + "/".join(map(str, lesion["segments"])))
    if lesion["vessel_distance_mm"] is not None:
        parts.append(f"{lesion['vessel_distance_mm']:.0f} mm from a large vessel inside the liver")
    return ", ".join(parts)


def _verdict(document: dict[str, Any]) -> str:
    if document["objections"]:
        return f"For research only. {' '.join(document['objections'])}"
    return "It is now in use." if document["activated"] else "It passes, and can be activated."


def _two(value: float | None) -> str:
    """A number to two decimal places, or "none"."""
    return "none" if value is None else f"{value:.2f}"


def _lab_line(lab: dict[str, Any]) -> str:
    result = lab["text"]
    if not lab["interpretation"]:
        result = f"{lab['comparator'] or ''}{lab['value']:.10g} {lab['unit']}"
    line = f"  {lab['date']}  {lab['analyte']} {result}"
    if lab["unreliable_because"]:
        return f"{line}  (unreliable: {lab['unreliable_because']})"
    return f"{line}  (conflicts with another result)" if lab["conflicting"] else line
