"""What a risk model was built from, how it did, and which of its steps may be used."""

from dataclasses import dataclass
from datetime import date

from pydantic import TypeAdapter

from liverrisk.risk.analyses import EVERYONE, Analysis
from liverrisk.risk.performance import Evaluation
from liverrisk.risk.steps import Step


@dataclass(frozen=True)
class Origin:
    """The clinic whose patients an imported model was fitted on."""

    clinic: str
    patients: int
    events: int


@dataclass(frozen=True)
class Card:
    simulated: bool
    records_until: date
    image_model_version: str
    horizons_years: dict[Step, list[int]]
    """For each step that was fitted."""
    required: list[str]
    """Covariates without which a patient gets no number."""
    inputs: dict[Step, list[str]]
    forest_share: dict[Step, float]
    patients_left_out: dict[str, int]
    visits_left_out: dict[str, int]
    analyses: dict[str, Analysis]
    calendar_cut: date | None
    as_used: Evaluation | None
    """If images are used: every visit, with them where it has them."""
    changing_effects: dict[str, float] | None
    """Inputs whose hazard ratio changes with time, and the adjusted p. `None` if not tested."""
    objections: dict[Step, list[str]]
    """Settled at validation, so that no upgrade can change what a person activated."""
    origin: Origin | None = None

    @property
    def steps(self) -> list[Step]:
        """Those that passed, simplest first."""
        return [step for step in Step if not self.objections[step]]

    @property
    def evaluation(self) -> Evaluation:
        evaluation = self.as_used or self.analyses[EVERYONE].clinical
        assert evaluation
        return evaluation

    @property
    def refusal(self) -> list[str]:
        """Why it may not be activated: the objections to the best step that it has events for."""
        enough = self.evaluation.events >= Step.CLINICAL.events_needed
        return [] if self.steps else self.objections[Step.CLINICAL if enough else Step.RECALIBRATED]


CARD_JSON = TypeAdapter(Card)
