"""Erase a patient: copy everything else into a new file, and put that in the registry's place."""

import re
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import product

from liverrisk.records.access import Actor
from liverrisk.records.errors import RefusedError
from liverrisk.registry import backups
from liverrisk.registry.access_log import TOUCHED
from liverrisk.registry.connection import Cursor
from liverrisk.registry.copying import copied, literal
from liverrisk.registry.database import Registry
from liverrisk.registry.facts import FILED

ERASED = "[erased]"
_NOTHING = r"\b\B"


@dataclass(frozen=True)
class Subject:
    """One person, under every key and id that they have had."""

    patient_keys: list[int]
    id_keys: list[str]


def subject(registry: Registry, id_key: str, *, standing: bool, withdrawn: bool) -> Subject | None:
    """The standing record with those merged into it, and withdrawn ones with any of their ids."""
    found = registry.rows(
        """WITH kept AS (SELECT coalesce((SELECT into_id_key FROM aliases WHERE id_key = $1), $1))
           SELECT patient_key, id_key FROM patients p
           WHERE if(is_live(p.batch_id), $2, $3) AND id_key IN (
               FROM kept UNION SELECT id_key FROM aliases WHERE into_id_key IN (FROM kept))""",
        id_key,
        standing,
        withdrawn,
    )
    return Subject(*map(list, zip(*found, strict=True))) if found else None


def names_of(registry: Registry, who: Subject) -> list[str]:
    found = registry.rows(
        """SELECT DISTINCT value FROM details
           WHERE list_contains(?, patient_key) AND field = 'name' AND value IS NOT NULL""",
        who.patient_keys,
    )
    return sorted(name for (name,) in found)


def erased_keys(registry: Registry) -> list[int]:
    return [key for (key,) in registry.rows("SELECT patient_key FROM erasures")]


def erase(registry: Registry, who: Subject, actor: Actor, reason: str) -> int:
    """Returns how many files that they once had stay, because they are now someone else's."""
    path = registry.connection.path
    with registry.write_lock, ExitStack() as unless_swapped:
        backups.clear_unfinished(path)
        with registry.cursor() as cursor:
            _mark(cursor, who)
            pattern = _identifiers(cursor, single_names=True)
            queries = _what_stays(cursor, pattern)
            ((shared, reason),) = cursor.execute(
                f"""SELECT count(DISTINCT sha256), {_scrubbed("$1", pattern)} FROM (
                        SELECT fact_id, sha256, patient_key FROM images
                        UNION ALL SELECT fact_id, sha256, patient_key FROM ct_slices)
                    WHERE sha256 IN (FROM kept_files) AND (
                        patient_key IN (FROM erased_keys) OR fact_id IN (FROM moved_away))""",
                [reason],
            ).fetchall()
            meetings = cursor.execute(
                """SELECT patient_key, coalesce(list(meeting_id) FILTER (state = 'signed'), [])
                   FROM erased_keys keys(patient_key) LEFT JOIN current_cases USING (patient_key)
                   LEFT JOIN current_meetings USING (meeting_id) GROUP BY patient_key"""
            ).fetchall()
            copy = unless_swapped.enter_context(copied(cursor, path, path, queries))
        with Registry(copy) as new, new.batch(actor, f"Patient erased: {reason}") as batch:
            for key, meeting_ids in meetings:
                batch.insert(
                    "INSERT INTO erasures VALUES (?, ?, ?)", key, batch.batch_id, meeting_ids
                )
        registry.swap(copy)
    return int(shared)


def _mark(cursor: Cursor, who: Subject) -> None:
    cursor.execute("CREATE TEMP TABLE erased_keys AS SELECT unnest(?)", [who.patient_keys])
    cursor.execute("CREATE TEMP TABLE erased_ids AS SELECT unnest(?)", [who.id_keys])
    claimed = "upper(trim(header_id)) IN (FROM erased_ids)"
    if cursor.execute(f"FROM current_images WHERE patient_key IS NULL AND {claimed}").fetchall():
        raise RefusedError(
            "Images with this ID are waiting to be matched, and may be someone else's. Deal with "
            "them on the Imports page first."
        )
    # Their images as they were before being matched, or when filed under someone else.
    earlier = " UNION ".join(
        f"""SELECT fact_id FROM {table} f
            WHERE NOT stands(f.fact_id, f.batch_id) AND fingerprint IN (
                SELECT fingerprint FROM current_{table} WHERE patient_key IN (FROM erased_keys))"""
        for table in ("images", "ct_slices")
    )
    cursor.execute(
        f"""CREATE TEMP TABLE erased_facts AS
                SELECT fact_id FROM ({FILED}) WHERE patient_key IN (FROM erased_keys)
                UNION {earlier}
                UNION SELECT fact_id FROM images WHERE patient_key IS NULL AND ({claimed}
                    OR fingerprint IN (
                        SELECT fingerprint FROM images WHERE patient_key IN (FROM erased_keys)
                    ) AND fact_id NOT IN (SELECT fact_id FROM current_images));
            CREATE TEMP TABLE moved_away AS
                SELECT fact_id FROM refilings WHERE from_key IN (FROM erased_keys)
                UNION SELECT fact_id FROM images WHERE {claimed};
            CREATE TEMP TABLE their_batches AS
                SELECT batch_id,
                    bool_and(coalesce(patient_key IN (FROM erased_keys), false)) AS alone
                FROM ({TOUCHED}) GROUP BY batch_id
                HAVING bool_or(patient_key IN (FROM erased_keys))"""
    )


def _identifiers(cursor: Cursor, *, single_names: bool) -> str:
    """A pattern for every id, name, contact and date of birth that they have had.

    Each must stand apart, so that erasing John leaves Johnson, and erasing 1001 leaves 21001.
    """
    found = cursor.execute(
        r"""WITH own AS (FROM details WHERE patient_key IN (FROM erased_keys)), names AS (
                SELECT regexp_extract_all(value, '[\pL\pM]{2,}') AS words FROM (
                    SELECT value FROM own WHERE field = 'name'
                    UNION SELECT header_name FROM images WHERE patient_key IN (FROM erased_keys)))
            FROM erased_ids
            UNION SELECT unnest(words) FROM names WHERE ?
            UNION SELECT replace(array_to_string(ordered, ' '), ' ', joint)
                FROM (SELECT unnest([words, list_reverse(words)]) AS ordered FROM names),
                    unnest(['', ' ', '_', '-', '^', ', ']) joints(joint)
            UNION SELECT value FROM own WHERE field IN ('phone', 'email', 'address')
            UNION SELECT unnest([value, replace(value, '-', '')]) FROM own
                WHERE field = 'birth_date'""",
        [single_names],
    ).fetchall()
    texts = sorted((text for (text,) in found if text), key=len, reverse=True)
    apart, patterns = {False: r"\PL", True: r"\PN"}, []
    for first, last in product(apart, repeat=2):
        own = [each for each in texts if (each[0].isdigit(), each[-1].isdigit()) == (first, last)]
        either = "|".join(map(re.escape, own)) or _NOTHING
        patterns.append(f"(^|{apart[first]})(?:{either})($|{apart[last]})")
    return "|".join(patterns)


def _scrubbed(text: str, pattern: str) -> str:
    for _ in range(2):  # One match takes the space that the next word needs.
        text = rf"regexp_replace({text}, {literal(pattern)}, '\1\3\5\7{ERASED}\2\4\6\8', 'gi')"
    return text


def _what_stays(cursor: Cursor, pattern: str) -> dict[str, str]:
    """A query for each table. It goes by columns, so a table that is added later is covered."""
    columns = dict(
        cursor.execute(
            """SELECT table_name, map(list(column_name), list(data_type)) FROM duckdb_columns()
               SEMI JOIN duckdb_tables() USING (table_oid)
               WHERE database_name = current_database() AND NOT starts_with(table_name, 'shelf_')
                   AND table_name NOT IN ('files', 'erasures') GROUP BY table_name"""
        ).fetchall()
    )
    rows = {
        "patient_key": "coalesce(patient_key, 0) NOT IN (FROM erased_keys)",
        "fact_id": "fact_id NOT IN (FROM erased_facts)",
    }
    conditions = {
        table: ["true", *(keeps for column, keeps in rows.items() if column in own)]
        for table, own in columns.items()
    }
    conditions["jobs"].append(
        "split_part(subject, '|', 1) NOT IN (SELECT #1::TEXT FROM erased_keys)"
    )
    conditions["measurements"].append(
        f"sha256 IN (SELECT sha256 FROM images WHERE {rows['fact_id']})"
    )
    replacements = _shared_text(pattern, _identifiers(cursor, single_names=False))
    queries = {
        table: f"SELECT * {f'REPLACE ({replacements[table]})' if table in replacements else ''} "
        f"FROM {table} WHERE {' AND '.join(keeps)}"
        for table, keeps in conditions.items()
    }
    # A file stays only if a remaining row names it, so old masks and unfinished imports go too.
    named = " UNION ".join(
        f"SELECT unnest(regexp_extract_all({column}, '[0-9a-f]{{64}}')) FROM ({queries[table]})"
        for table, own in columns.items()
        for column in (f'"{name}"' for name, kind in own.items() if kind == "VARCHAR")
    )
    cursor.execute(f"CREATE TEMP TABLE kept_files AS {named}")
    return queries | {"files": "FROM files WHERE sha256 IN (FROM kept_files)"}


def _shared_text(pattern: str, strict_pattern: str) -> dict[str, str]:
    """For rows that stay, the text that may name them. In others' imports, it takes a full name."""

    def where(condition: str, *names: str) -> str:
        return ", ".join(
            f"CASE WHEN {condition} THEN {_scrubbed(name, pattern)} ELSE {name} END AS {name}"
            for name in names
        )

    def of_batch(name: str, also: str = "false") -> str:
        return f"""CASE WHEN batch_id IN (SELECT batch_id FROM their_batches WHERE alone)
            THEN '{ERASED}' WHEN batch_id IN (SELECT batch_id FROM their_batches)
            THEN {_scrubbed(name, pattern)}
            WHEN {also} THEN {_scrubbed(name, strict_pattern)} ELSE {name} END AS {name}"""

    their_meetings = "SELECT meeting_id FROM cases WHERE patient_key IN (FROM erased_keys)"
    names_them = f"regexp_matches(path, {literal(pattern)}, 'i')"
    return {
        "batches": of_batch("source", "is_import"),
        "withdrawals": of_batch("reason"),
        "meetings": where(f"meeting_id IN ({their_meetings})", "title"),
        "images": where("fact_id IN (FROM moved_away)", "file_name", "header_id", "header_name")
        + ", CASE WHEN fact_id NOT IN (FROM moved_away) THEN header_birth_date END "
        "AS header_birth_date",
        # The inbox must still know these files, or it would read them in again.
        "inbox_files": f"""CASE WHEN {names_them} THEN sha256(path) ELSE path END AS path,
            {_scrubbed("first_problem", pattern)} AS first_problem""",
    }
