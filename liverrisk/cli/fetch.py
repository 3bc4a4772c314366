"""`liverrisk fetch`: the PACS's archive, its new studies, or one patient's."""

import re
from dataclasses import asdict, replace
from datetime import date, datetime
from typing import TYPE_CHECKING, Annotated, Any

import typer

from liverrisk.cli.common import (
    AsJson,
    Db,
    day_option,
    exiting_on_error,
    open_registry,
    operator,
    print_and_exit,
    progress_bars,
)
from liverrisk.reports.archive_words import duration_words, size_words

if TYPE_CHECKING:
    from liverrisk.registry.database import Registry
    from liverrisk.workflows.pacs.archive_plan import Plan
    from liverrisk.workflows.pacs.storing import Fetched

fetching = typer.Typer()
_MOST_LISTED = 20


def _flag(name: str, description: str) -> Any:
    return typer.Option(name, help=description)


@fetching.command()
def fetch(
    count: Annotated[
        bool, _flag("--count", "Count and estimate afresh, and fetch nothing.")
    ] = False,
    background: Annotated[
        bool, _flag("--background", "Count, and leave the rest to the dashboard.")
    ] = False,
    new: Annotated[bool, _flag("--new", "Fetch the new studies, as each night does.")] = False,
    patient: Annotated[str | None, typer.Option(help="Fetch this patient's liver studies.")] = None,
    since: Annotated[datetime | None, day_option("--since", "Leave older studies alone.")] = None,
    hours: Annotated[
        str | None, typer.Option(metavar="19-7", help="Work only in these hours.")
    ] = None,
    files_per_minute: Annotated[
        int | None, typer.Option(min=1, max=100_000, help="3,000 at first.")
    ] = None,
    max_patients: Annotated[int | None, typer.Option(min=1, help="Stop after this many.")] = None,
    db: Db = None,
    as_json: AsJson = False,
) -> None:
    """Fetch the PACS's archive of liver ultrasound, going on from wherever it had got to."""
    from liverrisk.workflows.pacs import in_one_go

    if count + background + new + (patient is not None) + bool(max_patients) > 1:
        raise typer.BadParameter(
            "Give one of --count, --background, --new, --patient and --max-patients."
        )
    choices: dict[str, Any] = {
        "since": since and since.date(),
        "files_per_minute": files_per_minute,
    }
    choices = {name: value for name, value in choices.items() if value} | _hours(hours)
    if choices and (new or patient is not None):
        raise typer.BadParameter("--since, --hours and --files-per-minute are for the archive.")
    today, actor = date.today(), operator()
    if since and since.date() > today:
        raise typer.BadParameter("--since cannot be in the future.")
    with exiting_on_error(as_json), open_registry(db) as registry, progress_bars() as progress:
        if patient is not None:
            document = _fetched(in_one_go.fetch_patient(registry, actor, patient, today, progress))
        elif new:
            document = _fetched(in_one_go.fetch_new(registry, today, progress))
        else:
            plan = in_one_go.count_archive(registry, actor, choices, today, progress, afresh=count)
            document = {}
            if background:
                plan = in_one_go.leave_to_dashboard(registry, actor)
            elif not count:
                plan = plan if hours else replace(plan, until_hour=plan.from_hour)
                document = _fetched(in_one_go.fetch_archive(registry, plan, progress, max_patients))
            document["archive"] = _archive(registry, plan)
    is_incomplete = any(document.get(each) for each in ("failures", "held", "refused"))
    is_incomplete |= bool(document.get("archive", {}).get("failed"))
    print_and_exit(document, as_json, _as_text, incomplete=is_incomplete)


def _hours(text: str | None) -> dict[str, int]:
    if text is None:
        return {}
    found = re.fullmatch(r"\s*(\d\d?)(?::00)?\s*[-–]\s*(\d\d?)(?::00)?\s*", text)
    if not found or max(map(int, found.groups())) > 24:
        raise typer.BadParameter("--hours takes whole hours, such as 19-7 or 0-24.")
    return {"from_hour": int(found[1]) % 24, "until_hour": int(found[2]) % 24}


def _fetched(fetched: "Fetched") -> dict[str, Any]:
    return {
        "studies": fetched.studies,
        **asdict(fetched.counts),
        "left_in_pacs": fetched.left_in_pacs,
        "failures": list(fetched.failures),
    }


def _archive(registry: "Registry", plan: "Plan") -> dict[str, Any]:
    from liverrisk.workflows.pacs.archive_progress import archive_progress, evidence

    progress = archive_progress(registry, plan, date.today())
    holdings, cancers = progress.holdings, evidence(registry, date.today())
    failed, in_doubt = (
        [{"patient_id": patient_id, "date": day, "reason": why} for patient_id, day, why in each]
        for each in (progress.failures, progress.doubts)
    )
    return {
        "since": plan.since,
        "patients": holdings.patients,
        "studies": holdings.studies,
        "files": holdings.files if holdings.is_sized else None,
        "studies_fetched": holdings.studies_fetched,
        "studies_left": holdings.studies_left,
        "estimate": progress.estimate and asdict(progress.estimate),
        "hours_a_day": plan.hours_a_day,
        "free_bytes": progress.free_bytes,
        "cancers_with_scored_scan": cancers.cancers,
        "cancers_short_of_labs": cancers.short_of_labs,
        "cancers_for_next_model": cancers.needed,
        "failed": failed,
        "in_doubt": in_doubt,
    }


def _as_text(document: dict[str, Any]) -> str:
    lines = []
    if "studies" in document:
        lines.append(
            "Studies fetched: {studies:,}. Files stored: {stored:,}; here already: {duplicates:,}; "
            "held: {held:,}; refused: {refused:,}; not used: {left_out:,}.".format(**document)
        )
        if document["held"] or document["refused"]:
            lines.append("The Imports page says why each file was held or refused.")
    if not (archive := document.get("archive")):
        return "\n".join([*lines, *document["failures"]])
    lines.append(
        "Liver ultrasound studies at the PACS: {studies:,}, of {patients:,} patients. Fetched so "
        "far: {studies_fetched:,}.".format(**archive)
    )
    if archive["since"]:
        lines.append(f"Studies from before {archive['since']} are left alone, as --since asked.")
    if estimate := archive["estimate"]:
        duration = duration_words(estimate["hours"], archive["hours_a_day"])
        size, free = size_words(estimate["bytes"]), size_words(archive["free_bytes"])
        lines.append(f"The rest should take about {duration}, and {size} of the {free} free.")
    lines.append(
        "Cancers with a scored earlier scan: {cancers_with_scored_scan:,}. The next model with "
        "images needs {cancers_for_next_model:,}.".format(**archive)
    )
    if short := archive["cancers_short_of_labs"]:
        lines.append(f"Not counted, for want of labs near the scan: {short:,} more.")
    for title, problems in (("Failed", archive["failed"]), ("Passed over", archive["in_doubt"])):
        lines += [f"{title}: {len(problems):,}"] if problems else []
        lines += [
            f"  {e['patient_id']} {e['date'] or ''}: {e['reason']}" for e in problems[:_MOST_LISTED]
        ]
    return "\n".join(lines)
