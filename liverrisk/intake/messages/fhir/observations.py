"""Turn a FHIR Observation into lab results."""

from dataclasses import replace

from liverrisk.intake.cells.text import Cell
from liverrisk.intake.labs import loinc
from liverrisk.intake.labs.specimens import is_other_specimen, names_blood, specimen_cell
from liverrisk.intake.labs.synonyms import telling_name
from liverrisk.intake.labs.units import is_unit
from liverrisk.intake.messages.as_sheet import MessageResult, PatientCells, off_scale_sign
from liverrisk.intake.messages.fhir.patients import subject_of
from liverrisk.intake.messages.fhir.resources import Json, Resource
from liverrisk.records.facts.labs import WHOLE_ORDER, LabStatus, MessageFormat

WITHDRAWN = ("cancelled", "entered-in-error")
_REVISED = ("amended", "corrected")


def cancellation(
    observation_id: str, server: str, subject: PatientCells, *, time: str = "", version: str = ""
) -> MessageResult:
    """A result that cancels all of an Observation, whatever its test and date."""
    return MessageResult(
        patient_id=subject.patient_id,
        name=subject.name,
        birth_date=subject.birth_date,
        sex=subject.sex,
        date="",
        test=WHOLE_ORDER,
        status=LabStatus.CANCELLED,
        order_ref=observation_id,
        issued=time,
        message_format=MessageFormat.FHIR,
        message_sender=server,
        message_version=version,
        message_sent=time,
    )


def results_of(observation: Resource, parents: list[Resource]) -> list[MessageResult]:
    """An Observation's lab results: its own value, and each of its components'.

    Empty for a panel that has no value of its own. `parents` are the panels and the report that
    list it, nearest first. They supply what it lacks.
    """
    json, lineage = observation.json, [observation, *parents]
    subjects = (subject_of(each) for each in lineage if each.json.get("subject"))
    whole = cancellation(
        observation_id(observation),
        observation.server,
        next(subjects, PatientCells()),
        time=str(json.get("meta", {}).get("lastUpdated", "")),
        version=observation.version,
    )
    specimens = next(filter(None, map(_specimens, lineage)), [])
    collected = {time for _, time in specimens} - {""}
    effective = next(filter(None, (effective_time(each.json) for each in lineage)), "")
    shared = replace(
        whole,
        date=collected.pop() if len(collected) == 1 else effective,
        status=_status(observation, parents),
        issued=next((str(each.json["issued"]) for each in lineage if "issued" in each.json), ""),
        specimen=specimen_cell(
            [text for text, _ in specimens],
            panel=" ".join(_panel(each.json.get("code", {})) for each in parents),
        ),
    )
    if shared.status == LabStatus.CANCELLED and shared.order_ref and "code" not in json:
        return [shared]
    is_panel = bool(json.keys() & {"component", "hasMember"})
    own = [json] if not is_panel or any(name.startswith("value") for name in json) else []
    return [_with_value(shared, part) for part in (*own, *json.get("component", []))]


def observation_id(observation: Resource) -> str:
    """The id by which later versions of an Observation are matched to it; empty if it has none.

    A contained Observation's id is unique only within its container.
    """
    own = str(observation.json.get("id", ""))
    if observation.container is None:
        return own
    outer = observation.container.json.get("id")
    return f"{outer}#{own}" if outer else ""


def is_revision(result: MessageResult) -> bool:
    """Whether the result is marked as corrected, or is a later version than the first."""
    return result.status == LabStatus.CORRECTED or result.message_version not in ("", "1")


def effective_time(json: Json) -> str:
    """When a resource says that its sample or scan was taken, as written; empty if it does not."""
    period, events = json.get("effectivePeriod", {}), json.get("effectiveTiming", {}).get("event")
    moment = json.get("effectiveDateTime") or json.get("effectiveInstant")
    return str(moment or period.get("start") or period.get("end") or (events or [""])[0])


def concept_text(concept: Json) -> str:
    """A CodeableConcept's text, or else its first display name, or else its first code."""
    codings = concept.get("coding", [])
    said = [concept.get("text"), *(each.get("display") for each in codings), *codes_in([concept])]
    return str(next(filter(None, said), ""))


def codes_in(concepts: list[Json]) -> list[str]:
    """Every code in these CodeableConcepts, whatever its coding system."""
    codings = (each for concept in concepts for each in concept.get("coding", []))
    return [str(each["code"]) for each in codings if each.get("code")]


def _status(observation: Resource, parents: list[Resource]) -> str:
    """An Observation's status, which its report's withdrawal or correction overrules."""
    own = str(observation.json.get("status", ""))
    of_reports = {each.json.get("status") for each in parents if each.type == "DiagnosticReport"}
    if own in WITHDRAWN or of_reports.intersection(WITHDRAWN):
        return LabStatus.CANCELLED
    # Some laboratories mark only the report as corrected.
    if own in _REVISED or (own == "final" and of_reports.intersection(_REVISED)):
        return LabStatus.CORRECTED
    return own


def _with_value(shared: MessageResult, part: Json) -> MessageResult:
    """`shared`, with the test, value and unit of an Observation or of one of its components."""
    codings = part["code"].get("coding", [])
    codes = [
        str(each.get("code", ""))
        for each in codings
        if loinc.is_loinc_system(str(each.get("system", "")))
    ]
    quantity = part.get("valueQuantity", {})
    units = [str(quantity[name]) for name in ("code", "unit") if name in quantity]
    flags = part.get("interpretation", [])
    signs = [str(quantity.get("comparator", "")), *codes_in(flags), *map(concept_text, flags)]
    name = concept_text(part["code"])
    local = [str(each.get(field, "")) for each in codings for field in ("display", "code")]
    return replace(
        shared,
        test=name if codes else telling_name(name, *local),
        loinc=loinc.most_telling(codes),
        value=_value(part),
        # A comparator that is no sign is passed on, to be refused.
        comparator=off_scale_sign(signs) or signs[0],
        unit=next(filter(is_unit, units), units[0] if units else ""),
        reference_range=_reference_range(part, units),
    )


def _reference_range(part: Json, units: list[str]) -> str:
    """The normal range as text. Empty if there are several, or it is not in the result's units."""
    normal = [
        each
        for each in part.get("referenceRange", [])
        if set(codes_in([each.get("type", {})])) <= {"normal"}
    ]
    if len(normal) != 1:
        return ""
    limits = [normal[0].get(side, {}) for side in ("low", "high")]
    if any(each.get("code", each.get("unit")) not in (None, *units) for each in limits):
        return ""
    low, high = (each.get("value") for each in limits)
    if low is None:
        return str(normal[0].get("text", "")) if high is None else f"<={high}"
    return f">={low}" if high is None else f"{low}-{high}"


def _value(part: Json) -> Cell:
    """The number that it gives, or else text that says what it gives instead."""
    given = part.get("valueQuantity", {}).get("value", part.get("valueInteger"))
    if isinstance(given, int | float) and not isinstance(given, bool):
        return float(given)
    if isinstance(answer := part.get("valueBoolean"), bool):
        return "true" if answer else "false"
    if text := given or part.get("valueString"):
        return str(text)
    if concept := part.get("valueCodeableConcept") or part.get("dataAbsentReason"):
        text = concept_text(concept)
        # A code is no measurement.
        return f"code {text}" if text in codes_in([concept]) and text[:1].isdigit() else text
    kinds = [name for name in part if name.startswith("value") and name != "valueQuantity"]
    return f"a {kinds[0].removeprefix('value')}" if kinds else ""


def _specimens(resource: Resource) -> list[tuple[str, str]]:
    """The description and the time of collection of each specimen that the resource refers to."""
    links = resource.json.get("specimen", [])
    found = []
    for link in links if isinstance(links, list) else [links]:
        specimen = next((each.json for each in resource.follow(link)), {})
        collection = specimen.get("collection", {})
        described = _all_words(specimen.get("type", {})) or str(link.get("display", ""))
        site = _all_words(collection.get("bodySite", {}))
        if is_other_specimen(site) or names_blood(site):
            described += f" {site}"
        period = collection.get("collectedPeriod", {})
        found.append(
            (described, str(collection.get("collectedDateTime") or period.get("start", "")))
        )
    if is_other_specimen(own_site := _all_words(resource.json.get("bodySite", {}))):
        found.append((own_site, ""))
    return [each for each in found if any(each)]


def _panel(code: Json) -> str:
    """A panel's name, with "urine" added if its code is one for a fluid other than blood."""
    is_urinalysis = loinc.NOT_BLOOD.intersection(codes_in([code]))
    return concept_text(code) + (" urine" if is_urinalysis else "")


def _all_words(concept: Json) -> str:
    displays = [each.get("display") for each in concept.get("coding", [])]
    said = filter(None, [concept.get("text"), *displays, *codes_in([concept])])
    return " ".join(dict.fromkeys(map(str, said)))
