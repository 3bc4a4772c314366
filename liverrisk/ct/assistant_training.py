"""Fit the LI-RADS assistant to known answers, and validate it by patient."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from liverrisk.clinical.tumour.lirads import category_by_features
from liverrisk.ct.assistant import SIGNS, Assistant, Classifier, ReadingOrder, Suggestion, suggest
from liverrisk.ct.assistant_card import AssistantCard, OrderResult, ReaderAgreement
from liverrisk.records.errors import RefusedError
from liverrisk.records.facts.tumour import Answer, Answers, Feature, Lirads
from liverrisk.records.scans.arrays import Floats, Integers, Mask
from liverrisk.stats.bootstrap import Estimate, bootstrap
from liverrisk.stats.folds import FOLDS, folds_by_patient

LEAST_SENSITIVITY = 0.8
PATIENTS_TO_FIT = 8
"""How many patients must have each feature, and as many lack it, to fit a model."""


@dataclass(frozen=True)
class Example:
    """One lesion to learn from: its measured signs, and the known answer for each feature."""

    patient: int
    size_mm: float
    signs: dict[str, float]
    answers: Answers


def train(examples: Sequence[Example], *, simulated: bool) -> tuple[Assistant, AssistantCard]:
    """Fit a classifier for each feature, and return them with their cross-validated results.

    Raises `RefusedError` if too few patients have, or lack, any one feature.
    """
    patient = np.array([each.patient for each in examples], int)
    truths = {
        feature: np.array([each.answers.get(feature) is Answer.PRESENT for each in examples], bool)
        for feature in Feature
    }
    usable = {
        feature: np.array([_can_teach(each, feature) for each in examples], bool)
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
                feature,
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

    # Folds are balanced over the eight combinations of the three features.
    fold = folds_by_patient(np.dot([4, 2, 1], list(truths.values())), patient)
    fitted = [fit(fold != number) for number in range(FOLDS)]
    suggested = [
        suggest(fitted[at], each.signs, each.size_mm)
        for at, each in zip(fold, examples, strict=True)
    ]
    known = [category_by_features(each.answers, each.size_mm) for each in examples]
    is_5 = np.array([category is Lirads.LR_5 for category in known])
    called_5 = np.array([each.category is Lirads.LR_5 for each in suggested])
    card = AssistantCard(
        simulated=simulated,
        patients=len(set(patient)),
        observations=len(examples),
        features={
            feature: agreement(
                np.array([each.answers[feature] is Answer.PRESENT for each in suggested])[rows],
                truths[feature][rows],
                patient[rows],
            )
            for feature, rows in usable.items()
        },
        lr_5=agreement(called_5, is_5, patient) if 0 < is_5.sum() < len(is_5) else None,
        orders={order: _try_order(order, suggested, known) for order in ReadingOrder},
    )
    return fit(fold >= 0), card


def _try_order(
    order: ReadingOrder, suggested: list[Suggestion], known: list[Lirads]
) -> OrderResult:
    """How an order of reading would have done, given each lesion's suggestion and category."""
    is_same = [
        order.category(suggestion, category) is category
        for suggestion, category in zip(suggested, known, strict=True)
    ]
    return OrderResult(
        left_to_the_reader=float(np.mean([not order.model_first(each) for each in suggested])),
        same_category=float(np.mean(is_same)),
    )


def most_specific_threshold(probability: Floats, truth: Mask) -> float:
    """The most specific threshold on the probability that still reaches `LEAST_SENSITIVITY`.

    It is then lowered as far as that costs no specificity.
    """
    highest = np.sort(probability[truth])[-math.ceil(round(LEAST_SENSITIVITY * truth.sum(), 6))]
    false_alarm = probability[~truth & (probability < highest)].max(initial=0)
    return float(
        (false_alarm + probability[truth & (probability > false_alarm)].min(initial=1)) / 2
    )


def _can_teach(example: Example, feature: Feature) -> bool:
    """Whether an example has a definite answer for a feature, and all of that feature's signs."""
    sure = example.answers.get(feature) in (Answer.PRESENT, Answer.ABSENT)
    return sure and set(SIGNS[feature]) <= set(example.signs)


def _fit(feature: Feature, values: Floats, truth: Mask, patient: Integers) -> Classifier:
    """Fit one feature's classifier, with its threshold set on patients left out of the fit."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import PredefinedSplit, cross_val_predict

    mean, spread = values.mean(axis=0), np.maximum(values.std(axis=0), 1e-6)
    scaled, model = (values - mean) / spread, LogisticRegression(class_weight="balanced")
    folds = PredefinedSplit(folds_by_patient(truth, patient, 3))
    left_out = cross_val_predict(model, scaled, truth, cv=folds, method="predict_proba")[:, 1]
    weights = model.fit(scaled, truth).coef_[0] / spread
    bias = float(model.intercept_[0] - weights @ mean)
    return Classifier(
        weights.tolist(), bias, most_specific_threshold(left_out, truth), SIGNS[feature]
    )


def agreement(called: Mask, truth: Mask, patient: Integers) -> ReaderAgreement:
    """Sensitivity, specificity and Cohen's kappa, with intervals from resampling patients."""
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

    return ReaderAgreement(
        len(set(patient[truth])), len(set(patient[~truth])), interval(0), interval(1), interval(2)
    )
