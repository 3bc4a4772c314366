"""The words that tables use for closed sets of values."""

import re
from collections.abc import Callable

from liverrisk.intake.questions import CellError
from liverrisk.intake.text import Cell, folded, key, quoted, vocabulary, words
from liverrisk.records.findings import Event, Modality, UsCategory, Visualisation
from liverrisk.records.labs import LabStatus
from liverrisk.records.patient import Aetiology, Origin, Severity, Sex, detail_text
from liverrisk.records.tumour import Lirads

PENDING = "pending"
_BLOOD = {
    "blood", "bld", "bldv", "blda", "wb", "venous", "serum", "ser", "plasma", "plas", "ppp", "edta",
    "sst", "citrate", "heparin", "s", "p", "b", "blut", "sang", "suero",
}  # fmt: skip
_OTHER_FLUIDS = {
    "urine", "ur", "urin", "ascites", "ascitic", "aszites", "peritoneal", "pafl", "fluid", "csf",
    "pleural", "drain", "stool",
}  # fmt: skip
_UNKNOWN = {"", "na", "nk", "unknown", "notknown", "missing", "null", "nan", "notdone", "u"}


def is_blank(cell: Cell) -> bool:
    """Empty, a dash, or a word for "unknown". A lone "+" or "<" is something."""
    return key(cell) in _UNKNOWN and not re.search(r"[+<>≤≥]", folded(cell))


def is_other_fluid(text: Cell) -> bool:
    return bool(_OTHER_FLUIDS.intersection(words(text)))


def is_blood(specimen: Cell) -> bool:
    """A specimen that is not named is taken for blood; one that is named must be known."""
    if is_other_fluid(specimen):
        return False
    if is_blank(specimen) or _BLOOD.intersection(words(specimen)):
        return True
    raise CellError(f"The specimen {quoted(specimen)} is not known to be blood, serum or plasma.")


def _reader(what: str, spellings: dict[str, str]) -> Callable[[Cell], str]:
    meanings = vocabulary(spellings)

    def read(cell: Cell) -> str:
        if key(cell) not in meanings:
            raise CellError(f"{quoted(cell)} is not {what}. Write one of: {', '.join(spellings)}.")
        return meanings[key(cell)]

    return read


_read_yes_no = _reader(
    "a yes or a no",
    {
        "yes": "y, true, 1, 1.0, positive, pos, present, reactive, ja, oui, si",
        "no": "n, false, 0, 0.0, negative, neg, absent, non-reactive, none, nein, non",
    },
)
read_sex = _reader(
    "a sex (numeric codes differ between systems)",
    {Sex.FEMALE: "f, woman, w, weiblich, femme", Sex.MALE: "m, man, männlich, homme"},
)
read_severity = _reader(
    "a grade",
    {
        Severity.NONE: "no, n, 0, absent, false",
        Severity.MILD: "mild, controlled, slight, grade 1-2",
        Severity.SEVERE: "moderate, severe, refractory, tense, moderate to severe, grade 3-4",
    },
)
read_origin = _reader(
    "an origin",
    {
        Origin.AFRICA: "African, sub-Saharan Africa",
        Origin.ENDEMIC: "endemic, Asia, Asian, East Asia",
        Origin.NOT_ENDEMIC: "non-endemic",
    },
)
read_event = _reader(
    "an outcome",
    {
        Event.HCC: "hepatocellular carcinoma, liver cancer, HCC diagnosed, HCC diagnosis",
        Event.TRANSPLANT: "transplanted, transplantation, liver transplant, LT, OLT, LTx",
        Event.DEATH: "died, dead, deceased",
        Event.MOVED: "moved away, transferred",
        Event.STOPPED: "discharged, declined, surveillance stopped",
        Event.LAST_SEEN: "alive, censored, none, no event, last follow-up, lost to follow-up, 0",
    },
)
read_modality = _reader(
    "a kind of scan",
    {
        Modality.ULTRASOUND: "US, USS, sonography, liver ultrasound, abdominal ultrasound",
        Modality.CT: "CT liver, multiphase CT, triphasic CT, computed tomography",
        Modality.MRI: "MR, MRT, MRI liver, abbreviated MRI",
        Modality.CT_OR_MRI: "CT/MRI, CT/MR",
        Modality.CEUS: "CEUS",
    },
)
read_us_category = _reader(
    "an ultrasound category",
    {
        UsCategory.US_1: "1, negative, US-1 negative, LI-RADS US-1",
        UsCategory.US_2: "2, subthreshold, US-2 subthreshold, LI-RADS US-2",
        UsCategory.US_3: "3, positive, US-3 positive, LI-RADS US-3",
    },
)
read_lirads = _reader(
    "a LI-RADS category",
    {Lirads.NEGATIVE: "normal, no lesion, no observation"}
    | {
        each: f"{each[3:]}, LI-RADS {each[3:]}, LI-RADS {each}"
        for each in Lirads
        if each.startswith("LR-")
    },
)
read_visualisation = _reader(
    "a visualisation score", {score: f"VIS-{score}" for score in Visualisation}
)
read_fibrosis_stage = _reader("a stage from F0 to F4", {str(n): f"F{n}" for n in range(5)})
read_lab_status = _reader(
    "a result's status",
    {
        LabStatus.FINAL: (
            "F, done, performed, attended, reported, signed, verified, authorised, authorized, "
            "complete, completed, validated"
        ),
        LabStatus.CORRECTED: "C, amended, appended, correction, revised",
        LabStatus.PRELIMINARY: "P, partial, provisional, interim",
        LabStatus.CANCELLED: (
            "X, no show, DNA, did not attend, canceled, deleted, entered-in-error, withdrawn, "
            "rejected"
        ),
        LabStatus.TYPED: "",
        PENDING: "booked, scheduled, registered, ordered, in progress",
    },
)
_read_cause = _reader(
    "a cause of liver disease",
    {
        Aetiology.HBV: "HBV, hep B, CHB, chronic hepatitis B",
        Aetiology.HCV: "HCV, hep C, CHC, chronic hepatitis C",
        Aetiology.HCV_CURED: "HCV cured, cured HCV, HCV SVR, SVR, hepatitis C cured, "
        "hepatitis C SVR",
        Aetiology.ALCOHOL: "ALD, ArLD, EtOH, alcoholic, alcohol-related, alcoholic liver disease, "
        "alcohol-related liver disease",
        Aetiology.MASLD: "NAFLD, NASH, MASH, MAFLD, metabolic, fatty liver",
        Aetiology.AUTOIMMUNE: "AIH, PBC, PSC, autoimmune hepatitis, primary biliary cholangitis, "
        "primary sclerosing cholangitis",
        Aetiology.OTHER: "cryptogenic, haemochromatosis, hemochromatosis, Wilson, Wilson's "
        "disease, "
        "Wilson disease, Budd-Chiari, alpha-1 antitrypsin deficiency, A1AT, HDV, hepatitis D",
    },
)


def read_yes_no(cell: Cell) -> str:
    return "yes" if folded(cell) == "+" else _read_yes_no(cell)


def read_aetiology(cell: Cell) -> str | None:
    """One cause or several: "HBV + alcohol"."""
    text = folded(cell).replace("metald", "masld + alcohol")
    parts = filter(key, re.split(r"[+/,;&]| and ", text))
    return detail_text(frozenset(Aetiology(_read_cause(part)) for part in parts))
