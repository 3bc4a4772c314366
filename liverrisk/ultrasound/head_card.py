"""How a head trained on a registry did, and whether it may be used."""

from dataclasses import dataclass
from statistics import fmean

from pydantic import TypeAdapter

from liverrisk.records.views import ViewGroup, Viewpoint
from liverrisk.stats.diagnostic import Accuracy
from liverrisk.ultrasound.heads import Task

PATIENTS_EACH_SIDE = 10
PATIENTS_TO_USE = 50
AUC_ABOVE = 0.7
"""The lower end of each AUC's interval must clear this."""
RIGHT_CALLS = 0.7
"""Of each side of a division: a good AUC can go with never calling the rare side."""
_AS_GOOD_WITHIN = 0.02


@dataclass(frozen=True)
class HeadCard:
    """Every figure is cross-validated by patient."""

    task: Task
    simulated: bool
    image_model_version: str
    patients: int
    images: int
    accuracy: dict[str, Accuracy]
    baseline: dict[str, Accuracy]
    """Classical texture features and a support vector machine, on the same patients."""
    shipped_auc: dict[str, float]
    """Of what the head would replace, if it would replace anything."""
    trend_p: float | None
    """Jonckheere-Terpstra, for a rise across the grades."""

    @property
    def objections(self) -> list[str]:
        own = fmean(each.auc.value for each in self.accuracy.values())
        rivals = {
            "the classical baseline": [each.auc.value for each in self.baseline.values()],
            "the shipped model": list(self.shipped_auc.values()),
        }
        objections = [f"It has {self.patients} patients, and needs {PATIENTS_TO_USE}."] * (
            self.patients < PATIENTS_TO_USE
        )
        objections += [
            f"For {name}, the interval of its AUC reaches down to {each.auc.low:.2f}; it must "
            f"stay above {AUC_ABOVE}."
            for name, each in self.accuracy.items()
            if not each.auc.low > AUC_ABOVE
        ]
        if self.task is Task.VIEWS:
            covered = {group for name in self.accuracy for group in Viewpoint(name).groups}
            objections += [
                f"It has too few examples of the {group} view group, and would call it another."
                for group in ViewGroup
                if group not in covered
            ]
        else:
            objections += [
                f"For {name}, its sensitivity is {each.sensitivity:.2f} and its specificity "
                f"{each.specificity:.2f}; each must reach {RIGHT_CALLS}."
                for name, each in self.accuracy.items()
                if min(each.sensitivity, each.specificity) < RIGHT_CALLS
            ]
        return objections + [
            f"It does worse than {name}."
            for name, aucs in rivals.items()
            if aucs and own < fmean(aucs) - _AS_GOOD_WITHIN
        ]


HEAD_CARD_JSON = TypeAdapter(HeadCard)
