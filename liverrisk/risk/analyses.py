"""The same risks judged in several ways: on everyone, with a lag, by sex and by cause."""

from dataclasses import dataclass, replace

import numpy as np

from liverrisk.records.arrays import Floats, Mask
from liverrisk.risk.landmarks import at_years
from liverrisk.risk.performance import Evaluation, evaluate
from liverrisk.risk.steps import EVENTS_TO_FIT, Step
from liverrisk.risk.training_set import TrainingSet
from liverrisk.risk.validation import Risks
from liverrisk.risk.visits import CAUSES
from liverrisk.stats.survival import CAUSE

EVERYONE, LAGGED, CALENDAR = "Everyone", "Six-month lag", "Later visits, from earlier years"
RECENT, WITH_IMAGES = "Recent visits", "_images"
_LAG_YEARS = 0.5


@dataclass(frozen=True)
class Analysis:
    """`None` where there are too few patients with HCC, or too little follow-up.

    Models with images are judged only on visits that have them, beside the others on the same
    visits. Otherwise they would get credit for knowing whose images were kept.
    """

    clinical: Evaluation | None = None
    imaged: Evaluation | None = None


@dataclass(frozen=True)
class Judged:
    training: TrainingSet
    risks: Risks
    """For every visit, under the names that `named` gives. NaN where a model gave none."""
    horizons_years: list[int]

    def analyses(self) -> dict[str, Analysis]:
        rows, known = self.training.rows, self.training.visits.clinical
        soon = (rows["event"] == CAUSE) & (rows["years"] <= _LAG_YEARS)
        lagged = replace(self, risks={name: _lagged(each) for name, each in self.risks.items()})
        groups = {"Men": known["male"] == 1, "Women": known["male"] == 0} | {
            f"{cause[0].upper()}{cause[1:]}": known[name] == 1 for name, cause in CAUSES.items()
        }
        groups["Other causes"] = known[list(CAUSES)].sum(axis=1, min_count=1) == 0
        return {
            EVERYONE: self.analysis(plots=True),
            LAGGED: lagged.analysis(~soon.to_numpy()),
            RECENT: self.analysis((rows["date"] > self.training.recent_from).to_numpy()),
            **{name: self.analysis(own.to_numpy()) for name, own in groups.items() if own.any()},
        }

    def analysis(self, rows: Mask | bool = True, *, plots: bool = False) -> Analysis:
        clinical = {name: each for name, each in self.risks.items() if WITH_IMAGES not in name}
        imaged = len(clinical) < len(self.risks)
        return Analysis(
            self.evaluation(clinical, rows, plots=plots),
            self.evaluation(self.risks, rows, plots=plots) if imaged else None,
        )

    def as_used(self, horizons_years: list[int]) -> Evaluation | None:
        """With images where a visit has them, and without where it has not."""
        mixed = {
            name: np.where(np.isnan(own := self.risks.get(name + WITH_IMAGES, each)), each, own)
            for name, each in self.risks.items()
            if WITH_IMAGES not in name
        }
        return replace(self, horizons_years=horizons_years).evaluation(mixed, True)

    def evaluation(
        self, risks: Risks, rows: Mask | bool, *, plots: bool = False
    ) -> Evaluation | None:
        if not risks:
            return None
        rows = rows & np.all([np.isfinite(each[:, 0]) for each in risks.values()], axis=0)
        outcomes = self.training.outcomes[rows]
        horizons = [years for years in self.horizons_years if years in outcomes.horizons_years]
        if outcomes.patients_with() < EVENTS_TO_FIT or not horizons:
            return None
        return evaluate(
            {name: each[rows] for name, each in risks.items()},
            outcomes,
            horizons,
            scores={"amap": self.training.visits.amap[rows]},
            plots=plots,
        )


def named(step: Step, risks: Risks, rows: Mask) -> Risks:
    """One step's risks for some rows, spread over all visits and named for the card."""
    if step is Step.RECALIBRATED:
        risks = {step.model: risks["fused"]}
    spread = {}
    for name, curves in risks.items():
        whole = np.full((len(rows), curves.shape[1]), np.nan, np.float32)
        whole[rows] = curves
        spread[name + WITH_IMAGES * (step is Step.IMAGES)] = whole
    return spread


def _lagged(curves: Floats) -> Floats:
    """The risk given no HCC in the first six months."""
    early = at_years(curves, _LAG_YEARS)[:, None]
    return np.asarray(np.maximum(curves - early, 0) / np.maximum(1 - early, 1e-6))
