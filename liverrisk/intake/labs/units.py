"""Units as laboratories write them, and the factor from each to the stored unit."""

import re
from difflib import get_close_matches
from functools import lru_cache

from liverrisk.intake.cells.text import folded, quoted
from liverrisk.intake.questions import Answers, CellError, Question, Reach
from liverrisk.records.facts.labs import (
    BILIRUBIN_UMOL_L_PER_MG_DL,
    CREATININE_UMOL_L_PER_MG_DL,
    SEROLOGY,
    VIRAL_LOADS,
    Analyte,
)

INDEX = "index"
"""The unit of an assay's signal over its cut-off."""
LOGARITHM = "log IU/mL"
_COPIES = {"copies/mL": "IU/mL", "log copies/mL": LOGARITHM}
COPIES_QUESTION = Question(
    key="hbv_copies_per_iu",
    text="HBV DNA is in copies/mL. How many copies make one IU in this laboratory's assay?",
    options={
        "5.82": "5.82 (Roche TaqMan)",
        "5.6": "5.6 (Versant bDNA)",
        "5.26": "5.26 (Roche Amplicor)",
        "3.41": "3.41 (Abbott RealTime)",
    },
    flag="--answer hbv_copies_per_iu=5.82 (or 5.6, 5.26, 3.41)",
    reach=Reach.SOURCE,
)
_BILIRUBIN = {"µmol/L": 1.0, "mg/dL": BILIRUBIN_UMOL_L_PER_MG_DL, "mg/L": 1.71}
_ENZYME = {"U/L": 1.0, "µkat/L": 60.0}
FACTORS: dict[Analyte, dict[str, float]] = {
    # 1.21 ng per IU is the usual factor; it varies a little with the assay.
    Analyte.AFP: {"ng/mL": 1.0, "IU/mL": 1.21},
    Analyte.AFP_L3: {"%": 1.0},
    Analyte.DCP: {"ng/mL": 1.0},
    Analyte.PIVKA_II: {"mAU/mL": 1.0},
    Analyte.PLATELETS: {"10^9/L": 1.0, "10^3/µL": 1.0, "10^4/µL": 10.0, "/µL": 0.001},
    Analyte.ALBUMIN: {"g/L": 1.0, "g/dL": 10.0},
    Analyte.BILIRUBIN: _BILIRUBIN,
    Analyte.DIRECT_BILIRUBIN: _BILIRUBIN,
    Analyte.CREATININE: {
        "µmol/L": 1.0,
        "mg/dL": CREATININE_UMOL_L_PER_MG_DL,
        "mg/L": 8.84,
        "mmol/L": 1000.0,
    },
    Analyte.SODIUM: {"mmol/L": 1.0},
    Analyte.INR: {"": 1.0},
    Analyte.AST: _ENZYME,
    Analyte.ALT: _ENZYME,
    Analyte.ALP: _ENZYME,
    Analyte.GGT: _ENZYME,
    Analyte.ELF: {"": 1.0},
    **{analyte: {"IU/mL": 1.0, LOGARITHM: 1.0} for analyte in VIRAL_LOADS},
    **{analyte: {INDEX: 1.0} for analyte in SEROLOGY},
    Analyte.HBSAG: {"IU/mL": 1.0, INDEX: 1.0},
    Analyte.ANTI_HBS: {"mIU/mL": 1.0, INDEX: 1.0},
    Analyte.STIFFNESS: {"kPa": 1.0},
    Analyte.CAP: {"dB/m": 1.0},
    Analyte.STIFFNESS_IQR: {"kPa": 1.0},
    Analyte.IQR_RATIO: {"%": 1.0},
    Analyte.CAP_IQR: {"dB/m": 1.0},
    Analyte.VALID_MEASUREMENTS: {"": 1.0},
}
"""For each analyte, the factor from each accepted unit to the unit in which it is stored.

A `LOGARITHM` is also undone, and an `INDEX` is stored only as the word that it means.
"""
_SPELLINGS = {
    "ng/mL": "ug/L, mcg/L",
    "IU/mL": "kU/L, kIU/L, U/mL, UI/mL, IE/mL, intl unit/mL, intl units/mL, Int_Unit/mL",
    LOGARITHM: "log10 IU/mL, log, log10, log IU, log10 IU, logIU/mL, Log (IU/mL), log 10 IU/mL, "
    "IU/mL log, IU/mL (log10)",
    "copies/mL": "cp/mL, cps/mL, copy/mL",
    "log copies/mL": "log10 copies/mL, log cp/mL",
    "mIU/mL": "mU/mL, m[IU]/mL",
    INDEX: "S/CO, S/C, SCO, COI, IV, index value, S/CO ratio, S/C ratio",
    "%": "percent, pct",
    "mAU/mL": "AU/L, m[arb'U]/mL, [arb'U]/L",
    "10^9/L": "10e9/L, 1e9/L, e9/L, giga/L, /nL, bil/L",
    "10^3/µL": "10e3/uL, 1e3/uL, 10^3/mm3, 10e3/mm3, 10^3/mcL, K/uL, K/mm3, K/mcL, K/cumm, "
    "thou/uL, thous/uL, thousand/uL, 1000/uL, Th/uL, Thou/cumm, Thou/mm3, Thou/mcL, "
    "10e3/mcL, Th/cmm, K/cmm, K/cu mm",
    "10^4/µL": "10e4/uL, 1e4/uL, 10^4/mm3, 万/uL",
    "/µL": "/mm3, /cumm, /cmm, /mcL",
    "g/L": "",
    "g/dL": "gm/dL, g%",
    "µmol/L": "micromol/L, mcmol/L",
    "mg/dL": "mg%",
    "mg/L": "",
    "mmol/L": "mEq/L",
    "U/L": "IU/L, UI/L, IE/L, units/L, unit/L, intl unit/L, intl units/L, IntUnit/L, Int_Unit/L",
    "µkat/L": "microkat/L",
    "kPa": "",
    "dB/m": "",
    "": "ratio, INR, 1, -, none, score",
}
_FOR_ONE_TEST: dict[tuple[Analyte, str | None], str] = {
    (Analyte.PLATELETS, "g/L"): "10^9/L",  # G/L: giga per litre.
    (Analyte.ANTI_HBS, "U/L"): "mIU/mL",
    (Analyte.ELF, INDEX): "",
    (Analyte.IQR_RATIO, ""): "%",
    (Analyte.CAP_IQR, ""): "dB/m",
}
"""What a unit, or having none, means for a particular test."""
# Real units with no safe conversion here. No answer may pass them off as something else.
_OTHER_UNITS = (
    "mg/mL, mg/g, mg/mmol, mL/min, ug/mL, ug/dL, pg/mL, ng/L, ng/dL, nmol/L, "
    "nkat/L, MoM, s, sec, m/s, fL, 10^6/uL"
)


@lru_cache(maxsize=1024)
def _key(unit: str) -> str:
    """A unit's spelling in a standard form, by which to look it up."""
    # One byte is "³" in Western European text and "ł" in Polish, and a file may not say which.
    text = folded(unit).replace("μ", "u").replace("ł", "3")
    text = re.sub(r"\{(log\w*|copies|index|s_co)\w*\}", r" \1 ", text)  # UCUM's telling notes.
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
    """Whether the text is a known unit, even one that cannot be converted."""
    return bool(_UNITS.get(_key(text)))


def same_unit(one: str, other: str) -> bool:
    """Whether two spellings mean one unit, as "ug/L" and "ng/mL" do."""
    return _UNITS.get(_key(one), one) == _UNITS.get(_key(other), other)


def unit_given(analyte: Analyte, written: str, answers: Answers) -> str:
    """The unit as written or, if that is missing or unknown, the one that a person has given.

    Until someone has, it raises `CellError` with the question.
    """
    if is_unit(written) or accepted_unit(analyte, written) is not None:
        return written
    question = _question(analyte, written)
    if answered := answers.get(question.key) or answers.get(f"unit:{analyte}"):
        return answered
    problem = f"The unit {quoted(written)} is not known" if written else "There is no unit"
    raise CellError(f"{problem} for {analyte.label}.", question)


def copies_as_iu(analyte: Analyte, written: str, answers: Answers) -> tuple[str, float]:
    """For HBV DNA in copies, the like unit in IU and the copies in one IU. Otherwise `written`, 1.

    The factor depends on the assay, so it raises `CellError` with a question until it is given.
    """
    in_iu = _COPIES.get(_UNITS.get(_key(written), ""))
    if analyte is not Analyte.HBV_DNA or not in_iu:
        return written, 1.0
    copies_per_iu = answers.get(COPIES_QUESTION.key, "")
    if copies_per_iu not in COPIES_QUESTION.options:
        raise CellError(f"{analyte.label} is in {quoted(written)}.", COPIES_QUESTION)
    return in_iu, float(copies_per_iu)


def accepted_unit(analyte: Analyte, written: str) -> str | None:
    """The analyte's unit in `FACTORS` that a spelling means, or `None` if it means none of them."""
    unit = _UNITS.get(_key(written))
    unit = _FOR_ONE_TEST.get((analyte, unit), unit)
    if unit == "" and written and analyte in SEROLOGY:  # A "ratio".
        unit = INDEX
    return unit if unit in FACTORS[analyte] else None


def known_conversion(analyte: Analyte, written: str) -> tuple[Analyte, float]:
    """The analyte to store a result under, and the factor from `written` to the stored unit.

    It asks no question: a unit that cannot be converted raises `CellError`.
    """
    for candidate in same_substance(analyte):
        if (unit := accepted_unit(candidate, written)) is not None:
            return candidate, FACTORS[candidate][unit]
    expected = " or ".join(unit or "no unit" for unit in _choices(analyte))
    raise CellError(f"{analyte.label} cannot be converted from {quoted(written)}: use {expected}.")


def same_substance(analyte: Analyte) -> tuple[Analyte, ...]:
    """The analytes that measure this one's substance, itself included.

    DCP and PIVKA-II are one protein on scales that do not convert, so the unit decides. So it
    does between a stiffness's IQR in kPa and as a percentage.
    """
    pairs = ((Analyte.DCP, Analyte.PIVKA_II), (Analyte.STIFFNESS_IQR, Analyte.IQR_RATIO))
    return next((pair for pair in pairs if analyte in pair), (analyte,))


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
        reach=Reach.SOURCE if written else Reach.TABLE,
        proposal=_likeliest(choices, written),
    )


def _likeliest(choices: list[str], written: str) -> str | None:
    """The unit to propose: a test's only one, or the only one that is spelt like `written`."""
    by_key = {_key(unit): unit or "ratio" for unit in choices}
    alike = get_close_matches(_key(written), by_key, cutoff=0.8) if len(by_key) > 1 else [*by_key]
    return by_key[alike[0]] if len(alike) == 1 else None
