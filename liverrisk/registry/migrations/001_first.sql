-- Facts are only ever appended. Every fact table starts with fact_id, batch_id, patient_key
-- and date. Foreign keys are left out: DuckDB checks them too eagerly to allow corrections.

CREATE TABLE about (simulated BOOLEAN NOT NULL);

CREATE SEQUENCE batch_ids;
CREATE SEQUENCE patient_keys;
CREATE SEQUENCE fact_ids;

CREATE TABLE batches (
    batch_id INTEGER NOT NULL,
    recorded_at TIMESTAMP NOT NULL,
    actor TEXT NOT NULL,
    source TEXT NOT NULL,
    is_import BOOLEAN NOT NULL,
    facts INTEGER NOT NULL
);
CREATE TABLE withdrawals (
    withdrawn_batch_id INTEGER NOT NULL,
    batch_id INTEGER NOT NULL,
    reason TEXT NOT NULL
);
CREATE TABLE retractions (
    fact_id BIGINT NOT NULL,
    batch_id INTEGER NOT NULL,
    reason TEXT NOT NULL,
    replaced_by BIGINT
);

CREATE TABLE patients (
    patient_key INTEGER NOT NULL,
    batch_id INTEGER NOT NULL,
    patient_id TEXT NOT NULL,
    id_key TEXT NOT NULL
);
CREATE TABLE details (
    fact_id BIGINT NOT NULL, batch_id INTEGER NOT NULL, patient_key INTEGER NOT NULL,
    date DATE,
    field TEXT NOT NULL,
    value TEXT
);
CREATE TABLE labs (
    fact_id BIGINT NOT NULL, batch_id INTEGER NOT NULL, patient_key INTEGER NOT NULL,
    date DATE NOT NULL,
    time TIME,
    analyte TEXT NOT NULL,
    value DOUBLE,  -- empty only in a cancellation
    comparator TEXT,
    raw_value TEXT,
    raw_unit TEXT,
    status TEXT NOT NULL,
    order_ref TEXT,
    issued TIMESTAMP,
    held_because TEXT
);
CREATE TABLE reports (
    fact_id BIGINT NOT NULL, batch_id INTEGER NOT NULL, patient_key INTEGER NOT NULL,
    date DATE NOT NULL,
    modality TEXT NOT NULL,
    category TEXT,
    visualisation TEXT,
    largest_mm DOUBLE
);
CREATE TABLE biopsies (
    fact_id BIGINT NOT NULL, batch_id INTEGER NOT NULL, patient_key INTEGER NOT NULL,
    date DATE NOT NULL,
    fibrosis_stage INTEGER,
    fat_percent DOUBLE
);
CREATE TABLE outcomes (
    fact_id BIGINT NOT NULL, batch_id INTEGER NOT NULL, patient_key INTEGER NOT NULL,
    date DATE NOT NULL,
    event TEXT NOT NULL
);
-- One row per pane. With no patient_key, the image is waiting to be matched.
CREATE TABLE images (
    fact_id BIGINT NOT NULL, batch_id INTEGER NOT NULL, patient_key INTEGER,
    date DATE,
    sha256 TEXT NOT NULL,
    pane INTEGER NOT NULL,
    fingerprint TEXT NOT NULL,
    file_name TEXT NOT NULL,
    scanner TEXT,
    mm_per_px DOUBLE,
    viewpoint TEXT,
    excluded BOOLEAN NOT NULL,
    header_id TEXT,
    header_name TEXT,
    header_birth_date DATE,
    waiting_because TEXT
);

-- Derived from the original files, and rebuilt when the models change.
CREATE TABLE measurements (
    sha256 TEXT NOT NULL,
    pane INTEGER NOT NULL,
    model_version TEXT NOT NULL,
    reason TEXT,
    steatosis DOUBLE,
    confidences DOUBLE[],
    fibrosis DOUBLE,
    coarseness DOUBLE,
    roughness DOUBLE,
    embedding FLOAT[],
    outline_px INTEGER[][],
    preview TEXT  -- its SHA-256 in the file store
);

CREATE TABLE files (sha256 TEXT NOT NULL, shelf INTEGER NOT NULL, size BIGINT NOT NULL);

CREATE TABLE risk_models (model_id INTEGER NOT NULL, sha256 TEXT NOT NULL, card TEXT NOT NULL);
CREATE TABLE activations (batch_id INTEGER NOT NULL, model_id INTEGER);
CREATE TABLE preferences (batch_id INTEGER NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL);

CREATE TABLE inbox_files (
    path TEXT NOT NULL,
    size BIGINT NOT NULL,
    modified_ns BIGINT NOT NULL,
    problems INTEGER NOT NULL,
    first_problem TEXT
);
