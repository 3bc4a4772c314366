"""Who has died, and refusing typed records that a patient's death makes impossible.

Either of the two may be the mistake, such as a death that was filed under the wrong patient, so
the refusal names both.
"""

from datetime import date

from liverrisk.records.errors import RefusedError
from liverrisk.records.facts.findings import Event
from liverrisk.registry.database import Batch, Registry

_DURING_LIFE = """
    SELECT patient_key, date, 'a lab result' AS what FROM unamended(results)
    UNION ALL SELECT patient_key, date, 'a scan report' FROM scan_reports
        WHERE is_void IS NOT TRUE
    UNION ALL SELECT patient_key, date, 'an ultrasound image' FROM current_images
    UNION ALL SELECT patient_key, date, if(modality = 'CT', 'a CT', 'an MRI') FROM current_ct_slices
    UNION ALL SELECT patient_key, date, 'a biopsy' FROM current_biopsies
    UNION ALL SELECT patient_key, date, 'an endoscopy' FROM current_endoscopies
    UNION ALL SELECT patient_key, date, 'a treatment' FROM current_treatments
    UNION ALL SELECT patient_key, date, 'the outcome “' || event || '”' FROM current_outcomes
        WHERE date_unknown IS NOT TRUE"""


def days_of_death(registry: Registry) -> dict[str, date | None]:
    """By patient ID, the day of each recorded death, or `None` where it is not known."""
    return dict(
        registry.rows(
            f"""SELECT patient_id, min(date) FROM (
                    SELECT patient_key, date FROM current_outcomes WHERE event = '{Event.DEATH}'
                    UNION ALL SELECT patient_key, NULL FROM current_details WHERE field = 'deceased'
                    GROUP BY patient_key HAVING arg_max_null(value, fact_id) = 'yes')
                JOIN current_patients USING (patient_key) GROUP BY patient_id"""
        )
    )


def check_staged(batch: Batch, table: str) -> None:
    """Refuse rows dated after the patient's death, a second death, or a death before a record.

    It checks the rows that `writing.append` has just been given for that table.
    """
    is_death = f"event = '{Event.DEATH}'" if table == "outcomes" else "false"
    typed = batch.cursor.execute(f"SELECT DISTINCT patient_key, date, {is_death} FROM staged")
    for patient_key, day, dies in typed.fetchall():
        deaths = batch.cursor.execute(
            """SELECT date FROM current_outcomes
               WHERE patient_key = ? AND event = ? AND date <> ? ORDER BY date""",
            [patient_key, str(Event.DEATH), day],
        ).fetchall()
        if deaths and dies:
            raise RefusedError(
                f"This patient's death is already recorded, on {deaths[0][0]}. If that date is "
                "wrong, correct it. Nothing was saved."
            )
        if deaths and deaths[0][0] < day:
            raise RefusedError(
                f"This is dated {day}, after the patient's recorded death on {deaths[0][0]}. Check "
                "the date and the patient. If the death is the mistake, correct or remove it "
                "first. Nothing was saved."
            )
        if dies:
            _check_nothing_later(batch, patient_key, day)


def _check_nothing_later(batch: Batch, patient_key: int, died: date) -> None:
    later = batch.cursor.execute(
        f"""WITH results AS (FROM current_labs WHERE patient_key = $1)
            SELECT what, date FROM ({_DURING_LIFE})
            WHERE patient_key = $1 AND date > $2 ORDER BY date DESC, what LIMIT 1""",
        [patient_key, died],
    ).fetchall()
    if later:
        ((what, day),) = later
        raise RefusedError(
            f"This patient has {what} dated {day}, after a death on {died}. Check the date and the "
            "patient. If the later record is the mistake, correct or remove it first. Nothing was "
            "saved."
        )
