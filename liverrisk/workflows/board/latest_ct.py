"""The outlines of the CT that the board is staging, as they stand today."""

from dataclasses import replace

from liverrisk.records.facts.board import LesionLine
from liverrisk.records.facts.findings import Modality
from liverrisk.records.facts.tumour import LesionReading
from liverrisk.records.history import History
from liverrisk.records.scans.ct import Analysis, Outline
from liverrisk.records.standing import CannotAssess, Standing
from liverrisk.registry.database import Registry
from liverrisk.workflows.board.case_sheet import latest_reading
from liverrisk.workflows.ct.review import outline_at, studies_of


def latest_analysis(registry: Registry, history: History) -> Analysis | CannotAssess:
    """The analysis of the stored CT that the latest reading is of, or why there is none."""
    if not (latest := latest_reading(history)) or latest[0].modality is not Modality.CT:
        return CannotAssess("It needs the latest findings to be those of a CT.")
    day = latest[0].date
    studies = [each for each in studies_of(registry, history.key) if each.date == day]
    if not studies:
        return CannotAssess(f"It needs the images of the CT of {day}.")
    if any(each.analysis is None for each in studies):
        return CannotAssess(f"The CT of {day} is still being outlined.")
    outlined = [each.analysis for each in studies if each.analysis and each.analysis.grid]
    found = [each for each in outlined if each.segment_volumes] or outlined
    if len(found) > 1:
        return CannotAssess(f"There are two CTs of {day}, and it is not clear which to measure.")
    return found[0] if found else CannotAssess(f"The CT of {day} has no outlines.")


def linked_outline(analysis: Analysis, lesion: LesionReading) -> Outline | None:
    """The outline that the reader linked a lesion to, if it is still there."""
    centre_mm = lesion.imaged and lesion.imaged.centre_mm
    return outline_at(analysis, centre_mm) if centre_mm else None


def with_nearest_vessels(
    registry: Registry, history: History, lines: list[LesionLine]
) -> list[LesionLine]:
    """The latest reading's lines, each with its outline's gap to a large vessel, if known."""
    latest = latest_reading(history)
    if not (lines and latest and any(each.imaged for each in latest[1].lesions)):
        return lines
    if isinstance(analysis := latest_analysis(registry, history), CannotAssess):
        return lines
    standing = Standing.SIMULATED if registry.simulated else Standing.MEASURED
    return [
        replace(line, why=line.why + _nearest_vessel(linked_outline(analysis, lesion), standing))
        for line, lesion in zip(lines, latest[1].lesions, strict=True)
    ]


def _nearest_vessel(outline: Outline | None, standing: Standing) -> str:
    if outline is None or (gap_mm := outline.vessel_distance_mm) is None:
        return ""
    near = f"is about {gap_mm:.0f} mm from" if gap_mm >= 1 else "touches"
    return f". Its outline {near} a large vessel in the liver ({standing})."
