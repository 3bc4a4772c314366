"""The liver that a resection would leave, from the segments of the CT that the board staged."""

from collections.abc import Collection, Iterator

from liverrisk.clinical.tumour.lirads import SUSPECT, TUMOUR
from liverrisk.clinical.tumour.resection import Resection, remnant_after
from liverrisk.records.facts.tumour import LesionReading, Therapy
from liverrisk.records.history import History
from liverrisk.records.scans.ct import Analysis, Outline
from liverrisk.records.standing import CannotAssess, Standing
from liverrisk.registry.database import Registry
from liverrisk.workflows.board.case_sheet import latest_reading
from liverrisk.workflows.board.latest_ct import latest_analysis, linked_outline

_TUMOUR_WORTH_A_WORD_ML, _AGREES_WITHIN_MM = 0.5, 12
_NEEDS_OUTLINE_MM = 30
"""A ball of this diameter is 14 mL, or about 1% of a liver."""
_MEASURED_ERROR = "In six test livers it was from 9 percentage points too small to 11 too large."
"""From the model card."""


def divided_liver(registry: Registry, history: History) -> Analysis | CannotAssess:
    """The latest CT's analysis if its segments' volumes can give a remnant, or else why not."""
    analysis = latest_analysis(registry, history)
    if isinstance(analysis, CannotAssess):
        return analysis
    if any(each.therapy is Therapy.RESECTION for each in history.treatments):
        return CannotAssess("The model cannot find the segments after an earlier resection.")
    if not analysis.segment_volumes:
        return CannotAssess("The CT does not show the whole liver.")
    for lesion, outline in _with_outlines(analysis, history):
        if (lesion.size_mm or 0) >= _NEEDS_OUTLINE_MM and not _is_of_its_size(outline, lesion):
            return CannotAssess(
                f"Lesion {lesion.number} has no outline of its size, so the working liver is not "
                "known. Outline it on the CT, and link it in the reading."
            )
    return analysis


def remnant_text(registry: Registry, history: History, removed: Collection[int]) -> str:
    """The resection of these segments and what it would leave, with its standing."""
    named = next((each for each in Resection if set(each.segments) == set(removed)), None)
    segments = f"segment{'s' * (len(removed) > 1)} {', '.join(map(str, sorted(removed)))}"
    what = f"{named.capitalize()} ({segments})" if named else f"Removing {segments}"
    if isinstance(analysis := divided_liver(registry, history), CannotAssess):
        return f"{what}: no remnant can be given. {analysis.reason}"
    if isinstance(remnant := remnant_after(removed, analysis.segment_volumes), CannotAssess):
        return f"{what}: no remnant can be given. {remnant.reason}"
    standing = Standing.SIMULATED if registry.simulated else remnant.standing
    sentences = [
        f"{what} leaves {remnant.volume_ml:,.0f} mL, {remnant.percent:.0f}% of the liver without "
        f"its tumour. {standing.capitalize()}. {_MEASURED_ERROR}"
    ]
    if remnant.tumour_left_ml >= _TUMOUR_WORTH_A_WORD_ML:
        sentences.append(f"Outlined tumour in the remnant: {remnant.tumour_left_ml:,.1f} mL.")
    for lesion, outline in _with_outlines(analysis, history):
        if outline and abs(outline.diameter_mm - (lesion.size_mm or 0)) > _AGREES_WITHIN_MM:
            sentences.append(
                f"Check lesion {lesion.number}'s outline: it is {outline.diameter_mm:.0f} mm, and "
                f"the reader measured {lesion.size_mm:g}."
            )
        if lesion.staged_mm and _segments_of(lesion, outline) - set(removed):
            sentences.append(f"It does not remove all of lesion {lesion.number}.")
    return " ".join(sentences)


def _with_outlines(
    analysis: Analysis, history: History
) -> Iterator[tuple[LesionReading, Outline | None]]:
    """Each suspect lesion of the latest reading, largest first, with its outline if it has one.

    A large one that the reader did not link is given the largest spare outline of its size.
    """
    latest = latest_reading(history)
    lesions = sorted(latest[1].lesions if latest else (), key=lambda each: -(each.size_mm or 0))
    taken = [linked_outline(analysis, each) for each in lesions]
    for lesion, outline in zip(lesions, taken.copy(), strict=True):
        if lesion.category not in (*SUSPECT, *TUMOUR):
            continue
        if not lesion.imaged and (lesion.size_mm or 0) >= _NEEDS_OUTLINE_MM:
            spare = (each for each in analysis.outlines if each not in taken)
            outline = next((each for each in spare if _is_of_its_size(each, lesion)), None)
            taken.append(outline)
        yield lesion, outline


def _is_of_its_size(outline: Outline | None, lesion: LesionReading) -> bool:
    """Whether an outline is within a quarter of the reader's diameter, or 15 mm if that is more."""
    size_mm = lesion.size_mm or 0
    return outline is not None and abs(outline.diameter_mm - size_mm) <= max(15, size_mm / 4)


def _segments_of(lesion: LesionReading, outline: Outline | None) -> set[int]:
    """The segments that either the reader or its outline puts a lesion in."""
    read = {int(each[0]) for each in (lesion.segment, *lesion.other_segments) if each}
    return read.union(outline.segments if outline else ())
