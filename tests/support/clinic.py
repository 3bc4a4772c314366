"""Patient 007's record, entered and corrected as a clinician would."""

from datetime import date, timedelta

from liverrisk.records.facts.actions import Channel, ContactOutcome
from liverrisk.records.facts.findings import (
    Findings,
    Modality,
    Observation,
    UsCategory,
    Visualisation,
)
from liverrisk.records.facts.tumour import (
    Answer,
    Appearance,
    Feature,
    LesionReading,
    Lirads,
    Reading,
)
from liverrisk.workflows.patient.recording import Recorder
from liverrisk.workflows.worklist.actions import Contact, FollowUp
from tests.support.common import LAB_HEADER, TESTER, TODAY, bring, history

PHONED = Contact(Channel.PHONE, ContactOutcome.NO_ANSWER, "Phoned")


def day(text):
    """From "month-day" in 2026, or from a whole date."""
    return date.fromisoformat(text if len(text) > 5 else f"2026-{text}")


def recorder(registry, corrects=None, today=TODAY):
    return Recorder(registry, TESTER, "007", today, corrects and corrects.fact_id, "Mistyped")


def afp(registry, on, value, corrects=None, today=TODAY):
    recorder(registry, corrects, today).results(day(on), (("afp", str(value), "ng/mL"),))
    return max(history(registry, day=today).labs, key=lambda lab: lab.fact_id)


def ultrasound(registry, on, *sizes_mm, corrects=None, view="A", **signs):
    findings = Findings(tuple(map(Observation, sizes_mm)), **signs)
    positive = findings.new_thrombus or max(sizes_mm, default=0) >= 10
    category = UsCategory("US-3" if positive else "US-2" if sizes_mm else "US-1")
    recorder(registry, corrects).ultrasound(day(on), category, Visualisation(view), findings)
    return newest_report(registry)


def ct(registry, on, category, size_mm=None, corrects=None):
    recorder(registry, corrects).diagnostic(day(on), Modality.CT, Lirads(category), size_mm)
    return newest_report(registry)


def enhancing(size_mm, number=1, *, washout=False):
    features = dict.fromkeys(Feature, Answer.ABSENT) | {Feature.APHE: Answer.PRESENT}
    if washout:
        features[Feature.WASHOUT] = Answer.PRESENT
    return LesionReading(number, Appearance.MAJOR_FEATURES, size_mm, features)


def reading(registry, on, *lesions, corrects=None, spread=False):
    recorder(registry, corrects).reading(day(on), Modality.CT, Reading(lesions, spread=spread))
    return newest_report(registry)


def newest_report(registry):
    return max(history(registry).reports, key=lambda report: report.fact_id)


def follow_up(registry, today=TODAY):
    return FollowUp(registry, TESTER, "007", today)


def next_step(registry, today=TODAY):
    return follow_up(registry, today).plan().next_step


def actions(registry, today=TODAY):
    return [step.action for step in follow_up(registry, today).plan().steps]


def close(registry, reason="Explained elsewhere"):
    follow_up(registry).close(next_step(registry), reason)


def overdue_clinic(registry, count, today):
    """Add patients who are overdue, and alike but for platelets. Returns IDs, highest risk first.

    That order is not the order of their IDs, or of how overdue they are.
    """
    ids = [f"R{number * 37 % 101:03}" for number in range(count)]
    people = "patient_id,name,birth_date,sex,aetiology,cirrhosis,address\n"
    scans, results = "patient_id,date,category\n", LAB_HEADER
    for place, each in enumerate(ids):
        seen = today - timedelta(200 + place * 7 % 11)
        people += f'{each},"MCTEST, ANN",{today.year - 55}-01-01,F,alcohol,yes,{each} Test Road\n'
        scans += f"{each},{seen},US-1\n"
        for result in (
            f"platelets,{90 + 2 * place},10^9/L",
            "albumin,40,g/L",
            "bilirubin,15,umol/L",
        ):
            results += f"{each},{seen},{result}\n"
    bring(registry, {"people": people, "scans": scans, "results": results}, today)
    return ids
