"""What a risk model can learn from in this registry: its patients' visits, and their cancers."""

from collections.abc import Iterator, Sequence
from datetime import date

import pandas as pd

from liverrisk.records.progress import Progress, ignore_progress
from liverrisk.records.tables import Tables, joined
from liverrisk.registry.database import Registry
from liverrisk.risk.steps import Tier
from liverrisk.risk.training import cancers_by_step
from liverrisk.risk.training_set import TrainingSet, required_covariates
from liverrisk.risk.visits import ANALYTES
from liverrisk.ultrasound.studies import scores_by_view_group
from liverrisk.workflows.caching import cached_by_patient
from liverrisk.workflows.loading_in_parts import load_in_parts
from liverrisk.workflows.policy import policy_of
from liverrisk.workflows.ultrasound.scores import score_version
from liverrisk.workflows.without_hindsight import as_evidenced, censoring_of


def training_set(
    registry: Registry,
    patient_keys: Sequence[int] | None,
    today: date,
    progress: Progress,
    *,
    required: list[str] | None = None,
    extras: Sequence[str] = ("embedding",),
) -> TrainingSet:
    """These patients' visits and outcomes, or everyone's, without hindsight."""
    return TrainingSet.from_parts(
        _parts(registry, patient_keys, today, progress, extras),
        required,
        censoring=censoring_of(registry, today),
        policy=policy_of(registry),
    )


def hcc_counts(
    registry: Registry, today: date, progress: Progress = ignore_progress
) -> dict[Tier, int]:
    """How many patients with HCC each step of the risk model could learn from.

    The steps are recalibrated aMAP, a clinical model, and one with images. Which covariates a visit
    must have depends on everyone, and the rest only on the patients with HCC.
    """
    rules = (censoring_of(registry, today), policy_of(registry), score_version(registry))
    followed = _followed(registry, None, today, rules, progress=progress)
    with_hcc = followed.loc[followed["has_hcc"], "patient_key"].tolist()
    usable = _usable(registry, with_hcc, today, required_covariates(followed), rules)
    return {step: int((usable["step"] == step).sum()) for step in Tier}


def cancers_short_of_labs(registry: Registry, today: date) -> tuple[int, list[str]]:
    """How many more cancers the step with images could learn from, but for missing covariates.

    It also gives the covariates that a visit must have.
    """
    rules = (censoring_of(registry, today), policy_of(registry), score_version(registry))
    followed = _followed(registry, None, today, rules, progress=ignore_progress)
    with_hcc = followed.loc[followed["has_hcc"], "patient_key"].tolist()
    required = required_covariates(followed)
    usable, whatever_is_missing = (
        int((find(registry, with_hcc, today, needed, rules)["step"] == Tier.IMAGES).sum())
        for find, needed in ((_usable, required), (_usable_but_for_labs, []))
    )
    return whatever_is_missing - usable, required


@cached_by_patient
def _followed(
    registry: Registry,
    patient_keys: Sequence[int] | None,
    today: date,
    _rules: object,
    *,
    progress: Progress,
) -> pd.DataFrame:
    """For each patient with follow-up, which core covariates they have, and whether HCC."""
    visits = TrainingSet.of_every_visit(
        _parts(registry, patient_keys, today, progress, ()),
        censoring=censoring_of(registry, today),
        policy=policy_of(registry),
    )
    core = visits.core_by_patient()
    return core.assign(has_hcc=core.index.isin(visits.outcomes.who_had())).reset_index()


def _cancers_by_step(
    registry: Registry,
    patient_keys: Sequence[int],
    today: date,
    required: list[str],
    _rules: object,
) -> pd.DataFrame:
    """A row for each patient with HCC, and each `step` that can learn from them."""
    visits = training_set(
        registry, patient_keys, today, ignore_progress, required=required, extras=()
    )
    return joined(
        [
            pd.DataFrame({"patient_key": keys, "step": str(step)})
            for step, keys in cancers_by_step(visits).items()
        ]
    )


# Two caches, since each keeps the answer to one question.
_usable = cached_by_patient(_cancers_by_step)
_usable_but_for_labs = cached_by_patient(_cancers_by_step)


def _parts(
    registry: Registry,
    patient_keys: Sequence[int] | None,
    today: date,
    progress: Progress,
    extras: Sequence[str],
) -> Iterator[tuple[Tables, pd.DataFrame]]:
    """The patients' records and ultrasound studies, a part at a time."""
    for part in load_in_parts(
        registry,
        patient_keys,
        analytes=ANALYTES,
        extras=extras,
        progress=progress,
        stage="Reading visits",
    ):
        known = as_evidenced(registry, part).until(pd.Timestamp(today))
        yield known, scores_by_view_group(known.images)
