ALTER TABLE actions ADD COLUMN owner TEXT;

CREATE TABLE treatments (
    fact_id BIGINT NOT NULL, batch_id INTEGER NOT NULL, patient_key INTEGER NOT NULL,
    date DATE NOT NULL,
    therapy TEXT NOT NULL,
    note TEXT,
    imaging_due DATE NOT NULL,
    owner TEXT NOT NULL
);

-- Each change to a meeting is a new row, and its latest row holds.
CREATE TABLE meetings (
    meeting_id INTEGER NOT NULL,
    batch_id INTEGER NOT NULL,
    date DATE NOT NULL,
    title TEXT NOT NULL,
    attendees TEXT NOT NULL,
    state TEXT NOT NULL  -- open, signed or cancelled
);
CREATE TABLE cases (
    fact_id BIGINT NOT NULL, batch_id INTEGER NOT NULL, patient_key INTEGER NOT NULL,
    date DATE NOT NULL,
    meeting_id INTEGER NOT NULL,
    position BIGINT NOT NULL,
    notes TEXT NOT NULL
);
CREATE TABLE addenda (
    fact_id BIGINT NOT NULL, batch_id INTEGER NOT NULL, patient_key INTEGER NOT NULL,
    date DATE NOT NULL,
    meeting_id INTEGER NOT NULL,
    text TEXT NOT NULL
);

-- One row for each original file.
CREATE TABLE ct_slices (
    fact_id BIGINT NOT NULL, batch_id INTEGER NOT NULL, patient_key INTEGER NOT NULL,
    date DATE NOT NULL,
    study_uid TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    fingerprint TEXT NOT NULL
);
-- A reader's confirmed phases (JSON), or their mask (the SHA-256 of a NIfTI file).
CREATE TABLE ct_choices (
    fact_id BIGINT NOT NULL, batch_id INTEGER NOT NULL, patient_key INTEGER NOT NULL,
    date DATE NOT NULL,
    study_uid TEXT NOT NULL,
    kind TEXT NOT NULL,
    value TEXT
);
-- Derived from the two tables above, and rebuilt when either changes.
CREATE TABLE ct_analyses (
    patient_key INTEGER NOT NULL,
    study_uid TEXT NOT NULL,
    state TEXT NOT NULL,
    analysis TEXT NOT NULL
);
