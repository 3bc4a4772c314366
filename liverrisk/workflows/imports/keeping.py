"""Keep in the registry what an import leaves open, and bring it back to be read again.

The rows themselves are kept, because the file that they came in may be overwritten tomorrow. A
whole file's bytes are kept only while it waits for an answer, or if a feed brought it.
"""

import hashlib
import json
import uuid
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path, PurePath
from typing import Any

import numpy as np
import pandas as pd

from liverrisk.intake.cells.text import Cell, as_text
from liverrisk.intake.identity.directory import Directory, ErasedError
from liverrisk.intake.identity.identifiers import id_cell, identifiers_in
from liverrisk.intake.labs.recognition import test_answer_key
from liverrisk.intake.left_out import LeftOutRule
from liverrisk.intake.questions import CellError, Question, Reach
from liverrisk.intake.sources import Source, sources_at, unpacked
from liverrisk.intake.tables.columns import answer_key
from liverrisk.intake.tables.reader import Table, modality_named
from liverrisk.intake.tables.rows import ParsedTable, Refusal
from liverrisk.intake.tables.sheets import Evidence, Sheet
from liverrisk.intake.tables.stacking import own_number, position_of, stacked_number
from liverrisk.records.imports.accounts import Delivery, Fault, ItemKind
from liverrisk.records.imports.identity import Claim, Identifier
from liverrisk.registry.database import Batch, Registry
from liverrisk.registry.imports import accounts, open_items
from liverrisk.registry.storage.own_files import own_file_test
from liverrisk.workflows.imports.drafts import (
    TYPED,
    KeptTable,
    Note,
    Preview,
    Reopened,
    Stack,
    TableDraft,
)
from liverrisk.workflows.imports.revisions import Remark
from liverrisk.workflows.imports.saved_answers import layout_of

_ERASED = object()
_MAY_BE_EMPTY = ("question_key", "fault", "faulty_column")
_ENCODER = json.JSONEncoder(ensure_ascii=False, check_circular=False)


@dataclass
class OpenFiles:
    """The files and notices that an import leaves for a person to deal with, as distinct from rows.

    It is worked out before the registry is locked.
    """

    items: list[dict[str, Any]] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    digests_read: set[str] = field(default_factory=set)
    """Digests of the files just read that may be open from an earlier import, to close them."""


def open_files(registry: Registry, preview: Preview, notes: Sequence[Note]) -> OpenFiles:
    """Work out which of an import's files stay open, for a person to deal with.

    `notes` are the refused files. The bytes of those that wait for an answer are stored.
    """
    listed_sizes = open_items.file_sizes(registry)
    found, directory = OpenFiles(), preview.directory.for_looking_up()
    found.digests_read = {
        digest for each in preview.files if each.size in listed_sizes and (digest := _digest(each))
    }

    def add(kind: ItemKind, note: Note, place: str, file: str, source: Source | None) -> None:
        patient = _patient_of(directory, note.patient_id)
        is_collected = source is not None and source.collected_for is not None
        if source and patient is None:  # So that erasing them takes it too.
            patient = _patient_of(directory, source.collected_for or "")
        if not note.is_kept or patient is _ERASED:
            return
        item = {
            "kind": str(kind),
            "file": preview.brought_in[file],
            "place": place,
            "reason": note.reason,
            "patient_id": patient,
            "claimed_id": note.patient_id,
            "former_id": note.former_id,
            "size": source.size if source else None,
            "digest": source and _digest(source),
        }
        if note.question and source:
            found.questions.append(note.question)
            item["question_key"] = note.question.key
        if source and (note.question or (is_collected and kind is ItemKind.REFUSED)):
            with source.open() as stream:
                item["sha256"] = registry.files.put(stream)
        found.items.append(item)

    unseen = preview.skipped_files if preview.choices.unattended else []
    for kind, listed in ((ItemKind.REFUSED, notes), (ItemKind.UNSEEN_FILE, unseen)):
        for note in listed:
            for source in note.files:
                add(kind, note, source.name, source.name, source)
    for draft in preview.tables:
        for note in draft.notices:
            add(ItemKind.NOTICE, note, note.source, draft.name, draft.source)
    return found


def keep_open(
    batch: Batch,
    account_id: int,
    delivery: Delivery,
    preview: Preview,
    files: OpenFiles,
    also_refused: Mapping[str, list[Remark]],
) -> None:
    """Close whatever this import has read again, and list what it leaves open.

    `also_refused` gives, by table, the rows that were refused while they were being stored.
    """
    stacks = [stack for stack in preview.stacks if stack.drafts[0].name != TYPED]
    listed = open_items.layouts(batch.cursor)
    for stack in stacks:
        sheet = stack.table.sheet
        if (layout := layout_of(sheet.headers)) in listed:
            open_items.close_rows(batch, account_id, layout, _as_json(sheet.cells), delivery)
            if len(listed_ids := stack.reading.patients):
                open_items.close_empty_details(batch, account_id, layout, listed_ids.tolist())
    open_items.close_files(
        batch, account_id, files.digests_read, (each.name for each in preview.files)
    )

    questions = list(files.questions)
    if files.items:
        open_items.add(batch, account_id, pd.DataFrame(files.items).astype({"former_id": "string"}))
    for stack in stacks:
        remarks = [
            replace(each, row=stacked_number(position, each.row))
            for position, draft in enumerate(stack.drafts)
            for each in also_refused.get(draft.name, [])
        ]
        refused = stack.reading.refused + [
            Refusal(each.row, each.text, Fault.CONTRADICTION) for each in remarks
        ]
        stack = replace(stack, reading=replace(stack.reading, refused=refused))
        questions += _keep_rows(batch, account_id, preview, stack, remarks)
    distinct = {each.key: each for each in questions}.values()
    open_items.add_questions(batch, account_id, pd.DataFrame(map(_question_row, distinct)))
    open_items.tidy(batch)


def reopen(
    registry: Registry, account_id: int, items: pd.DataFrame, inbox_folder: Path | None = None
) -> Reopened:
    """Rebuild the tables and files of an import's open items, so that they can be read again.

    A file whose bytes were not kept is included only if it is still in the inbox.
    """
    rows = items.dropna(subset="table_id").drop_duplicates(["table_id", "row_number"])
    settings = open_items.kept_tables(registry, rows["table_id"].unique())
    cells, places, brought_in = (rows[name].to_numpy() for name in ("cells", "place", "file"))
    numbers, tables = rows["row_number"].to_numpy(int), []
    for table_id, own in rows.groupby("table_id", sort=False).indices.items():
        headers, setting = settings[str(table_id)]
        grid = np.array(json.loads(f"[{','.join(cells[own])}]", parse_int=float), object)
        sheet = Sheet(
            title=setting["modality"],
            headers=headers,
            cells=pd.DataFrame(grid, numbers[own], dtype=object),
            usually_point=setting["usually_point"],
            epoch=date.fromisoformat(setting["epoch"]),
            row_word=setting["row_word"],
            evidence=Evidence(
                frozenset(setting["date_orders"]),
                frozenset(setting["decimal_marks"]),
                setting["six_digit_dates"],
            ),
            unfinished_row=setting["unfinished_row"],
        )
        tables.append(KeptTable(places[own[0]], brought_in[own[0]], sheet, setting["answers"]))

    whole = items[items["table_id"].isna() & (items["kind"] != ItemKind.NOTICE)]
    stored = whole.dropna(subset="sha256").fillna({"patient_id": ""})
    files = [
        (stored_source(registry, *about), file)
        for file, *about in stored[["file", "place", "size", "sha256", "patient_id"]].to_numpy()
    ]
    if inbox_folder:
        files += _still_in_inbox(registry, inbox_folder, whole[whole["sha256"].isna()])
    return Reopened(account_id, accounts.delivery_of(registry, account_id).label, tables, files)


def _question_row(question: Question) -> dict[str, str | None]:
    return {
        "question_key": question.key,
        "text": question.text,
        "options": json.dumps(dict(question.options)),
        "flag": question.flag,
        "reach": str(question.reach),
        "proposal": question.proposal,
    }


def _keep_rows(
    batch: Batch, account_id: int, preview: Preview, stack: Stack, remarks: list[Remark]
) -> list[Question]:
    """Store a stack's open rows, but no erased patient's, and return the questions they wait on."""
    items, questions = _open_rows(stack)
    if items.empty:
        return []
    sheet = stack.table.sheet
    grid = sheet.cells.loc[items.index.unique()]
    patients = _patients_in(preview.directory, stack.table, grid)
    for remark in remarks:
        if patients[remark.row] is None:
            patients[remark.row] = remark.patient_id
    items = items.assign(
        **_first_faults(stack.reading),
        patient_id=patients,
        cells=pd.Series(_as_json(grid), grid.index),
        row_number=own_number(items.index),
    )
    items = items[[patient is not _ERASED for patient in items["patient_id"]]]
    positions = position_of(items.index)
    drafts = {position: stack.drafts[position] for position in positions.unique()}
    table_ids = {position: uuid.uuid4().hex for position in drafts}
    items = items.assign(
        file=positions.map({n: preview.brought_in[each.name] for n, each in drafts.items()}),
        place=positions.map({n: each.name for n, each in drafts.items()}),
        table_id=positions.map(table_ids),
        is_disputed=items.index.isin(list(stack.reading.disputed)),
        answer_tried=items["question_key"].map(dict(stack.drafts[0].answers)).astype("string"),
    )
    if drafts:
        open_items.add(batch, account_id, items.astype(dict.fromkeys(_MAY_BE_EMPTY, "string")))
        settings = {table_ids[n]: _setting(each) for n, each in drafts.items()}
        open_items.add_tables(batch, layout_of(sheet.headers), sheet.headers, settings)
    return questions


def _first_faults(reading: ParsedTable) -> dict[str, pd.Series]:
    """Each refused row's `fault` and `faulty_column`, by row number. Of several, the gravest."""
    ranked = sorted(reading.refused, key=lambda each: each.fault is Fault.DETAIL_LEFT_EMPTY)
    refusals = pd.DataFrame(ranked, columns=list(Refusal._fields))
    first = refusals.drop_duplicates("row").set_index("row")
    return {"fault": first["fault"].map(str), "faulty_column": first["column"]}


def _open_rows(stack: Stack) -> tuple[pd.DataFrame, list[Question]]:
    """Each open row's `kind`, `reason` and `question_key`, by row number; and those questions."""
    reading, table = stack.reading, stack.table
    if reading.refused_whole:
        reasons = pd.Series(reading.refused_whole, table.row_numbers)
    else:
        joined: dict[int, str] = {}
        for each in reading.refused:
            joined[each.row] = f"{joined.get(each.row, '')} {each.text}".lstrip()
        reasons = pd.Series(joined, dtype=object)

    def part(kind: ItemKind, rows: Any, reason: Any, key: Any) -> pd.DataFrame:
        return pd.DataFrame({"kind": str(kind), "reason": reason, "question_key": key}, rows)

    asked = set[int]().union(*reading.waiting.values())
    unasked = reasons[~reasons.index.isin(asked)]
    parts = [part(ItemKind.REFUSED, unasked.index, unasked, None)]
    for key, rows in reading.waiting.items():
        parts.append(part(ItemKind.REFUSED, sorted(rows), reasons, key))

    questions = list(reading.questions.values())
    for left_out in reading.left_out:
        names = left_out.loc[left_out["rule"] == LeftOutRule.UNKNOWN_TEST, "name"]
        keys = {name: test_answer_key(name) for name in names.unique()}
        parts.append(part(ItemKind.UNKNOWN_TEST, names.index, "", names.map(keys).to_numpy()))
        questions += [
            Question(key, name, {}, f'--test "{name}=TEST" (or =ignore)', Reach.SOURCE)
            for name, key in keys.items()
        ]
    unknown_columns = defaultdict(list)
    for position, draft in enumerate([] if reading.refused_whole else stack.drafts):
        for header, rows in draft.table.unknown_test_columns():
            unknown_columns[header].append(stacked_number(position, rows))
    for header, numbers in unknown_columns.items():
        parts.append(part(ItemKind.UNKNOWN_TEST, np.concatenate(numbers), "", answer_key(header)))
        flag = f'--column "{header}=TEST" (or =ignore)'
        questions.append(Question(answer_key(header), header, {}, flag, Reach.LAYOUT))
    return pd.concat([each for each in parts if len(each)] or parts[:1]), questions


def _setting(draft: TableDraft) -> str:
    """All that `reopen` needs besides the headers and the cells. It names no file or patient."""
    sheet = draft.table.sheet
    evidence = sheet.evidence if draft.reading.refused_whole else draft.reading.evidence
    title = sheet.title or (PurePath(draft.source.name).stem if draft.source else "")
    return json.dumps(
        {
            "modality": modality_named(title) or "",
            "usually_point": sheet.usually_point,
            "epoch": sheet.epoch.isoformat(),
            "row_word": sheet.row_word,
            "date_orders": sorted(evidence.date_orders),
            "decimal_marks": sorted(evidence.decimal_marks),
            "six_digit_dates": evidence.six_digit_dates,
            "unfinished_row": sheet.unfinished_row,
            "answers": dict(draft.given),
        }
    )


def _patients_in(directory: Directory, table: Table, grid: pd.DataFrame) -> pd.Series:
    """For each row its patient's id, `None` if that is not known, or `_ERASED`."""
    chosen_id, directory = directory.chosen, directory.for_looking_up()
    roles = [column.role for column in table.columns]
    if "patient_id" in roles:
        codes, cells = pd.factorize(grid[roles.index("patient_id")].to_numpy())
        found = np.array([_patient_of(directory, cell) for cell in cells], object)
        return pd.Series(found[codes], grid.index)
    if "national_id" in roles:
        codes, cells = pd.factorize(grid[roles.index("national_id")].to_numpy())
        numbers = (id_cell([Identifier(as_text(cell), "NI")]) for cell in cells)
        found = np.array([_patient_of(directory, each) for each in numbers], object)
        return pd.Series(found[codes], grid.index)
    chosen = _patient_of(directory, chosen_id or "")
    patients = np.full(len(grid), chosen, object)
    if directory.erased.hashes_by_secret:  # Any column may be the id.
        cells = pd.unique(grid.to_numpy().ravel())
        erased = [cell for cell in cells if _patient_of(directory, cell) is _ERASED]
        patients[grid.isin(erased).any(axis=1).to_numpy()] = _ERASED
    return pd.Series(patients, grid.index)


def _patient_of(directory: Directory, cell: Cell) -> object:
    """The `id_key` of the record that a cell names, `None` if that is not known, or `_ERASED`."""
    try:
        return directory.match(Claim(identifiers_in(as_text(cell)))).came_under if cell else None
    except ErasedError:
        return _ERASED
    except CellError:
        return None


def _as_json(grid: pd.DataFrame) -> list[str]:
    """Each row as a JSON array. A number from a workbook stays a number."""
    return [_ENCODER.encode(row) for row in grid.to_numpy().tolist()]


def _digest(source: Source) -> str | None:
    """`None` if the file cannot be read."""
    digest = hashlib.blake2b(digest_size=16)
    try:
        with source.open() as stream:
            while chunk := stream.read(2**22):
                digest.update(chunk)
    except Exception:  # Each decompressor has its own error for a damaged stream.
        return None
    return digest.hexdigest()


def stored_source(registry: Registry, name: str, size: int, sha256: str, patient_id: str) -> Source:
    """A file to import whose bytes are in the registry already, and maybe nowhere else."""
    return Source(name, size, lambda: registry.files.find(sha256).open(), collected_for=patient_id)


def _still_in_inbox(
    registry: Registry, folder: Path, items: pd.DataFrame
) -> list[tuple[Source, str]]:
    """Those files, and members of archives, that are as they were when they were refused."""
    is_own, files = own_file_test(registry), []
    for file, own in items.dropna(subset="size").groupby("file"):
        path, digests = Path(str(file)), dict(zip(own["place"], own["digest"], strict=True))
        if not path.is_relative_to(folder) or not path.is_file() or is_own(path):
            continue
        for member, _ in unpacked(sources_at(path)[0]):
            if member.name in digests and digests[member.name] in (None, _digest(member)):
                files.append((member, str(file)))
    return files
