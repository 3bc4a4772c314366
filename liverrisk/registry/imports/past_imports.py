"""The list of imports, and an account of what withdrawing one does."""

from datetime import date

import pandas as pd

from liverrisk.records.imports.withdrawal import MOST_LISTED, AffectedRecord, Effect, Withdrawal
from liverrisk.records.tables import FACT_TABLES
from liverrisk.registry.database import Batch, Registry
from liverrisk.registry.facts.change_history import description_of
from liverrisk.registry.imports import withdrawal

_COUNTING = " UNION ALL ".join(
    f"SELECT '{table}' AS kind, fact_id AS id, batch_id FROM "
    + ("unamended(current_labs)" if table == "labs" else f"current_{table}")
    for table in FACT_TABLES
)
"""SQL for the kind, id and batch of every fact and patient that counts today."""
_COUNTING += " UNION ALL SELECT 'patients', patient_key, batch_id FROM current_patients"
"""Every fact and patient that counts today."""


def listing(registry: Registry, most: int = 200) -> pd.DataFrame:
    """The latest imports, newest first, with the reason for any that was withdrawn.

    `recorded_at` is in UTC. A study whose files came with pauses between them is listed once.
    """
    return registry.frame(
        """WITH continued AS (
               SELECT later.batch_id, first.batch_id AS first_id
               FROM accounts later JOIN accounts first ON first.account_id = later.origin_id
               WHERE later.origin_id IN (SELECT account_id FROM received_studies)
                   AND later.batch_id IS NOT NULL AND first.batch_id IS NOT NULL),
           more AS (
               SELECT first_id AS batch_id, sum(facts) AS more_facts
               FROM continued JOIN batches USING (batch_id) GROUP BY 1)
           SELECT batch_id, recorded_at, actor, source,
               (facts + coalesce(more_facts, 0))::BIGINT AS facts, w.reason AS withdrawn_because
           FROM batches ANTI JOIN continued USING (batch_id) LEFT JOIN more USING (batch_id)
           LEFT JOIN (SELECT withdrawn_batch_id AS batch_id, reason FROM withdrawals) w
               USING (batch_id)
           WHERE is_import ORDER BY batch_id DESC LIMIT ?""",
        most,
    )


def withdraw(batch: Batch, import_id: int, reason: str) -> Withdrawal:
    """Withdraw the import, and say what that did by comparing the registry before and after."""
    cursor = batch.cursor
    cursor.execute(f"CREATE OR REPLACE TEMP TABLE counted_before AS {_COUNTING}")
    handed_back = _handed_back(batch)
    continuations = withdrawal.withdraw(batch, import_id, reason)
    cursor.execute(
        f"""CREATE OR REPLACE TEMP TABLE effects AS
            SELECT kind, id, new.batch_id AS holder, CASE
                    WHEN new.batch_id IS NULL THEN '{Effect.TAKEN}'
                    WHEN old.batch_id IS NULL THEN '{Effect.RESTORED}'
                    ELSE '{Effect.KEPT}' END AS effect,
                coalesce(old.batch_id NOT IN (
                    SELECT batch_id FROM batches WHERE is_import), false) AS by_hand
            FROM counted_before old FULL JOIN ({_COUNTING}) new USING (kind, id)
            WHERE old.batch_id IS DISTINCT FROM new.batch_id"""
    )
    counts: dict[Effect, dict[str, int]] = {effect: {} for effect in Effect}
    for effect, kind, count in cursor.execute(
        "SELECT effect, kind, count(*) FROM effects GROUP BY ALL ORDER BY ALL"
    ).fetchall():
        counts[Effect(effect)][kind] = count
    ((by_hand, digest),) = cursor.execute(
        """SELECT count(*) FILTER (by_hand), coalesce(sum(hash(kind, id)), 0)
           FROM effects WHERE effect = ?""",
        [str(Effect.TAKEN)],
    ).fetchall()
    return Withdrawal(
        import_id=import_id,
        continuations=continuations,
        counts=counts,
        taken_by_hand=by_hand,
        kept_by=_standing_imports(
            batch, f"batch_id IN (SELECT holder FROM effects WHERE effect = '{Effect.KEPT}')"
        ),
        records=[each for effect in Effect for each in _records(batch, effect, counts[effect])],
        unchecked_imports=_standing_imports(
            batch, f"batch_id > {import_id:d} AND batch_id <= (FROM repeats_known_after)"
        ),
        reopened=max(_handed_back(batch) - handed_back, 0),
        digest=digest,
    )


def _handed_back(batch: Batch) -> int:
    """How many items are open because the import that took them over has been withdrawn."""
    query = "SELECT count(taken_over_by) FROM standing_items"
    return int(batch.cursor.execute(query).fetchall()[0][0])


def _standing_imports(batch: Batch, condition: str) -> list[int]:
    found = batch.cursor.execute(
        f"""SELECT batch_id FROM batches b
            WHERE is_import AND is_live(b.batch_id) AND {condition} ORDER BY batch_id"""
    ).fetchall()
    return [batch_id for (batch_id,) in found]


def _records(batch: Batch, effect: Effect, counts: dict[str, int]) -> list[AffectedRecord]:
    """The first records with that effect, in words. `counts` says which tables have any."""
    if not counts:
        return []
    described = " UNION ALL ".join(map(_described, counts))
    found = batch.cursor.execute(
        f"""WITH affected AS (FROM effects WHERE effect = ?)
            SELECT patient_id, date, record, by_hand
            FROM ({described}) LEFT JOIN patients USING (patient_key)
            ORDER BY by_hand DESC, patient_id, date NULLS FIRST, record LIMIT ?""",
        [str(effect), MOST_LISTED],
    ).fetchall()
    return [AffectedRecord(effect, *row) for row in found]


def _described(table: str) -> str:
    """SQL that puts the affected rows of one table into words."""
    own = f"(FROM affected WHERE kind = '{table}')"
    if table == "patients":
        return f"""SELECT id AS patient_key, NULL::DATE AS date, 'the patient' AS record, by_hand
            FROM {own}"""
    rows = f"FROM {table} JOIN (SELECT id AS fact_id, by_hand FROM {own}) USING (fact_id)"
    if table == "ct_slices":
        return f"""SELECT patient_key, date,
                modality || ' · ' || sum(slice_count) || ' slices' AS record, by_hand
            {rows} GROUP BY patient_key, date, study_uid, modality, by_hand"""
    return f"SELECT patient_key, date, {description_of(table)} AS record, by_hand {rows}"


def single_studies(registry: Registry, first_import_id: int) -> dict[int, tuple[str, date]]:
    """The patient's ID and the day, for each import from that one on whose images are of one."""
    found = registry.rows(
        """SELECT f.batch_id, min(patient_id), min(date)
           FROM (SELECT batch_id, patient_key, date FROM images WHERE batch_id >= $1
               UNION SELECT batch_id, patient_key, date FROM ct_slices WHERE batch_id >= $1) f
           JOIN current_patients USING (patient_key) GROUP BY f.batch_id HAVING count(*) = 1""",
        first_import_id,
    )
    return {import_id: (patient_id, day) for import_id, patient_id, day in found}
