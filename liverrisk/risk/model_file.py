"""A model and its card as one safetensors file: arrays and JSON, with no patient's row in it.

It outlives the libraries that fitted it, and can be taken to another clinic.
"""

from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from liverrisk.records.errors import RefusedError
from liverrisk.risk.card import CARD_JSON
from liverrisk.risk.cox import Cox
from liverrisk.risk.encoding import EMBEDDING, Encoding
from liverrisk.risk.forest import Forest
from liverrisk.risk.fusion import Fusion
from liverrisk.risk.hcc import HccModel
from liverrisk.risk.landmarks import GRID_YEARS, HALVES, HORIZONS_YEARS
from liverrisk.risk.steps import Step
from liverrisk.risk.visits import LABELS

LARGEST_BYTES = 50_000_000
_FORMAT, _CARD = "liverrisk risk model 1", "card"


def to_bytes(model: HccModel) -> bytes:
    arrays: dict[str, Any] = {
        _FORMAT: np.zeros(1),
        _CARD: np.frombuffer(CARD_JSON.dump_json(model.card), np.uint8),
    }
    for step, fusion in model.fusions.items():
        for part, fitted in vars(fusion).items():
            if isinstance(fitted, Encoding | Cox | Forest):
                own = {name: each for name, each in vars(fitted).items() if name != "names"}
                arrays |= {f"{step}/{part}/{n}": np.ascontiguousarray(a) for n, a in own.items()}
    return safetensors.numpy.save(arrays)


def from_bytes(data: bytes) -> HccModel:
    if len(data) > LARGEST_BYTES:
        raise RefusedError(
            f"A model file is under {LARGEST_BYTES // 1_000_000} MB, and this is not."
        )
    try:
        return _read(safetensors.numpy.load(data))
    except (SafetensorError, KeyError, IndexError, TypeError, ValueError) as error:
        raise RefusedError(
            "This is not a risk model that this version of LiverRisk can read, or it is damaged."
        ) from error


def _read(arrays: dict[str, Any]) -> HccModel:
    del arrays[_FORMAT]
    card = CARD_JSON.validate_json(arrays.pop(_CARD).tobytes())
    nested: dict[Step, dict[str, dict[str, Any]]] = {}
    for path, array in arrays.items():
        step, part, name = path.split("/")
        nested.setdefault(Step(step), {}).setdefault(part, {})[name] = array
    fusions = {
        step: Fusion(
            Encoding(card.inputs[step], **parts["encoding"]),
            Cox(**parts["cox"]),
            Cox(**parts["cox_competing"]),
            Forest(**parts["forest"]) if "forest" in parts else None,
            Forest(**parts["forest_competing"]) if "forest" in parts else None,
            card.forest_share.get(step, 0),
        )
        for step, parts in nested.items()
    }
    sound = (
        all(np.isfinite(array).all() for array in arrays.values())
        and {Step.CLINICAL, *card.steps} <= set(fusions)
        and set(card.required) <= set(LABELS)
        and all(set(card.horizons_years[step]) <= set(HORIZONS_YEARS) for step in fusions)
        and all(map(_is_sound, fusions.values()))
    )
    if not sound:
        raise ValueError("Its parts do not fit together.")
    return HccModel(card, fusions)


def _is_sound(fusion: Fusion) -> bool:
    encoding, times = fusion.encoding, len(GRID_YEARS)
    per_input = (
        encoding.mean,
        encoding.spread,
        encoding.low_sd,
        encoding.high_sd,
        encoding.may_be_unknown,
    )
    return (
        set(encoding.names) <= set(LABELS) - {EMBEDDING}
        and all(each.shape == (len(encoding.names),) for each in per_input)
        and 0 <= fusion.forest_share <= 1
        and all(
            (cox.coefficients.shape, cox.baseline.shape)
            == ((HALVES + 1, encoding.width), (HALVES + 1, times))
            for cox in (fusion.cox, fusion.cox_competing)
        )
        and all(
            # Children come after their parents, so every path ends at a leaf.
            (forest.children >= np.arange(len(forest.feature))[:, None]).all()
            and max(forest.children.max(), forest.roots.max()) < len(forest.threshold)
            and forest.hazard.shape == (len(forest.threshold), times)
            and forest.feature.max() < encoding.width
            and len(forest.roots) % HALVES == 0
            for forest in (fusion.forest, fusion.forest_competing)
            if forest
        )
    )
