"""FHIR R4 Observations and DiagnosticReports, as JSON, alone or in a Bundle."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, TypeAlias

from liverrisk.intake.analytes import BY_LOINC
from liverrisk.intake.messages import MessageResult, as_sheet
from liverrisk.intake.sheets import Sheet
from liverrisk.intake.text import Cell
from liverrisk.intake.units import is_unit
from liverrisk.records.errors import RefusedError
from liverrisk.records.labs import WHOLE_ORDER, LabStatus

Resource: TypeAlias = dict[str, Any]
_WITHDRAWN = ("cancelled", "entered-in-error")


def read_fhir(data: bytes) -> list[Sheet]:
    """No sheets if the JSON is not FHIR."""
    try:
        document = json.loads(data)
        return as_sheet(list(_results(_index(document)))) if "resourceType" in document else []
    except json.JSONDecodeError as error:
        raise RefusedError(f"The JSON is damaged or cut short, at line {error.lineno}.") from error
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise RefusedError("It is not laid out as FHIR R4 requires.") from error


def _index(resource: Resource, url: str = "") -> list[tuple[set[str], Resource]]:
    """Every resource, with the references that can name it."""
    own_id = resource.get("id")
    names = {url, f"{resource['resourceType']}/{own_id}", f"#{own_id}"} if own_id else {url}
    found = [(names - {""}, resource)]
    for entry in resource.get("entry", []):
        if "resource" in entry:
            found += _index(entry["resource"], entry.get("fullUrl", ""))
    for contained in resource.get("contained", []):
        found += _index(contained)
    return found


def _results(resources: list[tuple[set[str], Resource]]) -> Iterator[MessageResult]:
    named: dict[str, list[Resource]] = {}
    for names, resource in resources:
        for name in names:
            named.setdefault(name, []).append(resource)

    def follow(link: Resource, within: Resource) -> Resource:
        name = _reference(link)
        found = named.get(name) or named.get("/".join(name.split("/")[-2:]), [])
        if name.startswith("#"):  # Local to its container: every report may have its own "#p1".
            found = [each for each in found if each in within.get("contained", [])]
        return found[-1] if found else {}

    def shared(resource: Resource, report: Resource) -> MessageResult:
        subject = resource.get("subject") or report.get("subject") or {}
        patient = follow(subject, resource) or follow(subject, report)
        specimen = follow(resource.get("specimen", {}), resource).get("type", {})
        return MessageResult(
            patient_id=_patient_id(subject, patient),
            birth_date=birth if len(birth := str(patient.get("birthDate", ""))) == 10 else "",
            sex=str(patient.get("gender", "")),
            date=_effective(resource) or _effective(report),
            test=WHOLE_ORDER,
            status=LabStatus.CANCELLED,
            order_ref=str(resource.get("id", "")),
            issued=str(resource.get("issued") or report.get("issued", "")),
            specimen=_text(specimen) or str(resource.get("specimen", {}).get("display", "")),
        )

    reports = {}
    for _, report in resources:
        if report["resourceType"] == "DiagnosticReport":
            for link in report.get("result", []):
                if observation := follow(link, report):
                    reports[id(observation)] = report
                elif report.get("status") in _WITHDRAWN and "reference" in link:
                    yield shared({"id": _reference(link).split("/")[-1]}, report)

    for _, observation in resources:
        if observation["resourceType"] == "Observation":
            report = reports.get(id(observation), {})
            withdrawn = report.get("status") in _WITHDRAWN
            status = LabStatus.CANCELLED if withdrawn else str(observation.get("status", ""))
            for part in (observation, *observation.get("component", [])):
                if part is not observation or not observation.keys() & {"component", "hasMember"}:
                    yield _with_value(replace(shared(observation, report), status=status), part)


def _with_value(result: MessageResult, observation: Resource) -> MessageResult:
    codings = observation["code"].get("coding", [])
    codes = [str(each["code"]) for each in codings if "loinc" in each.get("system", "")]
    quantity = observation.get("valueQuantity", {})
    given = quantity.get("value", observation.get("valueInteger"))
    value: Cell = (
        float(given)
        if isinstance(given, int | float)
        else str(given or observation.get("valueString", ""))
        or _text(observation.get("valueCodeableConcept") or observation.get("dataAbsentReason", {}))
    )
    units = [str(quantity[name]) for name in ("code", "unit") if name in quantity]
    return replace(
        result,
        test=_text(observation["code"]),
        loinc=next((code for code in codes if code in BY_LOINC), codes[0] if codes else ""),
        value=value,
        comparator=str(quantity.get("comparator", "")),
        unit=next(filter(is_unit, units), units[0] if units else ""),
    )


def _patient_id(subject: Resource, patient: Resource) -> str:
    """The medical record number if there is one; else the id that the sender uses."""
    identifiers = [*patient.get("identifier", []), subject.get("identifier", {})]
    identifiers.sort(
        key=lambda each: all(c.get("code") != "MR" for c in each.get("type", {}).get("coding", []))
    )
    values = [each["value"] for each in identifiers if "value" in each]
    if values:
        return str(values[0])
    own = str(patient.get("id") or _reference(subject).split("/")[-1])
    # A server counts its patients 1, 2, 3, and so may a hospital, for other people.
    return f"server id {own}, with no identifier" if re.fullmatch(r"[1-9]\d*", own) else own


def _reference(link: Resource) -> str:
    return str(link.get("reference", "")).partition("/_history/")[0]


def _effective(resource: Resource) -> str:
    moment = resource.get("effectiveDateTime") or resource.get("effectiveInstant")
    return str(moment or resource.get("effectivePeriod", {}).get("start", ""))


def _text(concept: Resource) -> str:
    first = (concept.get("coding") or [{}])[0]
    return str(concept.get("text") or first.get("display") or first.get("code", ""))
