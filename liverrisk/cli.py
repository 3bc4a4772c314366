"""The command line. Each command imports what it needs when it runs, so that `--help` is quick."""

import sys
from datetime import date, datetime
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from liverrisk import logs, settings
from liverrisk.commands.common import (
    AsJson,
    AsOf,
    Db,
    day_option,
    existing,
    finish,
    operator,
    progress_bars,
    refusals,
)
from liverrisk.commands.copies import copies
from liverrisk.commands.model import model
from liverrisk.commands.serve import serving
from liverrisk.commands.train import train
from liverrisk.records.cohort import AT_ORIGIN, Selection
from liverrisk.records.errors import RefusedError
from liverrisk.records.views import GROUP_VIEWPOINT, ViewGroup, Viewpoint
from liverrisk.reports import terminal

# A traceback's local variables would be patient data.
app = typer.Typer(
    help="Liver ultrasound scores, AFP trends and HCC risk. Research and review software.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(serving)
app.add_typer(copies)
app.add_typer(train, name="train")
app.add_typer(model, name="model")


def main() -> None:
    logs.keep_patients_out()
    try:
        app()
    except Exception as error:  # Typer has put back the hook that prints an error's message.
        sys.exit(logs.described(error))


class DateOrder(StrEnum):
    DMY = "dmy"
    MDY = "mdy"


class DecimalMark(StrEnum):
    POINT = "point"
    COMMA = "comma"


def _pairs_option(metavar: str, description: str) -> Any:
    return typer.Option(metavar=metavar, help=f"{description} May be repeated.")


@app.command("import")
def import_files(
    paths: Annotated[list[Path], typer.Argument(help="Files, folders and ZIP archives.")],
    db: Db = None,
    patient: Annotated[str | None, typer.Option(help="Accept only this patient's data.")] = None,
    day: Annotated[
        datetime | None, day_option("--date", "For what has no date of its own.")
    ] = None,
    view: Annotated[
        str | None, typer.Option(help=f"{', '.join([*ViewGroup, *Viewpoint])}.")
    ] = None,
    dates: Annotated[DateOrder | None, typer.Option(help="Day or month first.")] = None,
    decimal: Annotated[DecimalMark | None, typer.Option(help="The decimal mark.")] = None,
    unit: Annotated[
        list[str] | None, _pairs_option("TEST=UNIT", "For missing or unknown units.")
    ] = None,
    column: Annotated[
        list[str] | None, _pairs_option("HEADER=ROLE", "What a column holds.")
    ] = None,
    test: Annotated[
        list[str] | None, _pairs_option("NAME=TEST", "Which test a name means.")
    ] = None,
    event: Annotated[list[str] | None, _pairs_option("CODE=EVENT", "What a code means.")] = None,
    source: Annotated[
        str | None, typer.Option(help="Use the answers saved under this name.")
    ] = None,
    remember: Annotated[
        bool, typer.Option("--remember", help="Save answers for --source.")
    ] = False,
    refused: Annotated[
        Path | None, typer.Option(help="Write refused rows to this new CSV file.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Import patients, labs, reports, outcomes, ultrasound and CT, and score the images."""
    from liverrisk.intake.flags import answers_from_flags
    from liverrisk.intake.sources import sources_at
    from liverrisk.registry.database import Registry
    from liverrisk.workflows import documents, saving
    from liverrisk.workflows.preview import Choices, Note, prepare
    from liverrisk.workflows.refusals import refused_rows_csv
    from liverrisk.workflows.scoring import score_waiting
    from liverrisk.workflows.sources import save_answers, saved_answers
    from liverrisk.workflows.tracking import predict_recent_visits

    try:
        flags = answers_from_flags(
            dates, decimal, unit or [], column or [], test or [], event or []
        )
    except RefusedError as error:
        raise typer.BadParameter(str(error)) from error
    if remember and not source:
        raise typer.BadParameter("--remember needs --source NAME.")
    if refused and (refused.exists() or not refused.parent.is_dir()):
        raise typer.BadParameter("--refused needs the name of a new file, in a folder that exists.")
    viewpoint, today, actor = _viewpoint(view), date.today(), operator()

    with (
        refusals(as_json),
        Registry(db or settings.registry_path()) as registry,
        progress_bars() as progress,
    ):
        answers = {**saved_answers(registry, source or ""), **flags}
        sources = [each for path in paths for each in sources_at(path)]
        if not sources:
            raise RefusedError("There are no files there.")
        choices = Choices(patient, day and day.date(), viewpoint, answers)
        preview = prepare(registry, sources, choices, today, progress)
        summary = saving.save(registry, preview, actor, today, progress)
        if source and remember:
            save_answers(registry, actor, source, answers)
        if refused and summary.refused:
            refused.write_bytes(refused_rows_csv(preview))
        score_waiting(registry, progress)
        predict_recent_visits(registry, today)
        unassessed = saving.not_assessed(registry, summary)
        if preview.cts:
            from liverrisk.workflows.ct_analysis import analyse_waiting

            unassessed += [
                Note(f"CT of {study.date}, patient {study.patient_id}", analysis.reason)
                for study, analysis in analyse_waiting(registry, progress)
                if analysis.reason
            ]
    incomplete = bool(summary.refused or summary.held or unassessed)
    document = documents.import_document(summary, preview, unassessed)
    document["simulated"] = registry.simulated
    finish(document, as_json, terminal.import_text, incomplete=incomplete)


@app.command()
def withdraw(
    import_id: Annotated[int, typer.Argument(help="As `import` printed it.")],
    reason: Annotated[str, typer.Option(help="Why, for the record.")],
    db: Db = None,
    as_json: AsJson = False,
) -> None:
    """Take back a whole import."""
    from liverrisk.workflows.corrections import withdraw_import

    with refusals(as_json), existing(db) as registry:
        withdraw_import(registry, operator(), import_id, reason)
    finish({"withdrawn": import_id}, as_json, lambda _: f"Import {import_id} is withdrawn.")


@app.command()
def patient(patient_id: str, db: Db = None, as_of: AsOf = None, as_json: AsJson = False) -> None:
    """Review one patient."""
    from liverrisk.workflows import access
    from liverrisk.workflows.documents import patient_document
    from liverrisk.workflows.review import review
    from liverrisk.workflows.tracking import remember_shown

    with refusals(as_json), existing(db) as registry:
        reviewed = review(registry, patient_id, _day(as_of))
        access.viewed(registry, operator(), "Patient, on the command line", [patient_id])
        if not as_of:
            remember_shown(registry, reviewed)
        document = patient_document(reviewed)
    finish(document, as_json, terminal.patient_text)


@app.command()
def worklist(db: Db = None, as_of: AsOf = None, as_json: AsJson = False) -> None:
    """List who needs something done, most urgent first."""
    from liverrisk.workflows import access
    from liverrisk.workflows.documents import worklist_document
    from liverrisk.workflows.worklist import as_of_day

    with refusals(as_json), existing(db) as registry:
        rows = as_of_day(registry, _day(as_of))
        access.viewed(registry, operator(), "Worklist, on the command line", rows["patient_id"])
        document = worklist_document(rows)
        if registry.simulated:
            print(terminal.SIMULATED, file=sys.stderr)
    finish(document, as_json, terminal.worklist_text)


@app.command()
def score(
    paths: Annotated[list[Path], typer.Argument(help="Files, folders and ZIP archives.")],
    masks: Annotated[Path | None, typer.Option(help="Write liver and lesion masks here.")] = None,
    as_json: AsJson = False,
) -> None:
    """Score ultrasound files, with no registry."""
    from liverrisk.intake.sources import sources_at
    from liverrisk.workflows.documents import score_document
    from liverrisk.workflows.scoring import score_files

    with refusals(as_json), progress_bars() as progress:
        scored = score_files([each for path in paths for each in sources_at(path)], masks, progress)
    document = list(map(score_document, scored))
    incomplete = not all(each["assessed"] for each in document)
    finish(document, as_json, terminal.score_text, incomplete=incomplete)


@app.command()
def incidence(
    by: Annotated[str | None, typer.Option(help=f"{', '.join(AT_ORIGIN)}.")] = None,
    years: Annotated[float, typer.Option(min=0.1, max=50)] = 5,
    db: Db = None,
    as_json: AsJson = False,
) -> None:
    """Cumulative incidence of HCC from enrolment, with death and transplant competing."""
    from liverrisk.workflows import baselines, cohort, comparison

    field = by and {"cause": "aetiology"}.get(by.lower(), by.lower())
    if field is not None and field not in AT_ORIGIN:
        raise typer.BadParameter(f"--by is one of {', '.join(AT_ORIGIN)}.")
    with refusals(as_json), existing(db) as registry, progress_bars() as progress:
        baselines.refresh(registry, date.today(), progress)
        chosen = cohort.select(registry, Selection(), field)
        notes = [f"Left out: {len(rows):,} with {why}." for why, rows in chosen.excluded.items()]
        print(*[terminal.SIMULATED] * registry.simulated, *notes, sep="\n", file=sys.stderr)
    finish(
        comparison.incidence_table(chosen, years),
        as_json,
        partial(terminal.incidence_text, years=years),
    )


@app.command("segment-ct")
def segment_ct(
    path: Annotated[Path, typer.Argument(help="A DICOM folder or archive, or a NIfTI file.")],
    out: Annotated[Path, typer.Option(help="The mask to write: .nii.gz or .nii.")],
    as_json: AsJson = False,
) -> None:
    """Outline the liver (1), tumours (2) and vessels (3) in a CT, with no registry."""
    from liverrisk.workflows.ct_files import segment_file

    if not out.name.endswith((".nii", ".nii.gz")) or not out.parent.is_dir():
        raise typer.BadParameter("--out needs a .nii.gz or .nii file, in a folder that exists.")
    with refusals(as_json), progress_bars() as progress:
        document = segment_file(path, out, progress)
    finish(document, as_json, terminal.segmentation_text)


def _day(moment: datetime | None) -> date:
    return moment.date() if moment else date.today()


def _viewpoint(view: str | None) -> Viewpoint | None:
    known = {
        **{group.lower(): each for group, each in GROUP_VIEWPOINT.items()},
        **{str(each): each for each in Viewpoint},
    }
    if view is not None and view.lower() not in known:
        raise typer.BadParameter(f"--view is one of {', '.join([*ViewGroup, *Viewpoint])}.")
    return known.get((view or "").lower())
