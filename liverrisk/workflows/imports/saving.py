"""Store a previewed import: the images' bytes first, then its facts and its account together."""

from datetime import date
from pathlib import PurePath

from liverrisk.intake.identity import issuers
from liverrisk.intake.questions import Reach
from liverrisk.records.access import Actor, Role
from liverrisk.records.errors import RefusedError
from liverrisk.records.imports.accounts import Delivery
from liverrisk.records.progress import Progress, ignore_progress, with_progress
from liverrisk.registry.database import Batch, Registry
from liverrisk.registry.facts import ct, images, writing
from liverrisk.registry.facts.images import ImageRow
from liverrisk.registry.imports import accounts, open_items, repeats
from liverrisk.ultrasound.version import model_version
from liverrisk.workflows.imports import identification
from liverrisk.workflows.imports.ct_slices import CtDraft
from liverrisk.workflows.imports.drafts import TYPED, Note, Preview, why_it_waits
from liverrisk.workflows.imports.image_filing import ImageDraft
from liverrisk.workflows.imports.keeping import keep_open, open_files
from liverrisk.workflows.imports.saved_answers import add_answers, layout_of, place_of_answer
from liverrisk.workflows.imports.summary import Summary
from liverrisk.workflows.imports.table_saving import save_tables
from liverrisk.workflows.ultrasound.scoring import save_measurements
from liverrisk.workflows.written_reports.reading import read_new_reports

_NAMES_IN_LABEL = 3


def save(
    registry: Registry,
    preview: Preview,
    actor: Actor,
    today: date,
    progress: Progress = ignore_progress,
) -> Summary:
    """Store a previewed import, keep what it leaves open, and return its account.

    It is safe to repeat: whatever is there already counts as a duplicate.
    """
    actor.require(Role.CLINICIAN)
    summary = Summary.before_storing(preview)
    stored_files, unreadable = _store_image_files(registry, preview, progress)
    summary.refused += unreadable
    summary.refused_count += len(unreadable)
    cts = [
        (
            study,
            [
                ct.StoredFile(
                    registry.files.put_bytes(each.source.read()),
                    each.header.fingerprint,
                    each.slice_count,
                )
                for each in with_progress(study.files, f"Storing {study.modality}", progress)
            ],
        )
        for study in preview.cts
    ]
    left_open = open_files(registry, preview, preview.refused_files + unreadable)
    lasting_answers = _answers_to_open_questions(registry, preview)

    delivery = _delivery(preview)
    origin_id = preview.reopened.account_id if preview.reopened else None
    with registry.batch(actor, _label(preview), is_import=True) as batch:
        if origin_id and not accounts.is_standing(batch, origin_id):
            raise RefusedError(
                "The import that these came in has been withdrawn. Nothing was saved."
            )
        save_tables(batch, preview, summary, today, progress)
        _save_images(registry, batch, stored_files, preview.repeated_images, summary)
        for study, files in cts:
            _save_study(batch, study, files, summary)
        readings = [stack.reading for stack in preview.stacks]
        identification.remember(registry, batch, preview.directory, readings)

        if origin_id:
            accounts.drop_own_repeats(batch, origin_id)
        account_id = origin_id
        if account_id is None or summary.counts.received > summary.refused_count:
            rules = [(str(rule), name, n) for (rule, name), n in summary.left_out.items()]
            account_id = accounts.record(batch, actor, delivery, summary.counts, rules, origin_id)
        # What stays open goes on belonging to the import that brought it.
        keep_open(
            batch, origin_id or account_id, delivery, preview, left_open, summary.contradicted
        )
    summary.account_id = origin_id or account_id
    summary.batch_id = batch.batch_id if batch.is_recorded else None
    read_new_reports(registry)
    for (source_name, key), answer in lasting_answers.items():
        add_answers(registry, actor, source_name, {key: answer})
    return summary


def unassessed_images(registry: Registry, summary: Summary) -> list[Note]:
    """The import's images that were kept without a score, once they have been through scoring."""
    if summary.batch_id is None:
        return []
    return [
        Note(*row) for row in images.unassessed_images(registry, summary.batch_id, model_version())
    ]


def _store_image_files(
    registry: Registry, preview: Preview, progress: Progress
) -> tuple[list[tuple[ImageDraft, str]], list[Note]]:
    """Each image with the SHA-256 of its bytes; and those that have become unreadable."""
    stored, unreadable = [], []
    for draft in with_progress(preview.images, "Storing images", progress):
        if draft.left_in_pacs_as:
            stored.append((draft, draft.left_in_pacs_as))
            continue
        try:
            with draft.source.open() as stream:
                sha256 = registry.files.put(stream)
        except RefusedError as error:
            unreadable.append(Note(draft.source.name, str(error), files=(draft.source,)))
            continue
        stored.append((draft, sha256))
        if draft.measurements:
            save_measurements(registry, sha256, draft.measurements)
    return stored, unreadable


def _save_study(batch: Batch, study: CtDraft, files: list[ct.StoredFile], summary: Summary) -> None:
    """File a CT or MRI under its patient, or among those that wait to be matched."""
    header, because = study.header, study.waiting_because
    whose = study.patient_id or ct.Unmatched(
        header.patient_id, header.patient_name, header.birth_date, str(because)
    )
    ct.note_repeats(batch, whose, study.study_uid, study.repeated)
    if files:
        added = ct.append(batch, whose, study.day, study.study_uid, files, study.modality)
        summary.count(len(files), added, held=bool(because))
        if because and added:
            summary.holds.append(why_it_waits(study))


def _save_images(
    registry: Registry,
    batch: Batch,
    files: list[tuple[ImageDraft, str]],
    repeated: list[ImageDraft],
    summary: Summary,
) -> None:
    # Looked up again, now under the write lock: another import may have stored them meanwhile.
    owners = images.owners(registry, [draft.header.fingerprint for draft, _ in files])
    repeated = list(repeated)
    rows: list[ImageRow] = []
    for draft, sha256 in files:
        header, waits = draft.header, draft.patient_id is None
        known = owners.get(header.fingerprint) or (waits and header.fingerprint in owners)
        summary.count(1, 0 if known else 1, held=waits)
        if known:
            repeated.append(draft)
            continue
        if draft.waiting_because:
            summary.holds.append(Note(draft.source.name, draft.waiting_because))
        rows += [
            ImageRow(
                patient_id=draft.patient_id,
                date=draft.day,
                sha256=sha256,
                pane=number,
                fingerprint=header.fingerprint,
                file_name=PurePath(draft.source.name).name,
                scanner=header.scanner,
                mm_per_px=pane.mm_per_px,
                viewpoint=pane.viewpoint,
                view_source=pane.view_source,
                excluded=pane.excluded,
                header_id=header.patient_id,
                header_name=header.patient_name if waits else None,
                header_birth_date=header.birth_date if waits else None,
                waiting_because=draft.waiting_because,
                **(
                    header.reference._asdict() if header.reference and draft.left_in_pacs_as else {}
                ),
            )
            for number, pane in enumerate(draft.panes)
        ]
    if again := [(each.header.fingerprint, each.day, each.waiting_because) for each in repeated]:
        repeats.note_images(batch, again, images.may_have(registry, [each[0] for each in again]))
    if not rows:
        return
    queue = images.unmatched_images(registry)
    matched = queue["fingerprint"].isin({row.fingerprint for row in rows if row.patient_id})
    writing.retract(
        batch, "images", queue.loc[matched, "fact_id"].tolist(), "Imported again, and matched"
    )
    images.append(batch, rows)


def _answers_to_open_questions(registry: Registry, preview: Preview) -> dict[tuple[str, str], str]:
    """The import's answers to remember without being asked to, by source name and key.

    They are those about issuers, and those that settle an earlier import's open question.
    """
    choices, lasting = preview.choices, {}
    for given in (choices.answers, *choices.answers_by_table.values()):
        for key, answer in given.items():
            if key.startswith(issuers.ANSWER_PREFIX):
                lasting[place_of_answer(key, Reach.CLINIC, "", "")] = answer
    if not (choices.answers or choices.answers_by_table):
        return lasting
    asked = open_items.open_questions(registry)[
        ["question_key", "reach", "layout"]
    ].drop_duplicates()
    for draft in preview.tables:
        given, layout = choices.answers_for(draft.name), layout_of(draft.table.sheet.headers)
        for key, reach, their_layout in asked.itertuples(index=False):
            applies = reach != Reach.TABLE and (reach != Reach.LAYOUT or their_layout == layout)
            if applies and key in given:
                lasting[place_of_answer(key, Reach(reach), choices.source_name, layout)] = given[
                    key
                ]
    return lasting


def _delivery(preview: Preview) -> Delivery:
    choices = preview.choices
    return Delivery(
        label=_label(preview),
        source_name=choices.source_name.strip().casefold(),
        patient_id=choices.patient_id,
        day=choices.day,
        viewpoint=choices.viewpoint and str(choices.viewpoint),
    )


def _label(preview: Preview) -> str:
    if preview.choices.label:
        return preview.choices.label
    if preview.reopened:
        return f"{preview.reopened.label} (read again)"
    names = preview.names
    shown = ", ".join(PurePath(name).name for name in names[:_NAMES_IN_LABEL]) or TYPED
    more = len(names) - _NAMES_IN_LABEL
    return f"{shown} and {more:,} more" if more > 0 else shown
