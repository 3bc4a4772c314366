"""Units as laboratories write them, and the factor from each to the stored unit."""

import re
from functools import lru_cache

from liverrisk.intake.questions import Answers, CellError, Question
from liverrisk.intake.text import folded, quoted
from liverrisk.records.labs import Analyte

_ENZYME = {"U/L": 1.0, "µkat/L": 60.0}
FACTORS: dict[Analyte, dict[str, float]] = {
    # 1.21 ng per IU is the usual factor; it varies a little with the assay.
    Analyte.AFP: {"ng/mL": 1.0, "IU/mL": 1.21},
    Analyte.AFP_L3: {"%": 1.0},
    Analyte.DCP: {"ng/mL": 1.0},
    Analyte.PIVKA_II: {"mAU/mL": 1.0},
    Analyte.PLATELETS: {"10^9/L": 1.0, "10^3/µL": 1.0, "10^4/µL": 10.0, "/µL": 0.001},
    Analyte.ALBUMIN: {"g/L": 1.0, "g/dL": 10.0},
    Analyte.BILIRUBIN: {"µmol/L": 1.0, "mg/dL": 17.1},
    Analyte.CREATININE: {"µmol/L": 1.0, "mg/dL": 88.4},
    Analyte.SODIUM: {"mmol/L": 1.0},
    Analyte.INR: {"": 1.0},
    Analyte.AST: _ENZYME,
    Analyte.ALT: _ENZYME,
    Analyte.ALP: _ENZYME,
    Analyte.GGT: _ENZYME,
    Analyte.HBV_DNA: {"IU/mL": 1.0},
    Analyte.STIFFNESS: {"kPa": 1.0},
    Analyte.CAP: {"dB/m": 1.0},
}
_SPELLINGS = {
    "ng/mL": "ug/L, mcg/L",
    "IU/mL": "kU/L, kIU/L, U/mL, UI/mL, IE/mL",
    "%": "percent, pct",
    "mAU/mL": "AU/L, m[arb'U]/mL, [arb'U]/L",
    "10^9/L": "10e9/L, 1e9/L, e9/L, giga/L, /nL",
    "10^3/µL": "10e3/uL, 1e3/uL, 10^3/mm3, 10e3/mm3, 10^3/mcL, K/uL, K/mm3, K/mcL, K/cumm, "
    "thou/uL, thous/uL, thousand/uL, 1000/uL",
    "10^4/µL": "10e4/uL, 1e4/uL, 10^4/mm3, 万/uL",
    "/µL": "/mm3, /cumm, /cmm, /mcL",
    "g/L": "",
    "g/dL": "gm/dL, g%",
    "µmol/L": "micromol/L, mcmol/L",
    "mg/dL": "mg%",
    "mmol/L": "mEq/L",
    "U/L": "IU/L, UI/L, IE/L, units/L",
    "µkat/L": "microkat/L",
    "kPa": "",
    "dB/m": "",
    "": "ratio, INR, 1, -, none",
}
# Real units with no safe conversion here. No answer may pass them off as something else.
_OTHER_UNITS = (
    "mg/L, mg/mL, mg/g, mg/mmol, mL/min, ug/mL, ug/dL, pg/mL, ng/L, ng/dL, nmol/L, mIU/mL, mU/mL, "
    "nkat/L, MoM, copies/mL, cp/mL, log IU/mL, log10 IU/mL, log copies/mL, s, sec, m/s, fL, 10^6/uL"
)


@lru_cache(maxsize=1024)
def _key(unit: str) -> str:
    text = folded(unit).replace("μ", "u")
    text = re.sub(r"\{.*?\}|cells?|(?<![a-z])(?:[x×]|in )(?=\s*\d)", "", text)
    text = re.sub(r"(?<![a-z])per(?![a-z])", "/", text).strip(" _,()")
    text = re.sub(r"[\^*'\[\]().]|(?<=\d)_(?=\d)", "", text)
    # A header may write "mg_dl". Where the slash is still matters: K/uL is not kU/L.
    return re.sub(r"[\s_/]+", "/", text.strip(" -"))


_UNITS = {
    _key(spelling): unit
    for unit, others in _SPELLINGS.items()
    for spelling in (unit, *filter(None, others.split(",")))
} | {_key(unit): unit.strip() for unit in _OTHER_UNITS.split(",")}


def is_unit(text: str) -> bool:
    return bool(_UNITS.get(_key(text)))


def same_unit(one: str, other: str) -> bool:
    return _UNITS.get(_key(one), one) == _UNITS.get(_key(other), other)


def conversion(analyte: Analyte, written: str, answers: Answers) -> tuple[Analyte, float]:
    """The analyte to store under, and the factor to its unit."""
    unit = _UNITS.get(_key(written))
    if not unit and unit not in FACTORS[analyte]:
        question = _question(analyte, written)
        unit_answered = answers.get(question.key) or answers.get(f"unit:{analyte}")
        if not unit_answered:
            problem = f"The unit {quoted(written)} is not known" if written else "There is no unit"
            raise CellError(f"{problem} for {analyte.label}.", question)
        return known_conversion(analyte, unit_answered)
    return known_conversion(analyte, written)


def known_conversion(analyte: Analyte, written: str) -> tuple[Analyte, float]:
    unit = _UNITS.get(_key(written))
    if analyte is Analyte.PLATELETS and unit == "g/L":
        unit = "10^9/L"  # G/L: giga per litre.
    for candidate in same_substance(analyte):
        if unit in FACTORS[candidate]:
            return candidate, FACTORS[candidate][unit]
    expected = " or ".join(unit or "no unit" for unit in _choices(analyte))
    raise CellError(f"{analyte.label} cannot be converted from {quoted(written)}: use {expected}.")


def same_substance(analyte: Analyte) -> tuple[Analyte, ...]:
    """DCP and PIVKA-II are one protein on scales that do not convert, so the unit decides."""
    pair = (Analyte.DCP, Analyte.PIVKA_II)
    return pair if analyte in pair else (analyte,)


def _choices(analyte: Analyte) -> list[str]:
    return [unit for candidate in same_substance(analyte) for unit in FACTORS[candidate]]


def _question(analyte: Analyte, written: str) -> Question:
    choices = _choices(analyte)
    return Question(
        f"unit:{analyte}:{written}",
        f"Which unit is {analyte.label} in, where it says {quoted(written)}?"
        if written
        else f"Which unit is {analyte.label} in, where none is given?",
        {unit or "ratio": unit or "no unit" for unit in choices},
        f"--unit {analyte}=UNIT ({', '.join(unit or 'ratio' for unit in choices)})",
    )
