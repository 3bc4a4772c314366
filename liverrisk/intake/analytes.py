"""Recognise a test by its LOINC code or its name. Near misses are other tests, never guesses."""

import re

from liverrisk.intake.text import as_text, key, vocabulary, words
from liverrisk.intake.units import is_unit, same_substance
from liverrisk.records.labs import Analyte

_LOINC = {
    Analyte.AFP: "1834-1 53962-7 83073-7 19176-7 53961-9 83072-9",
    Analyte.AFP_L3: "42332-7",
    Analyte.DCP: "34444-0",
    Analyte.PIVKA_II: "93768-0",
    Analyte.BILIRUBIN: "1975-2 14631-6",
    Analyte.ALBUMIN: "1751-7 61151-7 61152-5",
    Analyte.CREATININE: "2160-0 14682-9",
    Analyte.SODIUM: "2951-2 2947-0",
    Analyte.INR: "6301-6 34714-6",
    Analyte.PLATELETS: "777-3 26515-7",
    Analyte.AST: "1920-8 30239-8 88112-8",
    Analyte.ALT: "1742-6 1743-4 1744-2",
    Analyte.ALP: "6768-6",
    Analyte.GGT: "2324-2",
}
BY_LOINC = {code: analyte for analyte, codes in _LOINC.items() for code in codes.split()}
LOINC_SHAPE = re.compile(r"\d{3,6}-\d")
NEVER_THESE_CODES = {"1968-7", "20450-3"}
"""Direct bilirubin, and AFP as a multiple of the median, whatever name stands beside them."""

_NAMES = vocabulary(
    {
        Analyte.AFP: "alpha-fetoprotein, alpha-foetoprotein, alfa-fetoprotein, α-fetoprotein, "
        "a-fetoprotein, alpha-1-fetoprotein",
        Analyte.AFP_L3: "L3, alpha-fetoprotein L3, AFP-L3 fraction",
        Analyte.DCP: "des-gamma-carboxy prothrombin, des-γ-carboxy prothrombin",
        Analyte.PIVKA_II: "PIVKA, PIVKA-2",
        Analyte.PLATELETS: "platelet, PLT, PLTS, thrombocytes, Thrombozyten, plaquettes, plaquetas",
        Analyte.ALBUMIN: "ALB, albumine, albumina",
        Analyte.BILIRUBIN: "bili, TBIL, TBILI, T bilirubin, bilirubin T, bili T, BILT, "
        "bilirubin gesamt, Gesamtbilirubin, bilirubine, bilirubine totale, bilirrubina",
        Analyte.CREATININE: "creat, CREA, CRE, Cr, SCr, Kreatinin, creatinina",
        Analyte.SODIUM: "Na, Natrium, sodio",
        Analyte.INR: (
            "PT-INR, prothrombin time INR, international normalised ratio, international "
            "normalized ratio"
        ),
        Analyte.AST: "SGOT, GOT, ASAT, aspartate aminotransferase, aspartate transaminase",
        Analyte.ALT: "SGPT, GPT, ALAT, alanine aminotransferase, alanine transaminase",
        Analyte.ALP: "alkaline phosphatase, alk phos, ALKP",
        Analyte.GGT: "gamma-GT, γ-GT, γ-GTP, GGTP, gamma-glutamyl transferase, "
        "gamma-glutamyl transpeptidase",
        Analyte.HBV_DNA: "HBV viral load, hepatitis B DNA, hepatitis B viral load",
        Analyte.STIFFNESS: "liver stiffness, LSM, liver stiffness measurement, FibroScan, VCTE, "
        "transient elastography",
        Analyte.CAP: "controlled attenuation parameter",
    }
)
_FILLER = {
    "serum",
    "plasma",
    "blood",
    "total",
    "level",
    "count",
    "baseline",
    "result",
    "value",
    "auto",
    "automated",
    "tumor",
    "tumour",
    "marker",
    "bcp",
    "bcg",
}


def same_test(one: Analyte, other: Analyte) -> bool:
    return other in same_substance(one)


def analyte_named(name: str) -> Analyte | None:
    """Every word must be part of the name: "Bilirubin (direct)" is not bilirubin."""
    if code := BY_LOINC.get(as_text(name)):
        return code
    parts = [word for word in words(name) if word not in _FILLER]
    if parts[:1] in (["s"], ["p"], ["b"]):  # The Nordic prefixes for serum, plasma and blood.
        parts = parts[1:]
    if whole := _NAMES.get("".join(parts)):
        return Analyte(whole)
    for cut in range(1, len(parts)):  # Named twice, as in "AST (SGOT)".
        first, second = (_NAMES.get("".join(half)) for half in (parts[:cut], parts[cut:]))
        if first and second and same_test(Analyte(first), Analyte(second)):
            return Analyte(first)
    return None


def analyte_with_unit(label: str) -> tuple[Analyte, str] | None:
    """From "AFP", "AFP (ng/mL)" or "afp_ng_ml", the analyte and the unit as written."""
    label = as_text(label)
    for cut in re.finditer(r"(?<=[^\s_,(\[（])(?=[\s_,(\[（%])", label):
        analyte, rest = analyte_named(label[: cut.start()]), label[cut.start() :]
        if analyte and is_unit(rest):
            return analyte, rest.strip(" _,()[]（）")
    if analyte := analyte_named(label):
        return analyte, ""
    # A unit that is not known, to be asked about. "AST/ALT" and "AFP (date)" have none.
    match = re.fullmatch(r"(.+?)\s*[(\[]([^()\[\]]{1,8}/[^()\[\]]{1,6})[)\]]", label)
    if match and key(match[2]) and (analyte := analyte_named(match[1])):
        return analyte, match[2]
    return None
