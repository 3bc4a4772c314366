"""Withdraw an import: take back what it alone holds, with the corrections made to that."""

from dataclasses import replace

from liverrisk.records.errors import RefusedError
from liverrisk.records.tables import FACT_TABLES
from liverrisk.registry.database import Batch
from liverrisk.registry.facts import writing
from liverrisk.registry.facts.writing import FILED
from liverrisk.registry.imports import open_items, repeats

_STANDING = " UNION ALL ".join(
    f"SELECT fact_id, batch_id, patient_key FROM current_{table}" for table in FACT_TABLES
)
_IMPORTS = "(SELECT batch_id FROM batches WHERE is_import)"


def withdraw(batch: Batch, import_id: int, reason: str) -> list[int]:
    """Withdraw an import and its continuations, and return the continuations' batch ids.

    A continuation is a later import that read this one's waiting rows again, or brought more files
    of its study. Refused if a patient in it has been merged since, or if a patient who would go has
    records from elsewhere.
    """
    if not batch.cursor.execute(
        "FROM batches b WHERE batch_id = ? AND is_import AND is_live(b.batch_id)", [import_id]
    ).fetchall():
        raise RefusedError(f"There is no import {import_id}, or it has been withdrawn already.")
    found = batch.cursor.execute(
        """SELECT DISTINCT later.batch_id FROM accounts later
           JOIN accounts origin ON origin.account_id = later.origin_id
           WHERE origin.batch_id = ? AND later.batch_id IS NOT NULL AND is_live(later.batch_id)
           ORDER BY 1""",
        [import_id],
    ).fetchall()
    continuations = [each for (each,) in found]
    for each in (import_id, *continuations):
        _check_no_merge_since(batch, each)
        batch.insert("INSERT INTO withdrawals VALUES (?, ?, ?)", each, batch.batch_id, reason)

    going = f"({', '.join(f'{each:d}' for each in (import_id, *continuations))})"
    repeats.hand_over_patients(batch, f"batch_id IN {going}")
    _hand_over(batch, f"batch_id IN {going}")
    open_items.pass_over_withdrawn(batch)
    _take_corrections(batch, going, reason)
    _take_dependants(batch, going, reason)
    _check_nothing_stranded(batch, going)
    return continuations


def _hand_over(batch: Batch, leaving: str) -> None:
    """Pass the facts that meet the SQL condition `leaving` to other batches that repeated them."""
    for table in FACT_TABLES:
        repeats.hand_over(batch, table, leaving)
        if table in writing.REPEATS and table in repeats.VERSION_COLUMNS:
            _store_what_is_news_again(batch, table)


def _store_what_is_news_again(batch: Batch, table: str) -> None:
    """Store the repeats that say more than the version of a fact which has just taken over.

    One list may have given a scan's category and another its visualisation, while both only
    repeated the withdrawn report.
    """
    values = repeats.version_values(batch, table, "r.version")
    columns = ", ".join(f"{value} AS {name}" for name, value in values.items())
    batch.cursor.execute(
        f"""CREATE OR REPLACE TEMP TABLE news_again AS
            SELECT new.* FROM (
                SELECT f.* REPLACE (r.batch_id AS batch_id, {columns}), r.rowid AS position
                FROM current_{table} f JOIN standing_repeats r USING (fact_id)
                WHERE fact_id IN (SELECT fact_id FROM heirs WHERE version IS NOT NULL)
            ) new JOIN {table} old USING (fact_id)
            WHERE NOT coalesce({writing.REPEATS[table]}, false);
            DELETE FROM repeats WHERE rowid IN (SELECT position FROM news_again)"""
    )
    holders = batch.cursor.execute("SELECT DISTINCT batch_id FROM news_again ORDER BY 1").fetchall()
    for (holder,) in holders:
        batch.cursor.execute(
            f"CREATE OR REPLACE TEMP VIEW staged AS FROM news_again WHERE batch_id = {holder:d}"
        )
        writing.store_staged(replace(batch, batch_id=holder), table)


def _take_corrections(batch: Batch, going: str, reason: str) -> None:
    """Retract each correction whose originals have all gone, then the corrections of those.

    `going` is an SQL list of the batches that are being withdrawn.
    """
    while True:
        batch.cursor.execute(
            f"""CREATE OR REPLACE TEMP TABLE orphans AS
                WITH filed AS NOT MATERIALIZED ({FILED}), originals AS (
                    SELECT new.fact_id, is_withdrawn(old.fact_id, old.batch_id) AS gone,
                        old.batch_id IN {going} OR old.fact_id IN (
                            SELECT fact_id FROM retractions WHERE batch_id = ?) AS just_now
                    FROM retractions r JOIN filed old ON old.fact_id = r.fact_id
                    JOIN filed new ON new.fact_id = r.replaced_by AND new.batch_id = r.batch_id
                    WHERE r.batch_id NOT IN {_IMPORTS}
                        AND NOT is_withdrawn(new.fact_id, new.batch_id))
                SELECT fact_id FROM originals GROUP BY ALL
                HAVING bool_and(gone) AND bool_or(just_now)""",
            [batch.batch_id],
        )
        orphans = [each for (each,) in batch.cursor.execute("FROM orphans").fetchall()]
        if not orphans:
            return
        writing.retract_noted_details(batch, orphans, reason)
        _hand_over(batch, "fact_id IN (FROM orphans)")
        _retract(
            batch,
            f"""FROM orphans WHERE fact_id IN (
                    SELECT f.fact_id FROM ({FILED}) f JOIN retractions r
                    ON r.replaced_by = f.fact_id AND r.batch_id = f.batch_id)""",
            reason,
        )


def _take_dependants(batch: Batch, going: str, reason: str) -> None:
    """Retract a reader's choices about a CT that goes, and what was done for a patient who goes.

    Nothing else can remove a booking, so it would otherwise bar the withdrawal for ever.
    """
    _retract(
        batch,
        f"""FROM current_ct_choices
            SEMI JOIN (FROM ct_slices WHERE batch_id IN {going}) USING (patient_key, study_uid)
            ANTI JOIN current_ct_slices USING (patient_key, study_uid)""",
        reason,
    )
    for table in ("details", "actions"):
        _retract(
            batch,
            f"""FROM current_{table} WHERE batch_id NOT IN {_IMPORTS}
                AND patient_key IN (SELECT patient_key FROM patients WHERE batch_id IN {going})""",
            reason,
        )


def _retract(batch: Batch, which: str, reason: str) -> None:
    batch.insert(
        f"INSERT INTO retractions SELECT fact_id, ?, ?, NULL {which}", batch.batch_id, reason
    )


def _check_no_merge_since(batch: Batch, import_id: int) -> None:
    """Refuse the withdrawal if any of the import's patients has been merged since.

    A merge leaves one of two equal facts standing, and this import may be its source.
    """
    if merged := batch.cursor.execute(
        f"""SELECT a.id_key || ' into ' || a.into_id_key
            FROM current_merges JOIN aliases a USING (patient_key)
            WHERE batch_id > $1 AND (
                a.into_key IN (SELECT patient_key FROM ({FILED}) WHERE batch_id = $1)
                OR [patient_key, a.into_key] && (
                    SELECT list(patient_key) FROM patients WHERE batch_id = $1))""",
        [import_id],
    ).fetchall():
        raise RefusedError(
            f"A patient in this import has been merged since: {', '.join(e for (e,) in merged)}. "
            "Undo that under Administration, Merge patients, and merge them again afterwards."
        )


def _check_nothing_stranded(batch: Batch, going: str) -> None:
    """Refuse the withdrawal if a patient who would go has standing records from elsewhere."""
    ((patients, imports),) = batch.cursor.execute(
        f"""SELECT count(DISTINCT patient_key),
                list(DISTINCT batch_id ORDER BY batch_id) FILTER (batch_id IN {_IMPORTS})
            FROM ({_STANDING})
            SEMI JOIN (FROM patients WHERE batch_id IN {going}) USING (patient_key)"""
    ).fetchall()
    if patients:
        sources = f"by import {', '.join(map(str, imports))}" if imports else "by hand"
        raise RefusedError(
            f"{patients:,} of the patients that this import added have had other records added "
            f"since, {sources}. Withdraw or remove those first. Nothing was changed."
        )
