"""Read the rows that ADT messages give: new details and deaths of the patients who are here."""

from datetime import date
from functools import partial

from liverrisk.intake.cells.text import Cell, as_text, quoted
from liverrisk.intake.identity.directory import Directory, Identity, complete_identity
from liverrisk.intake.identity.identifiers import identifiers_in
from liverrisk.intake.left_out import LeftOutRule
from liverrisk.intake.questions import CellError
from liverrisk.intake.tables.row_readers import finding_rows, patient_rows
from liverrisk.intake.tables.rows import Rows
from liverrisk.intake.tables.subjects import read_known_patients
from liverrisk.records.imports.accounts import Fault
from liverrisk.records.imports.identity import Claim


def read_updates(rows: Rows) -> None:
    """Keep each known patient's contact details and death. Everyone else is left out.

    A name, date of birth or sex fills a gap, and is refused if it differs from the registry's.
    """
    directory = rows.context.directory
    _leave_out_strangers(rows)
    patient_ids = read_known_patients(rows)
    details = patient_rows.read_details(
        rows, ["name", "birth_date", "sex", "phone", "email", "address"]
    )
    rows.combine(
        partial(patient_rows.check_dates, directory),
        patient_ids,
        details["birth_date"],
        rows.column("enrolled"),
    )
    rows.combine(
        partial(_check_not_revived, directory),
        *(patient_ids, rows.column("death"), rows.column("message_sent")),
    )
    details["name"] = rows.combine(
        lambda patient_id, names: _name(directory.find(patient_id), names),
        patient_ids,
        details["name"],
    )
    patient_rows.keep_details(
        rows, details | patient_rows.read_undated_deaths(rows), patient_id=patient_ids
    )
    finding_rows.read_date_columns(rows, patient_ids, {"death_date"})


def _leave_out_strangers(rows: Rows) -> None:
    def is_stranger(cell: Cell, name: Cell, born: Cell) -> bool:
        try:
            birth_date = rows.context.dates.read_birth(born) if born else None
        except CellError:
            birth_date = None
        claim = Claim(identifiers_in(as_text(cell)), as_text(name), birth_date)
        return rows.context.directory.who_may_be(claim) is None

    who = map(rows.column, ("patient_id", "name", "birth_date"))
    rows.leave_out(rows.combine(is_stranger, *who).astype(bool), LeftOutRule.OTHER_PATIENT, "ADT")


def _name(person: Identity, names: str | None) -> str | None:
    """The registry's own spelling of a name, or else the message's first."""
    return complete_identity(person, Claim((), names and names.partition(" = ")[0])).name


def _check_not_revived(directory: Directory, patient_id: str, death: Cell, sent: Cell) -> None:
    """Refuse a message that calls a patient alive after their recorded death.

    That death may have been a clerk's mistake, which would keep them out of surveillance.
    """
    if death != "no" or patient_id not in directory.deaths:
        return
    died: date | None = directory.deaths[patient_id]
    if not (died and sent and str(sent) <= died.isoformat()):
        raise CellError(
            f"It says that patient {quoted(patient_id)} is alive, but their death is recorded. If "
            "that was a mistake, remove it on their page, so that they are recalled again.",
            fault=Fault.CONTRADICTION,
        )
