"""The liver that a resection would leave, from the segments of the CT that the board staged."""

from collections.abc import Collection

from liverrisk.clinical.tumour.lirads import SUSPECT, TUMOUR
from liverrisk.clinical.tumour.resection import Resection, remnant_after
from liverrisk.records.facts.tumour import LesionReading, Therapy
from liverrisk.records.history import History
from liverrisk.records.scans.ct import Analysis
from liverrisk.records.standing import CannotAssess, Standing
from liverrisk.registry.database import Registry
from liverrisk.workflows.board.case_sheet import latest_reading
from liverrisk.workflows.board.latest_ct import latest_analysis, linked_outline

_TUMOUR_WORTH_A_WORD_ML = 0.5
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
    for lesion in _worrying_lesions(history):
        if (lesion.size_mm or 0) >= _NEEDS_OUTLINE_MM and not _is_outlined(analysis, lesion):
            return CannotAssess(
                f"Lesion {lesion.number} has no outline of its size, so it would count as working "
                "liver. Outline it on the CT, and link it in the reading."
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
    sentences += [
        f"It does not remove all of lesion {lesion.number}."
        for lesion in _worrying_lesions(history)
        if lesion.staged_mm and _segments_of(analysis, lesion) - set(removed)
    ]
    return " ".join(sentences)


def _worrying_lesions(history: History) -> list[LesionReading]:
    latest = latest_reading(history)
    lesions = latest[1].lesions if latest else ()
    return [each for each in lesions if each.category in (*SUSPECT, *TUMOUR)]


def _is_outlined(analysis: Analysis, lesion: LesionReading) -> bool:
    """Whether its outline is over half as wide as the reader found it. Unlinked, any may be its."""
    outlines = [linked_outline(analysis, lesion)] if lesion.imaged else analysis.outlines
    return any(each and 2 * each.diameter_mm > (lesion.size_mm or 0) for each in outlines)


def _segments_of(analysis: Analysis, lesion: LesionReading) -> set[int]:
    """The segments that either the reader or its outline puts a lesion in."""
    outline = linked_outline(analysis, lesion)
    read = {int(each[0]) for each in (lesion.segment, *lesion.other_segments) if each}
    return read.union(outline.segments if outline else ())
