"""Decode an import's images, CTs and MRIs, and make a draft of each for its patient."""

from datetime import date

from liverrisk.intake.images.image_file import ImageFile, UnusedImageError
from liverrisk.intake.images.slice_dicom import SliceFile
from liverrisk.intake.sources import FileKind, Source
from liverrisk.records.errors import RefusedError
from liverrisk.records.progress import Progress, with_progress
from liverrisk.registry.database import Registry
from liverrisk.registry.facts import images
from liverrisk.workflows.imports.ct_slices import by_study, ct_draft, study_words
from liverrisk.workflows.imports.decoding import read_scans
from liverrisk.workflows.imports.drafts import Note, Preview, alone
from liverrisk.workflows.imports.image_filing import (
    ImageDraft,
    find_patient,
    image_draft,
    is_duplicate,
    warning_if_anothers,
)


def decode_scans(
    preview: Preview, files: list[tuple[Source, FileKind | RefusedError]], progress: Progress
) -> list[tuple[Source, SliceFile | ImageFile]]:
    """Decode the files. Those that hold no usable scan are listed in the preview instead."""
    can_file_pictures = preview.choices.patient_id and preview.choices.day
    is_disc = not can_file_pictures and any(kind is FileKind.DICOM for _, kind in files)
    wanted = []
    for source, kind in files:
        if is_disc and kind is FileKind.PICTURE and not source.chosen:
            preview.pass_over(source, "A picture among DICOM files, with no patient or date given.")
        else:
            wanted.append((source, kind))
    scans = []
    decoded = zip(
        with_progress(wanted, "Reading images", progress), read_scans(wanted), strict=True
    )
    for (source, _), scan in decoded:
        if isinstance(scan, UnusedImageError):
            preview.pass_over(source, str(scan))
        elif isinstance(scan, RefusedError):
            preview.refused_files.append(Note(source.name, str(scan), files=(source,)))
        else:
            scans.append((source, scan))
    return scans


def file_scans(
    registry: Registry,
    preview: Preview,
    scans: list[tuple[Source, SliceFile | ImageFile]],
    today: date,
) -> None:
    """Add the decoded scans to the preview, as images and CT or MRI studies."""
    choices = preview.choices
    owners = images.owners(
        registry, [scan.header.fingerprint for _, scan in scans if isinstance(scan, ImageFile)]
    )
    for source, scan in scans:
        if isinstance(scan, ImageFile):
            with alone(preview, [source], scan.header):
                draft = image_draft(
                    source,
                    scan,
                    choices.day,
                    choices.viewpoint,
                    today,
                    simulated=registry.simulated,
                )
                _add_image(preview, draft, owners)
    for study in by_study([scan for _, scan in scans if isinstance(scan, SliceFile)]):
        files = [each.source for each in study]
        with alone(preview, files, study[0].header, f"{study_words(study)} "):
            own = ct_draft(registry, study, preview.directory, choices.day, today)
            preview.cts.append(own)
            if because := own.waiting_because:
                _warn(
                    preview, files[0], warning_if_anothers(own.header, because, preview.directory)
                )


def _add_image(preview: Preview, draft: ImageDraft, owners: dict[str, str | None]) -> None:
    """File it, queue it for a person to match, or count it as a duplicate."""
    warning = find_patient(draft, preview.directory)
    if is_duplicate(draft, owners):
        preview.repeated_images.append(draft)
    else:
        owners[draft.header.fingerprint] = draft.patient_id
        preview.images.append(draft)
    _warn(preview, draft.source, warning)


def _warn(preview: Preview, source: Source, warning: str | None) -> None:
    if warning:  # It counts as held, and is listed with the images to match.
        preview.refused_files.append(Note(source.name, warning, count=0, is_kept=False))
