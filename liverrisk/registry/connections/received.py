"""What the feeds have acknowledged and is not yet imported. It is here, so it outlasts a crash."""

import hashlib
import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, datetime

from liverrisk.registry.database import Registry, utc_now

_SAME_ORDER_DAYS = 30
_MOST_MESSAGES, _MOST_MESSAGE_BYTES = 5000, 100_000_000


@dataclass(frozen=True)
class Arrival:
    """A DICOM file, or an HL7 message about one patient, as it has just come."""

    sender: str
    name: str
    data: bytes
    patient_id: str | None
    """Whom it may be about, so that erasing them removes it. The import decides whose it is."""
    study_uid: str | None = None
    is_image: bool = False
    order_refs: Collection[str] = ()


@dataclass(frozen=True)
class Received:
    """An `Arrival` that waits to be imported. `content` is `None` if it is in the file store."""

    received_id: int
    sender: str
    study_uid: str | None
    name: str
    size: int
    sha256: str
    content: bytes | None
    patient_id: str

    @property
    def hash(self) -> str:
        """The name under which attempts at importing it are counted."""
        return f"received {self.received_id}"


_COLUMNS = "received_id, sender, study_uid, name, size, sha256, content, coalesce(patient_id, '')"


def add(registry: Registry, arrival: Arrival) -> None:
    """Commit an arrival. When this returns, it may be acknowledged."""
    data = arrival.data
    sha256 = (
        registry.files.put_bytes(data) if arrival.is_image else hashlib.sha256(data).hexdigest()
    )
    with registry.transaction_with_room() as cursor:
        cursor.execute(
            """INSERT INTO received VALUES (nextval('received_ids'), ?,
                   (SELECT patient_key FROM current_patients WHERE patient_id = ?),
                   ?, ?, ?, ?, ?, ?, ?::JSON::TEXT[])""",
            [
                *(utc_now(), arrival.patient_id, arrival.sender, arrival.study_uid, arrival.name),
                *(len(data), sha256, None if arrival.is_image else data),
                json.dumps(list(arrival.order_refs)),
            ],
        )


def count(registry: Registry) -> int:
    return int(registry.rows("SELECT count(*) FROM received")[0][0])


def oldest(registry: Registry) -> datetime | None:
    """When the longest-waiting file or message came."""
    received_at: datetime | None = registry.rows("SELECT min(received_at) FROM received")[0][0]
    return received_at


def groups_due(
    registry: Registry, studies_quiet_since: datetime, messages_since: datetime
) -> list[tuple[str, str | None]]:
    """The sender and study of each import that is due, oldest first.

    A study is due once its last file came before `studies_quiet_since`, and a sender's messages
    once the first came before `messages_since`.
    """
    return registry.rows(
        """SELECT sender, study_uid FROM received GROUP BY ALL
           HAVING if(study_uid IS NULL, min(received_at) <= $2, max(received_at) <= $1)
               OR min(received_at) > $3  -- The clock has been put back.
           ORDER BY min(received_id)""",
        studies_quiet_since,
        messages_since,
        utc_now(),
    )


def of_group(registry: Registry, sender: str, study_uid: str | None) -> list[Received]:
    """A study's files, or as many of a sender's oldest messages as make one import."""
    found = registry.rows(
        f"""SELECT {_COLUMNS}
            FROM received LEFT JOIN patients USING (patient_key) SEMI JOIN (
                SELECT received_id FROM received
                WHERE sender = ? AND study_uid IS NOT DISTINCT FROM ?
                WINDOW so_far AS (ORDER BY received_id)
                QUALIFY study_uid IS NOT NULL OR row_number() OVER so_far <= {_MOST_MESSAGES}
                    AND sum(size) OVER so_far - size < {_MOST_MESSAGE_BYTES}
            ) USING (received_id) ORDER BY received_id""",
        sender,
        study_uid,
    )
    return [Received(*row) for row in found]


def finish(registry: Registry, items: Sequence[Received], account_id: int | None) -> None:
    """Drop what has been imported. A study's later files will continue the import `account_id`."""
    ids = str([each.received_id for each in items])
    theirs = "FROM received WHERE received_id IN (SELECT unnest($1::BIGINT[]))"
    with registry.transaction() as cursor:
        cursor.execute(
            f"""INSERT INTO received_studies SELECT DISTINCT patient_key, study_uid, $2 {theirs}
                AND study_uid IS NOT NULL AND $2::INTEGER IS NOT NULL""",
            [ids, account_id],
        )
        cursor.execute(f"DELETE {theirs}", [ids])


def import_of_study(registry: Registry, study_uid: str) -> int | None:
    """The account of the standing import that stored this study's first files, if there is one."""
    ((account_id,),) = registry.rows(
        """SELECT min(account_id) FROM received_studies JOIN standing_accounts USING (account_id)
           WHERE study_uid = ? AND batch_id IS NOT NULL""",
        study_uid,
    )
    return None if account_id is None else int(account_id)


def knows_order(
    registry: Registry, order_refs: Collection[str], sender: str, facility: str, day: date | None
) -> bool:
    """Whether one of these order numbers is that of a result or report, stored or waiting.

    Laboratories reuse each other's numbers and their own, so it must be theirs, and near `day`.
    """
    return bool(order_refs) and bool(
        registry.rows(
            f"""SELECT 1 FROM (
                    SELECT order_ref, date FROM labs WHERE compatible(message_sender, nullif(?, ''))
                    UNION ALL SELECT accession, date FROM reports
                    UNION ALL SELECT unnest(order_refs), NULL FROM received WHERE sender = ?)
                WHERE coalesce(abs(date - ?::DATE) <= {_SAME_ORDER_DAYS}, true)
                    AND order_ref IN ({", ".join("?" * len(order_refs))}) LIMIT 1""",
            *(facility, sender, day, *order_refs),
        )
    )
