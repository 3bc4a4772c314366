"""The list of imports, and taking one back."""

import pandas as pd

from liverrisk.records.errors import RefusedError
from liverrisk.records.tables import FACT_TABLES
from liverrisk.registry.database import Batch, Registry
from liverrisk.registry.facts import FILED

_FACTS = " UNION ALL ".join(
    f"SELECT fact_id, batch_id, patient_key FROM current_{table}" for table in FACT_TABLES
)


def listing(registry: Registry, most: int = 200) -> pd.DataFrame:
    """Newest first. `recorded_at` is in UTC."""
    return registry.frame(
        """SELECT batch_id, recorded_at, actor, source, facts, w.reason AS withdrawn_because
           FROM batches LEFT JOIN (SELECT withdrawn_batch_id AS batch_id, reason FROM withdrawals) w
               USING (batch_id)
           WHERE is_import ORDER BY batch_id DESC LIMIT ?""",
        most,
    )


def withdraw(batch: Batch, batch_id: int, reason: str) -> None:
    """Its facts stop counting, and so do the corrected or confirmed copies made from them."""
    # A merge leaves one of two equal facts standing, and this may be its source.
    if batch.cursor.execute(
        f"""FROM current_merges JOIN aliases a USING (patient_key)
            WHERE batch_id > $1 AND (
                a.into_key IN (SELECT patient_key FROM ({FILED}) WHERE batch_id = $1)
                OR [patient_key, a.into_key] && (
                    SELECT list(patient_key) FROM patients WHERE batch_id = $1))""",
        [batch_id],
    ).fetchall():
        raise RefusedError(
            "A patient in this import has been merged since. Have an administrator undo that "
            "first, and merge them again afterwards."
        )
    withdrawn = batch.insert(
        """INSERT INTO withdrawals
           SELECT batch_id, ?, ? FROM batches b
           WHERE batch_id = ? AND is_import AND is_live(b.batch_id)""",
        batch.batch_id,
        reason,
        batch_id,
    )
    if not withdrawn:
        raise RefusedError(f"There is no import {batch_id}, or it has been withdrawn already.")
    own = " UNION ALL ".join(
        f"SELECT fact_id FROM {table} WHERE batch_id = $1" for table in FACT_TABLES
    )
    batch.insert(
        f"""INSERT INTO retractions
            WITH RECURSIVE copies AS (
                SELECT replaced_by FROM retractions WHERE fact_id IN ({own})
                UNION
                SELECT r.replaced_by FROM retractions r JOIN copies c ON r.fact_id = c.replaced_by)
            SELECT replaced_by, $2, $3, NULL FROM copies WHERE replaced_by IS NOT NULL""",
        batch_id,
        batch.batch_id,
        reason,
    )
    stranded = batch.cursor.execute(
        f"""SELECT count(DISTINCT patient_key) FROM ({_FACTS}) f
            SEMI JOIN (FROM patients WHERE batch_id = ?) USING (patient_key)""",
        [batch_id],
    ).fetchall()[0][0]
    if stranded:
        raise RefusedError(
            f"{stranded} of the patients that this import added have had other records added "
            "since. Withdraw or remove those first. Nothing was changed."
        )
