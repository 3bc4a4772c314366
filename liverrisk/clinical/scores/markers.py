"""What the scores that combine tumour markers share: one sample, and a cut-off."""

from liverrisk.clinical.scores.score import Inputs, NotComputableError, Result
from liverrisk.records.facts.labs import Analyte, Lab

MARKERS_DAYS = 90
"""The age of the oldest marker that these scores use."""
_SAME_SAMPLE_DAYS = 14


def markers(inputs: Inputs, *analytes: Analyte) -> list[Lab]:
    """The latest result of each marker. They must be of one time, and limits must agree."""
    results = inputs.results(*analytes)
    days = [lab.date for lab in results]
    if (max(days) - min(days)).days > _SAME_SAMPLE_DAYS:
        raise NotComputableError(f"Its markers were taken over {_SAME_SAMPLE_DAYS} days apart.")
    if len({lab.comparator for lab in results} - {None}) > 1:
        raise NotComputableError("One marker is under its assay's range and another is over it.")
    return results


def against_cut_off(score: float, cut_off: float, results: list[Lab], caution: str) -> Result:
    """The score as positive or negative. A marker that is only a limit makes the score one too."""
    comparator = next((lab.comparator for lab in results if lab.comparator), None)
    is_above = score >= cut_off
    if comparator == ("<" if is_above else ">"):
        return Result(score, None, f"It could lie either side of {cut_off}.{caution}", comparator)
    side, group = ("At or above", "positive") if is_above else ("Below", "negative")
    return Result(score, group, f"{side} the usual cut-off of {cut_off}.{caution}", comparator)
