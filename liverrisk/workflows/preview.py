"""Read what a user brought, without storing anything: whose it is, and what is wrong with it."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import PurePath

from liverrisk.intake.ct_dicom import CtSlice, read_ct_slice
from liverrisk.intake.directory import Directory, Identity, check_same_person
from liverrisk.intake.fhir import read_fhir
from liverrisk.intake.hl7v2 import read_hl7
from liverrisk.intake.image_file import ImageHeader, UnusedImageError
from liverrisk.intake.messages import MessageResult, as_sheet
from liverrisk.intake.questions import Answers, CellError
from liverrisk.intake.rows import Reading
from liverrisk.intake.sheets import Sheet, read_text_table, read_workbook
from liverrisk.intake.sources import Kind, Source, unpacked
from liverrisk.intake.tables import Table
from liverrisk.intake.text import quoted
from liverrisk.phantom.dicom import MANUFACTURER as PHANTOM
from liverrisk.records.errors import RefusedError
from liverrisk.records.imaging import Measurement
from liverrisk.records.labs import Analyte, LabStatus
from liverrisk.records.patient import id_key
from liverrisk.records.progress import Progress, silent, tracked
from liverrisk.records.views import Viewpoint, ViewSource
from liverrisk.registry import images, patients
from liverrisk.registry.database import Registry
from liverrisk.workflows.ct_intake import CtDraft, by_study, ct_draft
from liverrisk.workflows.scoring import IMAGE_KINDS, read_image

TYPED = "Typed results"
_SHEET_READERS: dict[Kind, Callable[[bytes], list[Sheet]]] = {
    Kind.TEXT: read_text_table,
    Kind.WORKBOOK: read_workbook,
    Kind.HL7: read_hl7,
    Kind.JSON: read_fhir,
}
_NOT_USED = "It is not a table (CSV, TSV, xlsx), a lab message (HL7, FHIR) or a scan."


@dataclass(frozen=True)
class Choices:
    """What the user has said about an import."""

    patient_id: str | None = None
    day: date | None = None
    """For what has no date of its own."""
    viewpoint: Viewpoint | None = None
    answers: Answers = field(default_factory=dict)
    answers_by_table: Mapping[str, Answers] = field(default_factory=dict)
    typed: tuple[tuple[Analyte, str, str], ...] = ()
    """Results from the form: the test, the value as typed, and its unit."""

    def answers_for(self, table_name: str) -> Answers:
        return {**self.answers, **self.answers_by_table.get(table_name, {})}


@dataclass(frozen=True)
class Note:
    source: str
    reason: str


@dataclass
class TableDraft:
    name: str
    table: Table
    reading: Reading = field(default_factory=Reading)


@dataclass
class PaneDraft:
    mm_per_px: float | None
    viewpoint: Viewpoint | None
    view_source: ViewSource | None
    """With none, the viewpoint is left to be suggested."""
    excluded: bool = False


@dataclass
class ImageDraft:
    source: Source
    header: ImageHeader
    day: date
    panes: list[PaneDraft]
    patient_id: str | None = None
    waiting_because: str | None = None
    measurements: list[Measurement] | None = None


@dataclass
class Preview:
    names: list[str]
    directory: Directory
    tables: list[TableDraft] = field(default_factory=list)
    images: list[ImageDraft] = field(default_factory=list)
    cts: list[CtDraft] = field(default_factory=list)
    refused_files: list[Note] = field(default_factory=list)
    skipped_files: list[Note] = field(default_factory=list)
    duplicate_images: int = 0

    @property
    def refused(self) -> list[Note]:
        return self.refused_files + [
            Note(f"{draft.name}, {draft.table.sheet.row_word} {row}", reason)
            for draft in self.tables
            for row, reason in draft.reading.refused
        ]

    @property
    def skipped_tests(self) -> Counter[str]:
        return sum((draft.reading.skipped_tests for draft in self.tables), Counter())

    def pass_over(self, source: Source, reason: str) -> None:
        """Clutter is expected on a CD, but a file picked on purpose is refused aloud."""
        notes = self.refused_files if source.chosen else self.skipped_files
        notes.append(Note(source.name, reason))


def prepare(
    registry: Registry,
    sources: Sequence[Source],
    choices: Choices,
    today: date,
    progress: Progress = silent,
) -> Preview:
    if choices.day and choices.day > today:
        raise RefusedError(f"The date {choices.day} is in the future.")
    preview = Preview([source.name for source in sources], _directory(registry, choices.patient_id))
    files = [each for source in _named_apart(sources) for each in unpacked(source)]
    pictures = [(source, kind) for source, kind in files if kind in IMAGE_KINDS]
    others = [(source, kind) for source, kind in files if kind not in IMAGE_KINDS]
    for source, kind in tracked(others, "Reading files", progress):
        try:
            _open_tables(preview, source, kind, choices)
        except RefusedError as error:
            preview.refused_files.append(Note(source.name, str(error)))
    if choices.typed:
        _open_typed(preview, choices)

    preview.tables.sort(key=lambda draft: not draft.table.lists_patients)
    for draft in tracked(preview.tables, "Checking tables", progress):
        answers = choices.answers_for(draft.name)
        try:
            draft.reading = draft.table.read(answers, preview.directory, today, choices.day)
        except RefusedError as error:
            preview.refused_files.append(Note(draft.name, str(error)))

    owners = images.owners(registry) if pictures else {}
    can_file_pictures = choices.patient_id and choices.day
    is_disc = not can_file_pictures and any(kind is Kind.DICOM for _, kind in pictures)
    slices: list[CtSlice] = []
    for source, kind in tracked(pictures, "Reading images", progress):
        if is_disc and kind is Kind.PICTURE and not source.chosen:
            preview.pass_over(source, "A picture among DICOM files, with no patient or date given.")
            continue
        try:
            if kind is Kind.DICOM and (ct_slice := read_ct_slice(source)):
                ct_slice.hu()  # So that a damaged slice is refused now, and not found later.
                slices.append(ct_slice)
            else:
                draft_image = _image_draft(source, kind, choices, today, registry.simulated)
                _add_image(preview, draft_image, owners)
        except UnusedImageError as error:
            preview.pass_over(source, str(error))
        except (RefusedError, CellError) as error:
            preview.refused_files.append(Note(source.name, str(error)))
    for study in by_study(slices):
        try:
            preview.cts.append(ct_draft(registry, study, preview.directory, choices.day, today))
            preview.duplicate_images += preview.cts[-1].duplicates
        except RefusedError as error:
            reason = f"A CT of {len(study):,} slices. {error}"
            preview.refused_files.append(Note(study[0].source.name, reason))
    return preview


def _named_apart(sources: Sequence[Source]) -> Iterator[Source]:
    """Answers and refusals go by name, and two folders may each have given a "labs.csv"."""
    seen: Counter[str] = Counter()
    for source in sources:
        seen[source.name] += 1
        copy = seen[source.name]
        yield source if copy == 1 else replace(source, name=f"copy {copy}/{source.name}")


def _directory(registry: Registry, chosen: str | None) -> Directory:
    people = {
        str(key): Identity(patient_id, name, born and date.fromisoformat(born), sex, nominal)
        for key, _, patient_id, name, born, sex, nominal in patients.directory(
            registry
        ).itertuples()
    }
    people |= {old: people[kept] for old, kept in patients.aliases(registry).items()}
    return Directory(people, chosen)


def _open_tables(
    preview: Preview, source: Source, kind: Kind | RefusedError, choices: Choices
) -> None:
    if isinstance(kind, RefusedError):
        raise kind
    named_as_table = PurePath(source.name).suffix.lower() in (
        ".csv",
        ".tsv",
        ".xls",
        ".xlsx",
        ".ods",
    )
    expected = source.chosen or named_as_table or kind in (Kind.HL7, Kind.WORKBOOK)
    drafts = []
    sheets = _SHEET_READERS[kind](source.read()) if kind in _SHEET_READERS else []
    for sheet in sheets:
        name = f"{source.name} [{sheet.title}]" if len(sheets) > 1 and sheet.title else source.name
        if len(sheet.cells):
            drafts.append(TableDraft(name, Table.of(sheet, source.name, choices.answers_for(name))))

    if any(draft.table.recognised for draft in drafts):
        # A workbook's notes are no fault, but a sheet that looks like data must not go unread.
        for draft in drafts:
            if draft.table.recognised or draft.table.sheet.is_tabular:
                preview.tables.append(draft)
            else:
                preview.skipped_files.append(Note(draft.name, "This sheet holds no table."))
    elif not expected:
        preview.pass_over(source, _NOT_USED)
    elif drafts:
        preview.tables += drafts
    else:
        raise RefusedError(
            "It has no rows of data under a header."
            if kind in (Kind.TEXT, Kind.WORKBOOK)
            else _NOT_USED
        )


def _open_typed(preview: Preview, choices: Choices) -> None:
    if not (choices.patient_id and choices.day):
        preview.refused_files.append(Note(TYPED, "Choose the patient and the date first."))
        return
    whose = (choices.patient_id, "", choices.day.isoformat())
    results = [
        MessageResult(*whose, analyte, LabStatus.TYPED, "", value=value, unit=unit)
        for analyte, value, unit in choices.typed
    ]
    preview.tables.append(TableDraft(TYPED, Table.of(as_sheet(results)[0], TYPED, {})))


def _image_draft(
    source: Source, kind: Kind | RefusedError, choices: Choices, today: date, simulated: bool
) -> ImageDraft:
    image = read_image(source, kind)
    if (image.header.scanner or "").startswith(PHANTOM) and not simulated:
        raise RefusedError("It is a simulated image from the demo, and this is a real registry.")
    day = image.header.day or choices.day
    if day is None:
        raise RefusedError("The image has no date of its own. Give the date of the scan (--date).")
    if day > today:
        raise RefusedError(f"It is dated {day}, which is in the future. Check the scanner's clock.")
    written = image.header.viewpoint
    view_source = ViewSource.PERSON if choices.viewpoint else ViewSource.FILE if written else None
    panes = [
        PaneDraft(pane.mm_per_px, choices.viewpoint or written, view_source) for pane in image.panes
    ]
    return ImageDraft(source, image.header, day, panes)


def _add_image(preview: Preview, draft: ImageDraft, owners: dict[str, str | None]) -> None:
    """File it, queue it for a person to match, or count it as a duplicate."""
    header, chosen = draft.header, preview.directory.chosen
    claimed = header.patient_id or chosen
    if claimed is None and not header.is_dicom:
        raise RefusedError("A picture does not say whose it is. Choose the patient (--patient).")
    try:
        if claimed is None:
            raise CellError("The file has no patient id.")
        person = preview.directory.find(claimed)
        check_same_person(person, header.birth_date, header.sex)
        if person.birth_date and draft.day < person.birth_date:
            raise CellError(f"It is dated {draft.day}, before the patient was born.")
        draft.patient_id = person.patient_id
    except CellError as error:
        if not header.patient_id and chosen:
            raise
        draft.waiting_because = str(error)
        if chosen and id_key(str(claimed)) != id_key(chosen):
            preview.refused_files.append(
                Note(draft.source.name, f"{error} It is not filed under them.")
            )

    owner = owners.get(header.fingerprint)
    if owner and draft.patient_id not in (owner, None):
        raise RefusedError(f"The same image is already filed under patient {quoted(owner)}.")
    if owner or (header.fingerprint in owners and draft.patient_id is None):
        preview.duplicate_images += 1
    else:
        owners[header.fingerprint] = draft.patient_id
        preview.images.append(draft)
