"""Find every trace of a patient in the registry, and give the queries that copy all the rest."""

import re
from collections.abc import Sequence
from itertools import product

from liverrisk.registry.facts.writing import FILED
from liverrisk.registry.imports import open_items
from liverrisk.registry.privacy.access_log import TOUCHED
from liverrisk.registry.storage.connection import Cursor
from liverrisk.registry.storage.copying import literal

ERASED = "[erased]"
_LONG_ID, _LONG_NUMBER = 6, 9
"""From this many characters, an id is no test's name, and a number is no result or date."""
_NOTHING = r"\b\B"
_OWN_DETAILS = """FROM (
        SELECT patient_key, field, value FROM details
        UNION ALL SELECT patient_key, kind, value FROM identifiers)
    WHERE patient_key IN (FROM erased_keys)"""
_NAMES = rf"""SELECT regexp_extract_all(value, '[\pL\pM]{{2,}}') AS words FROM (
    SELECT value FROM ({_OWN_DETAILS}) WHERE field = 'name'
    UNION SELECT header_name FROM images WHERE patient_key IN (FROM erased_keys))"""


def mark(cursor: Cursor, patient_keys: Sequence[int], id_keys: Sequence[str]) -> None:
    """Name the patient who is to be erased. Call it before this module's other functions.

    It makes temporary tables on this cursor, from which they find the patient's traces.
    """
    cursor.execute("CREATE TEMP TABLE erased_keys AS SELECT unnest(?::INTEGER[])", [patient_keys])
    cursor.execute("CREATE TEMP TABLE their_ids AS SELECT unnest(?::TEXT[])", [id_keys])
    claimed = "upper(trim(header_id)) IN (FROM their_ids)"
    # Their images as they were when filed under someone else, or while waiting to be matched.
    earlier = " UNION ".join(
        f"""SELECT fact_id FROM {table} f
            WHERE NOT stands(f.fact_id, f.batch_id) AND fingerprint IN (
                SELECT fingerprint FROM current_{table} WHERE patient_key IN (FROM erased_keys))
            UNION SELECT fact_id FROM {table} WHERE patient_key IS NULL AND ({claimed}
                OR fingerprint IN (
                    SELECT fingerprint FROM {table} WHERE patient_key IN (FROM erased_keys)
                ) AND fact_id NOT IN (SELECT fact_id FROM current_{table}))"""
        for table in ("images", "ct_slices")
    )
    cursor.execute(
        f"""CREATE TEMP TABLE erased_facts AS
                SELECT fact_id FROM ({FILED}) WHERE patient_key IN (FROM erased_keys)
                UNION SELECT fact_id FROM identifiers WHERE patient_key IN (FROM erased_keys)
                UNION {earlier};
            CREATE TEMP TABLE moved_away AS
                SELECT fact_id FROM refilings WHERE from_key IN (FROM erased_keys)
                UNION SELECT fact_id FROM images WHERE {claimed};
            CREATE TEMP TABLE their_batches AS
                SELECT batch_id,
                    bool_and(coalesce(patient_key IN (FROM erased_keys), false)) AS alone
                FROM ({TOUCHED}) GROUP BY batch_id
                HAVING bool_or(patient_key IN (FROM erased_keys))"""
    )


def scrub(cursor: Cursor, text: str) -> str:
    """The text, with `ERASED` in place of anything that identifies the marked patient."""
    pattern = _identifiers(cursor, single_names=True)
    return str(cursor.execute(f"SELECT {_scrubbed('$1', pattern)}", [text]).fetchall()[0][0])


def shared_files(cursor: Cursor) -> int:
    """Count the files that the marked patient once had, and that stay as someone else's.

    Call it after `what_stays`.
    """
    ((count,),) = cursor.execute(
        """SELECT count(DISTINCT sha256) FROM (
               SELECT fact_id, sha256, patient_key FROM images
               UNION ALL SELECT fact_id, sha256, patient_key FROM ct_slices)
           WHERE sha256 IN (FROM kept_files) AND (
               patient_key IN (FROM erased_keys) OR fact_id IN (FROM moved_away))"""
    ).fetchall()
    return int(count)


def results_corrected_to_patient(cursor: Cursor) -> list[int]:
    """The fact ids of others' lab results that a laboratory has since said were the patient's."""
    found = cursor.execute(
        """WITH results AS (
               FROM current_labs WHERE order_ref IN (
                   SELECT order_ref FROM labs WHERE patient_key IN (FROM erased_keys)))
           SELECT DISTINCT amended_id FROM lab_amendments(results)
           WHERE amending_id IN (FROM erased_facts) AND amended_id NOT IN (FROM erased_facts)"""
    ).fetchall()
    return [fact_id for (fact_id,) in found]


def _identifiers(cursor: Cursor, *, single_names: bool) -> str:
    """A regular expression for every id, name, contact and date of birth the patient has had.

    Each must stand apart, so that erasing John leaves Johnson, and erasing 1001 leaves 21001. With
    `single_names`, each word of a name matches by itself.
    """
    found = cursor.execute(
        f"""WITH own AS ({_OWN_DETAILS}), names AS ({_NAMES})
            FROM their_ids
            UNION SELECT unnest(words) FROM names WHERE ?
            UNION SELECT replace(array_to_string(ordered, ' '), ' ', joint)
                FROM (SELECT unnest([words, list_reverse(words)]) AS ordered FROM names),
                    unnest(['', ' ', '_', '-', '^', ', ']) joints(joint)
            UNION SELECT value FROM own WHERE field IN (
                'phone', 'email', 'address', 'record number', 'national number')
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


def _row_pattern(cursor: Cursor) -> str:
    """A pattern for an unmatched row, as a JSON array, that has their id or their whole name.

    The id must be a whole cell, so that erasing patient 12 leaves a stranger's row of 2026-03-12,
    unless it is too long to be there by chance.
    """
    numbers = cursor.execute(
        """FROM their_ids UNION SELECT value FROM identifiers
           WHERE patient_key IN (FROM erased_keys) AND kind <> 'name'"""
    ).fetchall()
    either = "|".join(re.escape(number) for (number,) in numbers) or _NOTHING
    patterns = [rf'(^|["~])(?:{either})(["^]|$)', rf"[\[ ](?:{either})\.0[,\]]"]
    for (number,) in numbers:
        characters = re.sub(r"\W", "", number)
        if len(characters) >= (_LONG_NUMBER if characters.isdigit() else _LONG_ID):
            patterns.append(rf"[^\pL\pN.]{'[ -]?'.join(characters)}[^\pL\pN]")
    for (words,) in cursor.execute(f"SELECT words FROM ({_NAMES}) WHERE len(words) > 1").fetchall():
        for ordered in (words, [words[-1], *words[:-1]]):
            patterns.append(r"\PL+".join(["", *map(re.escape, ordered), ""]))
    return "|".join(patterns)


def _scrubbed(text: str, pattern: str) -> str:
    """Wrap the SQL expression `text` so that each match of the pattern becomes `ERASED`."""
    for _ in range(2):  # One match takes the space that the next word needs.
        text = rf"regexp_replace({text}, {literal(pattern)}, '\1\3\5\7{ERASED}\2\4\6\8', 'gi')"
    return text


def what_stays(cursor: Cursor) -> dict[str, str]:
    """For each table, a query for its rows with the marked patient's traces taken out.

    It goes by columns, so a table that is added later is covered.
    """
    columns = dict(
        cursor.execute(
            """SELECT table_name, map(list(column_name), list(data_type)) FROM duckdb_columns()
               SEMI JOIN duckdb_tables() USING (table_oid)
               WHERE database_name = current_database() AND NOT starts_with(table_name, 'shelf_')
                   AND table_name NOT IN ('files', 'erasures', 'erased_ids') GROUP BY table_name"""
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
    pattern, strict_pattern = (_identifiers(cursor, single_names=each) for each in (True, False))
    replacements = _shared_text(pattern, strict_pattern)
    queries = {
        table: f"SELECT * {f'REPLACE ({replacements[table]})' if table in replacements else ''} "
        f"FROM {table} WHERE {' AND '.join(keeps)}"
        for table, keeps in conditions.items()
    }
    owns_row = _row_pattern(cursor)
    queries |= open_items.queries_after_erasure(
        lambda column: _scrubbed(column, pattern),
        lambda column: _scrubbed(column, strict_pattern),
        lambda column: f"regexp_matches({column}, {literal(owns_row)}, 'i')",
    )
    # A file stays only if a remaining row names it, so old masks and unfinished imports go too.
    named = " UNION ".join(
        f"""SELECT unnest(regexp_extract_all(concat_ws(' ', {texts}), '[0-9a-f]{{64}}'))
            FROM ({queries[table]})"""
        for table, own in columns.items()
        if (texts := ", ".join(f'"{name}"' for name, kind in own.items() if kind == "VARCHAR"))
    )
    cursor.execute(f"CREATE TEMP TABLE kept_files AS {named}")
    return queries | {"files": "FROM files WHERE sha256 IN (FROM kept_files)"}


def _shared_text(pattern: str, strict_pattern: str) -> dict[str, str]:
    """By table, SQL that scrubs the patient from the text of rows that stay.

    In others' imports, a name is scrubbed only where it appears in full.
    """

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
        f"AS header_birth_date, {_scrubbed('waiting_because', strict_pattern)} AS waiting_because",
        "ct_slices": f"{_scrubbed('waiting_because', strict_pattern)} AS waiting_because",
        # The inbox must still know these files, or it would read them in again.
        "inbox_files": f"CASE WHEN {names_them} THEN sha256(path) ELSE path END AS path",
    }
