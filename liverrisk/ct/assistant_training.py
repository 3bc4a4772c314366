"""Fit the LI-RADS assistant to known answers, and validate it by patient."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import TypeAdapter

from liverrisk.clinical.lirads import by_features
from liverrisk.ct.assistant import SIGNS, Assistant, Classifier, Order, suggest
from liverrisk.records.arrays import Floats, Integers, Mask
from liverrisk.records.errors import RefusedError
from liverrisk.records.tumour import Answer, Answers, Feature, Lirads
from liverrisk.stats.bootstrap import Estimate, bootstrap
from liverrisk.stats.folds import FOLDS, folds_by_patient

LEAST_SENSITIVITY = 0.8
PATIENTS_TO_FIT, PATIENTS_TO_USE = 8, 20
"""With a feature, and as many without it."""
LEAST_KAPPA = 0.4


@dataclass(frozen=True)
class Example:
    patient: int
    size_mm: float
    signs: dict[str, float]
    answers: Answers


@dataclass(frozen=True)
class Agreement:
    """With the known answers. An uncertain suggestion counts as absent."""

    patients_with: int
    patients_without: int
    sensitivity: Estimate
    specificity: Estimate
    kappa: Estimate


@dataclass(frozen=True)
class OrderResult:
    left_to_the_reader: float
    same_category: float


@dataclass(frozen=True)
class AssistantCard:
    simulated: bool
    patients: int
    observations: int
    features: dict[Feature, Agreement]
    lr_5: Agreement | None
    orders: dict[Order, OrderResult]

    @property
    def objections(self) -> list[str]:
        found = []
        for feature, own in self.features.items():
            if min(own.patients_with, own.patients_without) < PATIENTS_TO_USE:
                found.append(
                    f"{feature.label} needs {PATIENTS_TO_USE} patients with it and without it."
                )
            elif own.kappa.low < LEAST_KAPPA:
                found.append(f"{feature.label}: kappa could be under {LEAST_KAPPA}.")
        return found


ASSISTANT_CARD_JSON = TypeAdapter(AssistantCard)


def train(examples: Sequence[Example], *, simulated: bool) -> tuple[Assistant, AssistantCard]:
    patient = np.array([each.patient for each in examples], int)
    truths = {
        feature: np.array([each.answers.get(feature) is Answer.PRESENT for each in examples], bool)
        for feature in Feature
    }
    usable = {
        feature: np.array([_teaches(each, feature) for each in examples], bool)
        for feature in Feature
    }
    for feature, rows in usable.items():
        sides = [len(set(patient[rows & side])) for side in (truths[feature], ~truths[feature])]
        if min(sides) < PATIENTS_TO_FIT:
            raise RefusedError(
                f"Training needs {PATIENTS_TO_FIT} patients with and {PATIENTS_TO_FIT} without "
                "each feature, read on a stored CT before any suggestion was shown. "
                f"{feature.label} has {sides[0]} and {sides[1]}."
            )

    def fit(rows: Mask) -> Assistant:
        return {
            feature: _fit(
                np.array(
                    [
                        [each.signs[name] for name in SIGNS[feature]]
                        for each, used in zip(examples, own & rows, strict=True)
                        if used
                    ]
                ),
                truths[feature][own & rows],
                patient[own & rows],
            )
            for feature, own in usable.items()
        }

    fold = folds_by_patient(np.dot([4, 2, 1], list(truths.values())), patient)
    fitted = [fit(fold != number) for number in range(FOLDS)]
    suggested = [
        suggest(fitted[at], each.signs, each.size_mm)
        for at, each in zip(fold, examples, strict=True)
    ]
    known = [by_features(each.answers, each.size_mm) for each in examples]
    is_5, called_5 = (
        np.array([each is Lirads.LR_5 for each in side])
        for side in (known, [s.category for s in suggested])
    )
    card = AssistantCard(
        simulated,
        len(set(patient)),
        len(examples),
        {
            feature: agreement(
                np.array([each.answers[feature] is Answer.PRESENT for each in suggested])[rows],
                truths[feature][rows],
                patient[rows],
            )
            for feature, rows in usable.items()
        },
        agreement(called_5, is_5, patient) if 0 < is_5.sum() < len(is_5) else None,
        {
            order: OrderResult(
                float(np.mean([not order.model_first(each) for each in suggested])),
                float(
                    np.mean(
                        [
                            order.category(*pair) is pair[1]
                            for pair in zip(suggested, known, strict=True)
                        ]
                    )
                ),
            )
            for order in Order
        },
    )
    return fit(fold >= 0), card


def most_specific_threshold(probability: Floats, truth: Mask) -> float:
    """Of those with enough sensitivity. It is then lowered as far as that costs no specificity."""
    highest = np.sort(probability[truth])[-math.ceil(round(LEAST_SENSITIVITY * truth.sum(), 6))]
    false_alarm = probability[~truth & (probability < highest)].max(initial=0)
    return float(
        (false_alarm + probability[truth & (probability > false_alarm)].min(initial=1)) / 2
    )


def _teaches(example: Example, feature: Feature) -> bool:
    sure = example.answers.get(feature) in (Answer.PRESENT, Answer.ABSENT)
    return sure and set(SIGNS[feature]) <= set(example.signs)


def _fit(values: Floats, truth: Mask, patient: Integers) -> Classifier:
    """The threshold is set on patients left out of the fit."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import PredefinedSplit, cross_val_predict

    mean, spread = values.mean(axis=0), np.maximum(values.std(axis=0), 1e-6)
    scaled, model = (values - mean) / spread, LogisticRegression(class_weight="balanced")
    folds = PredefinedSplit(folds_by_patient(truth, patient, 3))
    left_out = cross_val_predict(model, scaled, truth, cv=folds, method="predict_proba")[:, 1]
    weights = model.fit(scaled, truth).coef_[0] / spread
    bias = float(model.intercept_[0] - weights @ mean)
    return Classifier(weights.tolist(), bias, most_specific_threshold(left_out, truth))


def agreement(called: Mask, truth: Mask, patient: Integers) -> Agreement:
    people, person = np.unique(patient, return_inverse=True)

    def measures(drawn: Floats) -> Floats:
        table = np.bincount(2 * truth + called, drawn[person], 4).reshape(2, 2)
        table = table / table.sum()
        chance = table.sum(axis=0) @ table.sum(axis=1)
        with np.errstate(invalid="ignore"):
            return np.append(
                (table.diagonal() / table.sum(axis=1))[::-1],
                (table.trace() - chance) / (1 - chance),
            )

    def interval(which: int) -> Estimate:
        return bootstrap(lambda drawn: measures(drawn)[which], len(people))

    return Agreement(
        len(set(patient[truth])), len(set(patient[~truth])), interval(0), interval(1), interval(2)
    )
