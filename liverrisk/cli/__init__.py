"""The command line. Each command imports what it needs when it runs, so that `--help` is quick."""

import atexit
import gc
import sys
from datetime import date, datetime
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from liverrisk import logs
from liverrisk.cli import text_output
from liverrisk.cli.backup import copies
from liverrisk.cli.common import (
    AsJson,
    AsOf,
    Db,
    exiting_on_error,
    open_registry,
    operator,
    print_and_exit,
    progress_bars,
)
from liverrisk.cli.fetch import fetching
from liverrisk.cli.imports import importing
from liverrisk.cli.reports import listing_reports
from liverrisk.cli.risk_model import model
from liverrisk.cli.serve import serving
from liverrisk.cli.training import train
from liverrisk.cli.withdraw import withdrawing
from liverrisk.records.cohort import FIELDS, Selection, TimeOrigin

# Typer's own tracebacks are off, since the local variables that they show would be patient data.
app = typer.Typer(
    help="Liver ultrasound scores, AFP trends and HCC risk. Research and review software.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(serving)
app.add_typer(importing)
app.add_typer(fetching)
app.add_typer(withdrawing)
app.add_typer(listing_reports)
app.add_typer(copies)
app.add_typer(train, name="train")
app.add_typer(model, name="model")


def main() -> None:
    """Run the `liverrisk` command, with patients' data kept out of logs and tracebacks."""
    logs.keep_patients_out()
    # Looking for garbage among the modules, as they load and again at the end, is a tenth of a
    # short command's time.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    try:
        app()
    except Exception as error:  # Typer has put back the hook that prints an error's message.
        sys.exit(logs.loggable_error(error))


@app.command()
def patient(patient_id: str, db: Db = None, as_of: AsOf = None, as_json: AsJson = False) -> None:
    """Review one patient."""
    from liverrisk.cli.patient_json import patient_document
    from liverrisk.workflows import access_log
    from liverrisk.workflows.models.monitoring import remember_shown
    from liverrisk.workflows.patient.review import review

    with exiting_on_error(as_json), open_registry(db) as registry:
        reviewed = review(registry, patient_id, _day(as_of))
        access_log.log_view(registry, operator(), "Patient, on the command line", [patient_id])
        if not as_of:
            remember_shown(registry, reviewed)
        document = patient_document(reviewed)
    print_and_exit(document, as_json, text_output.patient_text)


@app.command()
def worklist(db: Db = None, as_of: AsOf = None, as_json: AsJson = False) -> None:
    """List who needs something done, most urgent first."""
    from liverrisk.cli.worklist_json import worklist_document
    from liverrisk.workflows import access_log
    from liverrisk.workflows.worklist.entries import steps_on_day, steps_today
    from liverrisk.workflows.worklist.risks import with_risks

    with exiting_on_error(as_json), open_registry(db) as registry:
        day = _day(as_of)
        steps = steps_on_day(registry, day) if as_of else steps_today(registry, day)
        rows = with_risks(registry, steps, day)
        access_log.log_view(
            registry, operator(), "Worklist, on the command line", rows["patient_id"]
        )
        document = worklist_document(rows)
        if registry.simulated:
            print(text_output.SIMULATED, file=sys.stderr)
    print_and_exit(document, as_json, text_output.worklist_text)


@app.command()
def score(
    paths: Annotated[list[Path], typer.Argument(help="Files, folders and ZIP archives.")],
    masks: Annotated[Path | None, typer.Option(help="Write liver and lesion masks here.")] = None,
    as_json: AsJson = False,
) -> None:
    """Score ultrasound files, with no registry."""
    from liverrisk.cli.score_json import score_document
    from liverrisk.intake.sources import sources_at
    from liverrisk.workflows.ultrasound.scoring import score_files

    with exiting_on_error(as_json), progress_bars() as progress:
        scored = score_files([each for path in paths for each in sources_at(path)], masks, progress)
    document = list(map(score_document, scored))
    incomplete = not all(each["assessed"] for each in document)
    print_and_exit(document, as_json, text_output.score_text, incomplete=incomplete)


_GROUPINGS = ", ".join(
    name for name, each in FIELDS.items() if each.origin_to_compare(TimeOrigin.ENROLMENT)
)


@app.command()
def incidence(
    by: Annotated[
        str | None, typer.Option(help=f"{_GROUPINGS}, or the header of your own field.")
    ] = None,
    years: Annotated[float, typer.Option(min=0.1, max=50)] = 5,
    db: Db = None,
    as_json: AsJson = False,
) -> None:
    """Cumulative incidence of HCC from enrolment, with death and transplant competing."""
    from liverrisk.workflows.cohort import baselines, cohorts, comparison
    from liverrisk.workflows.without_hindsight import censoring_of

    with exiting_on_error(as_json), open_registry(db) as registry:
        field = cohorts.field_named(registry, by) if by else None
    if by and not field:
        raise typer.BadParameter(f"--by is one of {_GROUPINGS}, or the header of your own field.")
    with exiting_on_error(as_json), open_registry(db) as registry, progress_bars() as progress:
        baselines.refresh(registry, date.today(), progress)
        chosen = cohorts.select(registry, Selection(), field)
        notes = [
            f"Time origin: {chosen.selection.origin}. {censoring_of(registry, date.today()).text}",
            *(f"Left out: {len(rows):,} with {why}." for why, rows in chosen.excluded.items()),
        ]
        if registry.simulated:
            notes.insert(0, text_output.SIMULATED)
        print(*notes, sep="\n", file=sys.stderr)
    print_and_exit(
        comparison.incidence_table(chosen, years),
        as_json,
        partial(text_output.incidence_text, years=years),
    )


@app.command("segment-ct")
def segment_ct(
    path: Annotated[Path, typer.Argument(help="A DICOM folder or archive, or a NIfTI file.")],
    out: Annotated[Path, typer.Option(help="The mask to write: .nii.gz or .nii.")],
    segments: Annotated[
        Path | None, typer.Option(help="Also write the Couinaud segments, 1 to 8, to this file.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Outline the liver (1), tumours (2) and vessels (3) in a CT, with no registry."""
    from liverrisk.workflows.ct.segment_file import segment_file

    for option, file in (("--out", out), ("--segments", segments)):
        if file and not (file.name.endswith((".nii", ".nii.gz")) and file.parent.is_dir()):
            raise typer.BadParameter(
                f"{option} needs a .nii.gz or .nii file, in a folder that exists."
            )
    with exiting_on_error(as_json), progress_bars() as progress:
        document = segment_file(path, out, progress, segments)
    print_and_exit(document, as_json, text_output.segmentation_text)


def _day(moment: datetime | None) -> date:
    return moment.date() if moment else date.today()
