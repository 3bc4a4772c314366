"""LI-RADS treatment response v2024 (LR-TR): what has become of each locally treated lesion."""

from datetime import date

from liverrisk.clinical.tumour import lirads
from liverrisk.records.facts.tumour import LesionReading, Lirads, Therapy, TreatedDoubt
from liverrisk.records.history import History

VIABLE, NONVIABLE, EQUIVOCAL = "viable", "nonviable", "equivocal"
NONPROGRESSING, NONEVALUABLE = "nonprogressing", "nonevaluable"


def lesion_responses(history: History) -> dict[int, str]:
    """The response of each treated lesion in the latest reading, by the lesion's number.

    Systemic therapy alone has none. No record says which lesion a treatment was aimed at, so after
    both radiation and another local treatment, both answers are given if they differ.
    """
    if not (studies := lirads.readings(history)):
        return {}
    report, reading = studies[-1]
    responses = {}
    for lesion in reading.lesions:
        if lesion.category is Lirads.TREATED and (
            kinds := _were_radiation(history, lesion.number, report.date)
        ):
            before = [
                each
                for _, earlier in studies[:-1]
                for each in earlier.lesions
                if each.number == lesion.number
            ]
            plain, radiated = without_radiation(lesion), after_radiation(lesion, *before[-1:])
            responses[lesion.number] = radiated if True in kinds else plain
            if len(kinds) > 1 and plain != radiated:
                responses[lesion.number] = f"{plain}; or, if it had the radiation, {radiated}"
    return responses


def without_radiation(lesion: LesionReading) -> str:
    """The response after ablation, embolisation or resection."""
    if lesion.doubt is TreatedDoubt.NOT_EVALUABLE or lesion.enhancing_mm is None:
        return NONEVALUABLE
    if lesion.doubt is TreatedDoubt.UNCERTAIN:
        return EQUIVOCAL
    return VIABLE if lesion.enhancing_mm else NONVIABLE


def after_radiation(lesion: LesionReading, before: LesionReading | None = None) -> str:
    """The response after radiation, where enhancement lingers and only its growth is viable."""
    if (plain := without_radiation(lesion)) in (NONEVALUABLE, NONVIABLE):
        return plain
    if before is None or before.enhancing_mm is None:
        return "not known, with no earlier enhancing diameter to compare"
    return VIABLE if (lesion.enhancing_mm or 0) > before.enhancing_mm else NONPROGRESSING


def _were_radiation(history: History, number: int, day: date) -> set[bool]:
    """Whether each earlier local treatment that may have been of this lesion was radiation."""
    local = [e for e in history.treatments if e.date < day and e.therapy is not Therapy.SYSTEMIC]
    aimed = [each for each in local if number in lirads.possible_targets(history, each)]
    return {each.therapy.is_radiation for each in aimed or local}
