"""The list of every published score that the product calculates."""

from liverrisk.clinical.scores.agile import AGILE_3_PLUS, AGILE_4
from liverrisk.clinical.scores.amap import AMAP
from liverrisk.clinical.scores.asap import ASAP
from liverrisk.clinical.scores.elastography import BAVENO, CAP_GRADE
from liverrisk.clinical.scores.fast import FAST
from liverrisk.clinical.scores.fibrosis import APRI, FIB4, NAFLD_FIBROSIS
from liverrisk.clinical.scores.galad import GALAD
from liverrisk.clinical.scores.hepatitis_b import MPAGE_B, PAGE_B, REACH_B
from liverrisk.clinical.scores.liver_function import ALBI, CHILD_PUGH
from liverrisk.clinical.scores.meld import MELD_RULES
from liverrisk.clinical.scores.score import Score
from liverrisk.clinical.scores.thri import THRI
from liverrisk.records.history import History
from liverrisk.records.policy import Policy

RULES = (
    *(AMAP, PAGE_B, MPAGE_B, REACH_B, THRI, GALAD, ASAP),
    *(FIB4, APRI, NAFLD_FIBROSIS, AGILE_3_PLUS, AGILE_4, FAST, BAVENO, CAP_GRADE),
    *(CHILD_PUGH, ALBI, *MELD_RULES),
)


def all_scores(history: History, policy: Policy) -> dict[str, Score]:
    """Every published score for this patient, by its rule's key.

    Those with a result come first, then those that lack an input, then those that do not fit.
    """
    scores = (rule.apply(history, policy) for rule in RULES)
    ranked = sorted(scores, key=lambda score: (score.result is None, not score.applies))
    return {score.rule.key: score for score in ranked}
