"""Every published score."""

from liverrisk.clinical.amap import AMAP
from liverrisk.clinical.elastography import BAVENO, CAP_GRADE
from liverrisk.clinical.fibrosis_scores import APRI, FIB4, NAFLD_FIBROSIS
from liverrisk.clinical.galad import GALAD
from liverrisk.clinical.hbv_scores import MPAGE_B, PAGE_B, REACH_B
from liverrisk.clinical.liver_function import ALBI, CHILD_PUGH
from liverrisk.clinical.meld import MELD_RULES
from liverrisk.clinical.score import Score
from liverrisk.clinical.thri import THRI
from liverrisk.records.history import History
from liverrisk.records.policy import Policy

RULES = (
    *(AMAP, PAGE_B, MPAGE_B, REACH_B, THRI, GALAD),
    *(FIB4, APRI, NAFLD_FIBROSIS, BAVENO, CAP_GRADE),
    *(CHILD_PUGH, ALBI, *MELD_RULES),
)


def all_scores(history: History, policy: Policy) -> dict[str, Score]:
    """Those with a result come first, then those that lack an input, then those that do not fit."""
    scores = (rule.apply(history, policy) for rule in RULES)
    ranked = sorted(scores, key=lambda score: (score.result is None, not score.applies))
    return {score.rule.key: score for score in ranked}
