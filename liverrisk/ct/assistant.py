"""Suggest a lesion's three major LI-RADS features from its measured signs.

They are arterial phase hyperenhancement (APHE), washout and a capsule. A reader's own answers
decide.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache

import numpy as np
from pydantic import TypeAdapter
from scipy.special import expit

from liverrisk.clinical.tumour.lirads import category_by_features
from liverrisk.ct.version import ASSISTANT_FILE
from liverrisk.records.facts.tumour import Answer, Answers, Feature, Lirads
from liverrisk.records.scans.ct import VENOUS, Phase
from liverrisk.settings import shipped

SIGNS = {
    Feature.APHE: ["brightest_tenth_arterial", "living_core_arterial", "ring_over_core_arterial"],
    Feature.WASHOUT: [
        "living_part_venous",
        "living_core_venous",
        "never_enhanced",
        "rim_over_core_venous",
    ],
    Feature.CAPSULE: ["capsule_contrast", "capsule_share"],
}
UNCERTAIN_WITHIN = 0.1
_INDETERMINATE = (Lirads.LR_3, Lirads.LR_4, Lirads.LR_NC)


@dataclass(frozen=True)
class Classifier:
    """A logistic regression on one feature's `SIGNS`."""

    weights: list[float]
    bias: float
    threshold: float
    signs: list[str] = field(default_factory=list)
    """The signs that it was fitted to. An older file does not name them."""

    def fits(self, feature: Feature) -> bool:
        """Whether it was fitted to today's signs. Only the capsule's never changed."""
        return self.signs == SIGNS[feature] if self.signs else feature is Feature.CAPSULE

    def probability(self, values: list[float]) -> float:
        """The probability that the feature is present, from its signs' values in `SIGNS` order."""
        return float(expit(np.dot(self.weights, values) + self.bias))

    def answer(self, probability: float) -> Answer:
        """Present or absent by the threshold, or uncertain if the probability is close to it.

        A feature that is likelier than not is never called absent, however strict the threshold.
        """
        # Near 0 or 1 the zone narrows, so that both sure answers stay possible.
        zone = min(UNCERTAIN_WITHIN, self.threshold / 2, (1 - self.threshold) / 2)
        if abs(probability - self.threshold) < zone or 0.5 < probability < self.threshold:
            return Answer.UNCERTAIN
        return Answer.PRESENT if probability >= self.threshold else Answer.ABSENT


Assistant = dict[Feature, Classifier]
ASSISTANT_JSON = TypeAdapter(Assistant)


@dataclass(frozen=True)
class Suggestion:
    """The assistant's answer for each major feature of a lesion, and the resulting category."""

    answers: Answers
    probabilities: dict[Feature, float]
    category: Lirads
    """The category by the LI-RADS table alone, without growth or ancillary features."""


def suggest(
    assistant: Assistant,
    signs: Mapping[str, float],
    size_mm: float,
    phases: Collection[Phase] = VENOUS,
) -> Suggestion:
    """Suggest a lesion's features and category. A feature that lacks a sign is not assessable.

    `phases` are those that the CT has. Washout or a capsule can be seen in one venous phase, but is
    ruled out only by both.
    """
    answers, probabilities = dict.fromkeys(Feature, Answer.NOT_ASSESSABLE), {}
    for feature, classifier in assistant.items():
        if classifier.fits(feature) and set(SIGNS[feature]) <= set(signs):
            probabilities[feature] = classifier.probability(
                [signs[name] for name in SIGNS[feature]]
            )
            answer = classifier.answer(probabilities[feature])
            if answer is not Answer.ABSENT or feature is Feature.APHE or set(VENOUS) <= set(phases):
                answers[feature] = answer
    return Suggestion(answers, probabilities, category_by_features(answers, size_mm))


@cache
def shipped_assistant() -> Assistant:
    """The assistant that comes with LiverRisk, which was trained on simulated nodules."""
    return ASSISTANT_JSON.validate_json((shipped("models") / ASSISTANT_FILE).read_bytes())


class ReadingOrder(StrEnum):
    """The paper's three ways for a reader and a model to work together."""

    ADD_ON = "Add-on: the reader first, and the model looks again at LR-3 and LR-4"
    TRIAGE_BY_CATEGORY = "Triage 1: the model first, and the reader takes its LR-3 and LR-4"
    TRIAGE_BY_DOUBT = "Triage 2: the model first, and the reader takes what it is unsure of"

    def model_first(self, suggestion: Suggestion) -> bool:
        """Whether the model's answers are put to the reader, who has only to confirm them."""
        if self is ReadingOrder.TRIAGE_BY_DOUBT:
            return set(suggestion.answers.values()) <= {Answer.PRESENT, Answer.ABSENT}
        return self is ReadingOrder.TRIAGE_BY_CATEGORY and suggestion.category not in _INDETERMINATE

    def category(self, suggestion: Suggestion, readers: Lirads) -> Lirads:
        """The final category in this order, if the reader accepted every suggestion.

        `readers` is the category that the reader would give alone.
        """
        second_look = (
            self is ReadingOrder.ADD_ON
            and readers in _INDETERMINATE
            and suggestion.category is Lirads.LR_5
        )
        return suggestion.category if second_look or self.model_first(suggestion) else readers

    def raises_to_lr_5(self, suggestion: Suggestion, readers: Lirads) -> bool:
        """Whether this order makes LR-5 of a lesion that the reader put in another category."""
        return readers is not Lirads.LR_5 and self.category(suggestion, readers) is Lirads.LR_5
