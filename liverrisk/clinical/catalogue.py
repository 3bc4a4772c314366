"""Every published score."""

from liverrisk.clinical.amap import AMAP
from liverrisk.clinical.fibrosis_scores import FIB4
from liverrisk.clinical.score import Score
from liverrisk.records.history import History

RULES = (AMAP, FIB4)


def all_scores(history: History) -> dict[str, Score]:
    return {rule.key: rule.apply(history) for rule in RULES}
