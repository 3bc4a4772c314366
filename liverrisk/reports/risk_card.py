"""A risk model's card as tables and sentences, for the Models page and for a PDF."""

from liverrisk.reports.palette import MODEL_STYLES
from liverrisk.reports.pdf import Page
from liverrisk.reports.risk_words import years_text
from liverrisk.risk import gates
from liverrisk.risk.card import Card
from liverrisk.risk.follow_up import ASSUMPTION
from liverrisk.risk.performance import Evaluation
from liverrisk.risk.steps import Step
from liverrisk.risk.visits import LABELS
from liverrisk.stats.bootstrap import Estimate

TOO_FEW = "Too few patients with HCC, or too little follow-up."


def state_of(card: Card, activated_by: str | None) -> str:
    if not card.steps:
        return "for research only"
    return f"{'in use' if activated_by else 'passed'}, as {card.steps[-1].label}"


def cautions(card: Card) -> list[str]:
    """Where the best step that passed is clearly wrong, short of failing it."""
    return [
        f"{name}: its risks are clearly too high or too low."
        for name, analysis in card.analyses.items()
        if card.steps and gates.miscalibrated(card.steps[-1], analysis)
    ]


def counts(evaluation: Evaluation, *, simulated: bool) -> str:
    return (
        f"{evaluation.patients:,} {'simulated ' * simulated}patients, {evaluation.events:,} with "
        f"HCC; {evaluation.visits:,} visits"
    )


def measures(evaluation: Evaluation, years: int | None = None) -> list[dict[str, str]]:
    """One row for each model, with 95% intervals."""
    years = years or evaluation.years
    return [
        {
            "Model": MODEL_STYLES[name][0],
            "Harrell's C": _cell(own.c_index, 3),
            "Uno's C": _cell(own.uno_c, 3),
            f"AUC, {years} y": _cell(own.horizons[years].auc, 3),
            f"Brier, {years} y": _cell(own.horizons[years].brier, 3, 3),
            "Observed / predicted": _cell(own.horizons[years].observed_over_expected, 2),
            "Calibration slope": _cell(own.horizons[years].calibration_slope, 2),
        }
        for name, own in evaluation.models.items()
    ]


def method(card: Card) -> dict[str, str]:
    """By heading."""
    if card.origin:
        design = (
            f"Fitted at {card.origin.clinic} on {card.origin.patients:,} patients, "
            f"{card.origin.events:,} with HCC, and applied here unchanged."
        )
    else:
        design = (
            "Five-fold cross-validation by patient. Scaling, principal components, penalties and "
            "the forest's share were all chosen inside the training folds."
        )
    if card.calendar_cut:
        design += (
            f" The split by time learns from what was known on {card.calendar_cut}, and predicts "
            "other patients' visits from then on."
        )
    shares = "; ".join(f"{share:.0%} in {step.label}" for step, share in card.forest_share.items())
    ratio, slope = (
        f"{low} to {high}" for low, high in (gates.OBSERVED_OVER_EXPECTED, gates.CALIBRATION_SLOPE)
    )
    inputs = (LABELS.get(name, name) for names in card.inputs.values() for name in names)
    return {
        "What it gives": f"The risk of a first HCC after a visit, {ASSUMPTION}, with death and "
        "transplant competing. It is never a reason to stop surveillance.",
        "Validation": f"{design} Records run to {card.records_until}. Intervals are 95%, from "
        "resampling patients. aMAP is ranked as published; its risks are recalibrated.",
        "Inputs": f"{', '.join(dict.fromkeys(inputs))}"
        + ", and principal components of the images' CNN features" * (Step.IMAGES in card.inputs)
        + ".",
        "Forest's share of the fusion": f"{shares}.",
        "Patients left out": _tally(card.patients_left_out),
        "Visits left out": _tally(card.visits_left_out),
        "Proportional hazards": "Where it was fitted. " * bool(card.origin)
        + _proportional(card.changing_effects),
        "To pass": f"Observed over predicted from {ratio}; a calibration slope from {slope}; a "
        "C-index clear of 0.5, no lower than aMAP's, and with an interval that rules out being "
        f"{gates.C_MARGIN} lower.",
    }


def card_pdf(model_id: int, card: Card, activated_by: str | None) -> bytes:
    page = Page(simulated=card.simulated, margin_mm=12)
    page.paragraph(f"HCC risk model {model_id}: {state_of(card, activated_by)}", 13, bold=True)
    page.paragraph(
        "LiverRisk is research and review software, not a medical device.", 8, after_mm=3
    )
    verdicts = {step.label: " ".join(card.objections[step]) or "Passes." for step in Step}
    if warnings := cautions(card):
        verdicts["Caution"] = " ".join(warnings)
    for heading, text in (verdicts | method(card)).items():
        page.paragraph(heading, 8.5, bold=True, after_mm=0)
        page.paragraph(text, 8.5, after_mm=1.5)
    for name, analysis in card.analyses.items():
        page.ln(2)
        page.paragraph(name, 11, bold=True)
        if analysis.clinical is None:
            page.paragraph(TOO_FEW, 8.5)
        for visits, evaluation in (
            ("All visits", analysis.clinical),
            ("Visits with images", analysis.imaged),
        ):
            for years in next(iter(evaluation.models.values())).horizons if evaluation else ():
                assert evaluation
                if page.will_page_break(45):
                    page.add_page()
                who = counts(evaluation, simulated=card.simulated)
                page.paragraph(f"{visits}, at {years_text(years)}: {who}", 8)
                page.grid(measures(evaluation, years), 5.8)
    return page.to_bytes()


def _cell(estimate: Estimate | None, decimals: int, of_limits: int = 2) -> str:
    if estimate is None:
        return "–"
    limits = f"{estimate.low:.{of_limits}f} to {estimate.high:.{of_limits}f}"
    return f"{estimate.value:.{decimals}f} ({limits})"


def _tally(reasons: dict[str, int]) -> str:
    return ("; ".join(f"{count:,} {reason}" for reason, count in reasons.items()) or "None") + "."


def _proportional(changing: dict[str, float] | None) -> str:
    if changing is None:
        return "Too few events to test."
    if not changing:
        return "No clinical input's effect was seen to change with time (Schoenfeld's test)."
    names = ", ".join(f"{LABELS.get(name, name)} (p = {p:.2g})" for name, p in changing.items())
    return (
        f"The effect changes with time for {names}, by Schoenfeld's test. The forest does not "
        "assume otherwise; check calibration at each horizon."
    )
