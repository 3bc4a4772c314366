-- Who looked at what, or took it away. Who changed what is in `batches`.
CREATE TABLE accesses (
    recorded_at TIMESTAMP NOT NULL,
    actor TEXT NOT NULL,
    kind TEXT NOT NULL,
    what TEXT NOT NULL,  -- never a patient's details
    patient_keys INTEGER[] NOT NULL,
    place TEXT  -- where a copy of the whole registry was written
);

CREATE TABLE merges (
    patient_key INTEGER NOT NULL,
    into_key INTEGER NOT NULL,
    batch_id INTEGER NOT NULL
);
-- A fact that moves to another patient keeps its id and its author. This keeps where it was.
CREATE TABLE refilings (
    fact_id BIGINT NOT NULL,
    batch_id INTEGER NOT NULL,
    from_key INTEGER NOT NULL,
    to_key INTEGER NOT NULL
);
-- All that is left of an erased patient: a number, and the meetings that now lack their case.
CREATE TABLE erasures (
    patient_key INTEGER NOT NULL,
    batch_id INTEGER NOT NULL,
    meeting_ids INTEGER[] NOT NULL
);
