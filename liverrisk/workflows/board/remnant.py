"""The liver that a resection would leave, from the segments of the CT that the board staged."""

from collections.abc import Collection

from liverrisk.clinical.tumour.lirads import SUSPECT, TUMOUR
from liverrisk.clinical.tumour.resection import Resection, remnant_after
from liverrisk.records.facts.findings import Modality
from liverrisk.records.history import History
from liverrisk.records.scans.ct import SegmentVolume
from liverrisk.records.standing import CannotAssess, Standing
from liverrisk.registry.database import Registry
from liverrisk.workflows.board.case_sheet import latest_reading
from liverrisk.workflows.ct.review import studies_of

_TUMOUR_WORTH_A_WORD_ML = 0.5
_WORRYING = (*SUSPECT, *TUMOUR)


def segment_volumes(
    registry: Registry, history: History
) -> dict[int, SegmentVolume] | CannotAssess:
    """The segments' volumes on the stored CT of the latest reading, or why there are none."""
    if not (latest := latest_reading(history)) or latest[0].modality is not Modality.CT:
        return CannotAssess("It needs the latest findings to be those of a CT.")
    day = latest[0].date
    studies = [each for each in studies_of(registry, history.key) if each.date == day]
    if not studies:
        return CannotAssess(f"It needs the images of the CT of {day}.")
    if any(each.analysis is None for each in studies):
        return CannotAssess(f"The CT of {day} is still being outlined.")
    found = [
        e.analysis.segment_volumes for e in studies if e.analysis and e.analysis.segment_volumes
    ]
    if len(found) > 1:
        return CannotAssess(f"There are two CTs of {day}, and it is not clear which to measure.")
    return found[0] if found else CannotAssess(f"The CT of {day} does not show the whole liver.")


def remnant_text(registry: Registry, history: History, removed: Collection[int]) -> str:
    """The resection of these segments and what it would leave, with its standing."""
    named = next((each for each in Resection if set(each.segments) == set(removed)), None)
    segments = f"segment{'s' * (len(removed) > 1)} {', '.join(map(str, sorted(removed)))}"
    what = f"{named.capitalize()} ({segments})" if named else f"Removing {segments}"
    volumes = segment_volumes(registry, history)
    remnant = volumes if isinstance(volumes, CannotAssess) else remnant_after(removed, volumes)
    if isinstance(remnant, CannotAssess):
        return f"{what}: no remnant can be given. {remnant.reason}"
    standing = Standing.SIMULATED if registry.simulated else remnant.standing
    sentences = [
        f"{what} leaves {remnant.volume_ml:,.0f} mL, {remnant.percent:.0f}% of the liver without "
        f"its tumour. {standing.capitalize()}, and it can be ten points too large."
    ]
    if remnant.tumour_left_ml >= _TUMOUR_WORTH_A_WORD_ML:
        sentences.append(f"Outlined tumour in the remnant: {remnant.tumour_left_ml:,.1f} mL.")
    latest = latest_reading(history)
    for lesion in latest[1].lesions if latest else ():
        lies_in = {int(each[0]) for each in (lesion.segment, *lesion.other_segments) if each}
        if lesion.staged_mm and lesion.category in _WORRYING and lies_in - set(removed):
            sentences.append(f"It does not remove all of lesion {lesion.number}.")
    return " ".join(sentences)
