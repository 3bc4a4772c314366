"""Open items: the rows and files that imports could not store, kept until they are dealt with.

An item either waits for the answer to a question or is a *problem*, such as a refused row. Each
belongs to an import's account. A *kept table* has what is needed to read its rows again.
"""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from liverrisk.records.facts.patient import id_key
from liverrisk.records.imports.accounts import Delivery, Fault, ItemKind
from liverrisk.registry.database import Batch, Registry
from liverrisk.registry.storage.connection import Cursor

_LISTED = "(SELECT unnest(?::JSON::TEXT[]))"
"""SQL for a list given as JSON, since DuckDB binds a long Python list one slow element at a time.
"""
_NAMED_BY_USERS = ("label", "file", "place")
_IS_PROBLEM = "question_key IS NULL"
_IS_UNSEEN = f"kind = '{ItemKind.UNSEEN_FILE}'"


def add(batch: Batch, account_id: int, items: pd.DataFrame) -> None:
    """Store an import's open items.

    `items` has columns of `open_items`, and `patient_id` in place of `patient_key`. An item stays
    under the record whose ID it carried, so that it follows if a merge is undone.
    """
    batch.cursor.register("new_items", items.astype({"patient_id": "string"}))
    batch.cursor.execute(
        """INSERT INTO open_items BY NAME
           SELECT ? AS account_id, new.* EXCLUDE (patient_id), patient_key
           FROM new_items new LEFT JOIN patient_records ON id_key = upper(new.patient_id)""",
        [account_id],
    )


def add_tables(batch: Batch, layout: str, headers: list[str], settings: Mapping[str, str]) -> None:
    """Keep what is needed to read the open rows of tables with these headers again.

    `settings` gives the rest of it as JSON, by each table's id.
    """
    batch.cursor.register("new_tables", pd.DataFrame(settings.items(), columns=["id", "setting"]))
    batch.cursor.execute(
        "INSERT INTO kept_tables SELECT id, ?, ?, setting FROM new_tables",
        [layout, json.dumps(headers, ensure_ascii=False)],
    )


def add_questions(batch: Batch, account_id: int, questions: pd.DataFrame) -> None:
    """Store an import's questions, except those that it has already.

    `questions` has the columns of the table of that name, but for `account_id`.
    """
    if len(questions):
        batch.cursor.register("new_questions", questions.astype("string"))
        batch.cursor.execute(
            """INSERT INTO questions BY NAME SELECT $1 AS account_id, * FROM new_questions
               WHERE question_key NOT IN (
                   SELECT question_key FROM questions WHERE account_id = $1)""",
            [account_id],
        )


def layouts(cursor: Cursor) -> set[str]:
    """The layouts of the tables that have open rows."""
    return {layout for (layout,) in cursor.execute("SELECT layout FROM kept_tables").fetchall()}


def file_sizes(registry: Registry) -> set[int]:
    """The sizes of the files that are open items. A file of any other size cannot be one."""
    found = registry.rows("SELECT DISTINCT size FROM open_items WHERE digest IS NOT NULL")
    return {size for (size,) in found}


def close_rows(
    batch: Batch, account_id: int, layout: str, cells: Sequence[str], delivery: Delivery
) -> None:
    """Close the open rows that have just been read again, whatever came of them this time."""
    batch.cursor.register("rows_read", pd.DataFrame({"cells": cells}, dtype=object))
    _take_over(
        batch,
        account_id,
        """table_id IN (SELECT table_id FROM kept_tables WHERE layout = $1)
           AND cells IN (FROM rows_read)
           AND account_id IN (
               SELECT account_id FROM accounts
               WHERE (chosen_id IS NULL OR chosen_id = $2) AND (day IS NULL OR day = $3))""",
        [layout, delivery.patient_id, delivery.day],
    )


def close_empty_details(
    batch: Batch, account_id: int, layout: str, patient_ids: Sequence[str]
) -> None:
    """Close the cells that earlier lists with this layout left empty, for patients listed again.

    The new list has either corrected such a cell, or is about to report it afresh.
    """
    _take_over(
        batch,
        account_id,
        f"""fault = '{Fault.DETAIL_LEFT_EMPTY}' AND question_key IS NULL AND account_id <> ?
            AND table_id IN (SELECT table_id FROM kept_tables WHERE layout = ?)
            AND patient_key IN (
                SELECT patient_key FROM patient_records WHERE id_key IN {_LISTED})""",
        [account_id, layout, json.dumps(list(map(id_key, patient_ids)))],
    )


def close_files(
    batch: Batch, account_id: int, digests: Iterable[str], names: Iterable[str]
) -> None:
    """Close the open files that have just been read again, whatever came of them this time.

    A file that could not be opened has no digest, and is known by its name.
    """
    _take_over(
        batch,
        account_id,
        f"""table_id IS NULL AND (
            digest IN {_LISTED} OR size IS NOT NULL AND digest IS NULL AND place IN {_LISTED})""",
        [json.dumps(list(digests)), json.dumps(list(names))],
    )


def _take_over(batch: Batch, account_id: int, which: str, parameters: list[object]) -> None:
    """Close the items for which `which` is true, since this account has read them again.

    Another import's are only set aside, and are open again if this one is withdrawn. So that a
    nightly file cannot pile up copies, only the first is kept of those that raise no question.
    """
    batch.cursor.execute(
        f"""CREATE OR REPLACE TEMP TABLE read_again AS
            SELECT rowid AS item, account_id, taken_over_by, kind, question_key,
                concat_ws(' ', digest, cells) AS content
            FROM open_items WHERE {which}""",
        parameters,
    )
    batch.cursor.execute(
        f"""CREATE OR REPLACE TEMP TABLE closing AS
                SELECT item, account_id, content, account_id <> {account_id:d}
                    AND (SELECT batch_id FROM accounts WHERE account_id = {account_id:d}) NOT NULL
                    AND (kind = '{ItemKind.REFUSED}' AND question_key IS NOT NULL
                        OR account_id = min(account_id) OVER (PARTITION BY content)) AS is_kept
                FROM read_again QUALIFY coalesce(taken_over_by, 0) NOT IN (
                    SELECT account_id FROM standing_accounts);
            UPDATE open_items SET taken_over_by = {account_id:d} WHERE rowid IN (
                SELECT item FROM closing WHERE is_kept
                UNION SELECT earlier.item FROM read_again earlier JOIN closing USING (content)
                    WHERE NOT is_kept AND earlier.taken_over_by = closing.account_id);
            DELETE FROM open_items WHERE rowid IN (SELECT item FROM closing WHERE NOT is_kept)"""
    )


def pass_over_withdrawn(batch: Batch) -> None:
    """Keep closed what a withdrawn import took over, if a later import took it over from that."""
    batch.cursor.execute(
        """UPDATE open_items SET taken_over_by = withdrawn.taken_over_by
           FROM (FROM open_items ANTI JOIN standing_accounts USING (account_id)) withdrawn
           WHERE open_items.taken_over_by = withdrawn.account_id
               AND withdrawn.taken_over_by IS NOT NULL
               AND concat(open_items.digest, open_items.cells)
                   = concat(withdrawn.digest, withdrawn.cells)"""
    )


def close_problem(batch: Batch, account_id: int, files: Sequence[str], unseen: bool) -> int:
    """Dismiss an import's problems with these files, and return how many items that was.

    It closes their refusals or, with `unseen`, what was left out.
    """
    return batch.insert(
        f"""DELETE FROM open_items WHERE account_id = ? AND ({_IS_UNSEEN}) = ?
                AND {_IS_PROBLEM} AND file IN {_LISTED}""",
        account_id,
        unseen,
        json.dumps(list(files)),
    )


def merge_notices(registry: Registry) -> list[tuple[str, str]]:
    """The former and the present IDs in each open notice of a merge, as `patient_id` cells."""
    return registry.rows(
        """SELECT former_id, claimed_id FROM standing_items WHERE former_id IS NOT NULL
           GROUP BY ALL ORDER BY min(account_id)"""
    )


def close_merge_notice(batch: Batch, former_id: str, claimed_id: str) -> None:
    batch.insert(
        "DELETE FROM open_items WHERE former_id = ? AND claimed_id = ?", former_id, claimed_id
    )


def close_waiting(batch: Batch, parts: Iterable[tuple[str, int, str | None]]) -> int:
    """Give up what waits for answers, and return how many items that was.

    Each part is a question's key, an account, and a kept table or `None` for whole files.
    """
    return batch.insert(
        f"""DELETE FROM open_items
            WHERE concat_ws(' ', account_id, table_id, question_key) IN {_LISTED}""",
        json.dumps(
            [" ".join(filter(None, (str(account), table, key))) for key, account, table in parts]
        ),
    )


def tidy(batch: Batch) -> None:
    """Drop what withdrawn imports left open, and whatever no open item needs."""
    batch.cursor.execute(
        """DELETE FROM open_items
               WHERE account_id NOT IN (SELECT account_id FROM standing_accounts);
           DELETE FROM kept_tables t
               WHERE NOT EXISTS (FROM open_items i WHERE i.table_id = t.table_id);
           DELETE FROM questions q WHERE NOT EXISTS (
               FROM open_items i
               WHERE i.account_id = q.account_id AND i.question_key = q.question_key)"""
    )


def open_questions(registry: Registry) -> pd.DataFrame:
    """The open questions, oldest first: a row for each table or file that waits on each one."""
    return registry.frame(
        """SELECT question_key, text, options, flag, reach, proposal, kind, account_id,
                source_name, table_id, layout, file, answer_tried, count(*) AS count
            FROM standing_items JOIN questions USING (account_id, question_key)
            JOIN accounts USING (account_id) LEFT JOIN kept_tables USING (table_id)
            GROUP BY ALL ORDER BY account_id, question_key, file"""
    )


def problems(registry: Registry) -> pd.DataFrame:
    """The open items that raise no question, counted by import and file, newest first."""
    return registry.frame(
        f"""SELECT account_id, recorded_at, actor, file, {_IS_UNSEEN} AS unseen,
                bool_or(table_id IS NOT NULL) AS has_rows,
                count(*) AS count,
                -- A hospital's feed is mostly about other people, who must not hide our patients.
                first(reason ORDER BY patient_key IS NULL, row_number, place) AS first_reason
            FROM standing_items JOIN accounts USING (account_id) WHERE {_IS_PROBLEM}
            GROUP BY ALL ORDER BY account_id DESC, file"""
    )


def problem_reasons(registry: Registry, most_groups: int, most_examples: int) -> pd.DataFrame:
    """The refusals that raise no question, counted by import, file and reason, commonest first.

    `examples` is a list of the first few, each with its `row_number` and `reason`.
    """
    return registry.frame(
        f"""SELECT account_id, file, fault, faulty_column, count(*) AS count,
                min_by({{row_number: row_number, reason: reason}},
                    (patient_key IS NULL, row_number, place), {most_examples:d}) AS examples
            FROM standing_items WHERE {_IS_PROBLEM} AND fault IS NOT NULL
            GROUP BY account_id, file, fault, faulty_column, if(fault = '{Fault.OTHER}', reason, '')
            QUALIFY row_number() OVER (PARTITION BY account_id, file ORDER BY count(*) DESC)
                <= {most_groups:d}
            ORDER BY count DESC, fault"""
    )


def items(
    registry: Registry,
    account_id: int,
    *,
    files: Sequence[str] = (),
    question_keys: Sequence[str] = (),
) -> pd.DataFrame:
    """An import's items that are these files' problems, or that wait on these questions."""
    return registry.frame(
        f"""SELECT i.*, patient_id FROM standing_items i LEFT JOIN patients USING (patient_key)
            WHERE account_id = ?
                AND ({_IS_PROBLEM} AND file IN {_LISTED} OR question_key IN {_LISTED})
            ORDER BY file, place, row_number""",
        account_id,
        json.dumps(list(files)),
        json.dumps(list(question_keys)),
    )


def first_rows(
    registry: Registry, table_id: str, question_key: str, most: int
) -> list[tuple[str | None, str]]:
    """The patient and the cells, as JSON, of a table's first rows that wait on a question."""
    return registry.rows(
        """SELECT patient_id, cells FROM standing_items LEFT JOIN patients USING (patient_key)
           WHERE table_id = ? AND question_key = ? ORDER BY row_number LIMIT ?""",
        table_id,
        question_key,
        most,
    )


def kept_tables(
    registry: Registry, table_ids: Iterable[str]
) -> dict[str, tuple[list[str], dict[str, Any]]]:
    """By each kept table's id, its headers and the setting for reading its rows again."""
    found = registry.rows(
        f"SELECT table_id, headers, setting FROM kept_tables WHERE table_id IN {_LISTED}",
        json.dumps(list(table_ids)),
    )
    return {key: (json.loads(headers), json.loads(setting)) for key, headers, setting in found}


def queries_after_erasure(
    scrubbed: Callable[[str], str],
    lightly_scrubbed: Callable[[str], str],
    names_them: Callable[[str], str],
) -> dict[str, str]:
    """For each table of accounts, a query for what stays when the `erased_keys` are erased.

    Each function takes a column and gives SQL: its text without the patient's ids and names; the
    same, but sparing a single name, which may be any word; and whether it has one of their ids or
    their full name.
    """

    def replaced(*columns: str) -> str:
        texts = (
            f"{scrubbed(name) if name in _NAMED_BY_USERS else lightly_scrubbed(name)} AS {name}"
            for name in columns
        )
        return f"SELECT * REPLACE ({', '.join(texts)})"

    own = "SELECT account_id FROM accounts WHERE upper(trim(chosen_id)) IN (FROM their_ids)"
    unmatched = names_them("concat_ws(' ', claimed_id, cells)")
    staying = f"""FROM open_items WHERE account_id NOT IN ({own})
        AND if(patient_key IS NULL, NOT {unmatched}, patient_key NOT IN (FROM erased_keys))"""
    # Other patients' rows are read by these. A table with no headers has its first row here.
    numbered = "to_json(['Column ' || (n + 1) FOR n IN range(json_array_length(headers)::INT)])"
    headers = f"if({names_them('headers')}, {numbered}::TEXT, headers)"
    return {
        "accounts": f"{replaced('label')} FROM accounts WHERE account_id NOT IN ({own})",
        "left_out": f"{replaced('name')} FROM left_out WHERE account_id NOT IN ({own})",
        "open_items": f"""{replaced("file", "place", "reason", "faulty_column", "former_id")}
            {staying}""",
        "kept_tables": f"""SELECT * REPLACE ({headers} AS headers) FROM kept_tables
            SEMI JOIN ({staying}) USING (table_id)""",
        "questions": f"""{replaced("text", "flag")} FROM questions
            SEMI JOIN ({staying}) USING (account_id, question_key)""",
    }
