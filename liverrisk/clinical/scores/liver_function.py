"""Two scores of how well the liver works: Child-Pugh and ALBI (albumin-bilirubin)."""

from liverrisk.clinical.diagnoses.details import is_ungraded
from liverrisk.clinical.scores.amap import albi
from liverrisk.clinical.scores.score import Inputs, NotComputableError, Purpose, Result, Rule
from liverrisk.records.facts.labs import Analyte
from liverrisk.records.facts.patient import Severity
from liverrisk.records.history import History
from liverrisk.records.policy import Policy

FUNCTION_LABS_DAYS = 90
"""The oldest result that these scores use, since liver function can change within weeks."""
_ALBI_GRADE_1_UP_TO, _ALBI_GRADE_2_UP_TO = -2.60, -1.39
_SEVERITY_POINTS = {Severity.NONE: 1, Severity.MILD: 2, Severity.SEVERE: 3}


def child_pugh(
    *,
    bilirubin_umol_l: float,
    albumin_g_l: float,
    inr: float,
    ascites: Severity,
    encephalopathy: Severity,
) -> int:
    """Child-Pugh points for the severity of cirrhosis, from 5 (best) to 15.

    Sources put INR's upper limit at 2.2 or at 2.3; this uses 2.3.
    """
    bilirubin = 1 if bilirubin_umol_l < 34.2 else 2 if bilirubin_umol_l <= 51.3 else 3
    albumin = 1 if albumin_g_l > 35 else 2 if albumin_g_l >= 28 else 3
    clotting = 1 if inr < 1.7 else 2 if inr <= 2.3 else 3
    signs = _SEVERITY_POINTS[ascites] + _SEVERITY_POINTS[encephalopathy]
    return bilirubin + albumin + clotting + signs


def child_pugh_class(points: int) -> str:
    """The Child-Pugh class: A for 5 to 6 points, B for 7 to 9, and C for 10 to 15."""
    return "A" if points <= 6 else "B" if points <= 9 else "C"


def albi_grade(score: float) -> int:
    """The grade of an ALBI score, from 1 (the best liver function) to 3."""
    return 1 if score <= _ALBI_GRADE_1_UP_TO else 2 if score <= _ALBI_GRADE_2_UP_TO else 3


def inr_caution(inputs: Inputs) -> str:
    """A sentence to append to a score that uses INR. Empty unless on anticoagulants."""
    return " Anticoagulants may be raising the INR." if inputs.patient.anticoagulants else ""


def _child_pugh(inputs: Inputs) -> Result:
    inputs.require(inputs.detail("cirrhosis"), "It is for patients with cirrhosis.")
    bilirubin, albumin, inr = inputs.labs(Analyte.BILIRUBIN, Analyte.ALBUMIN, Analyte.INR)
    points = child_pugh(
        bilirubin_umol_l=bilirubin,
        albumin_g_l=albumin,
        inr=inr,
        ascites=inputs.detail("ascites"),
        encephalopathy=inputs.detail("encephalopathy"),
    )
    group, meaning = (
        child_pugh_class(points),
        f"A is 5 to 6, B 7 to 9, C 10 to 15.{inr_caution(inputs)}",
    )
    ungraded = [each for each in ("ascites", "encephalopathy") if is_ungraded(inputs.history, each)]
    if not ungraded:
        return Result(points, group, meaning)
    # Each was counted as mild, and would score one more point if it were severe.
    no_grade = f"The problem list gives no grade of {' or '.join(ungraded)}"
    if (worst := child_pugh_class(points + len(ungraded))) != group:
        raise NotComputableError(f"{no_grade}, and the class is {group} or {worst} by the grade.")
    return Result(points, group, f"{no_grade}, which cannot change the class. {meaning}", "≥")


def _albi(inputs: Inputs) -> Result:
    bilirubin, albumin = inputs.labs(Analyte.BILIRUBIN, Analyte.ALBUMIN)
    score = float(albi(bilirubin_umol_l=bilirubin, albumin_g_l=albumin))
    return Result(
        score, f"grade {albi_grade(score)}", "Grade 1 is the best function, and 3 the worst."
    )


CHILD_PUGH = Rule(
    key="child_pugh",
    name="Child-Pugh",
    purpose=Purpose.FUNCTION,
    population="Cirrhosis.",
    source="Pugh, Br J Surg 1973;60:646",
    formula=_child_pugh,
    wording="{group} ({value} points)",
    max_age_days=FUNCTION_LABS_DAYS,
)
ALBI = Rule(
    key="albi",
    name="ALBI",
    purpose=Purpose.FUNCTION,
    population="Chronic liver disease; derived in patients with HCC.",
    source="Johnson, J Clin Oncol 2015;33:550",
    formula=_albi,
    decimals=2,
    cut_offs=(_ALBI_GRADE_1_UP_TO, _ALBI_GRADE_2_UP_TO),
    max_age_days=FUNCTION_LABS_DAYS,
)


def child_pugh_b_or_c(history: History, policy: Policy) -> str | None:
    """The patient's Child-Pugh class, if it is known to be worse than A."""
    result = CHILD_PUGH.apply(history, policy).result
    return result.group if result and result.group != "A" else None
