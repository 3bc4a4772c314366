-- Where the PACS has an image whose file is not kept here. They are NULL for every other image.
ALTER TABLE images ADD COLUMN study_uid TEXT;
ALTER TABLE images ADD COLUMN series_uid TEXT;
ALTER TABLE images ADD COLUMN instance_uid TEXT;
-- Such an image's classical texture features, since its pixels are not at hand for training.
ALTER TABLE measurements ADD COLUMN texture FLOAT[];

-- The ID that a hospital's message says it has merged into claimed_id.
ALTER TABLE open_items ADD COLUMN former_id TEXT;

-- What a feed has acknowledged, until it has been imported.
CREATE SEQUENCE received_ids;
CREATE TABLE received (
    received_id BIGINT NOT NULL,
    received_at TIMESTAMP NOT NULL,
    patient_key INTEGER,
    sender TEXT NOT NULL,
    study_uid TEXT,  -- NULL for an HL7 message
    name TEXT NOT NULL,
    size BIGINT NOT NULL,
    sha256 TEXT NOT NULL,
    content BLOB,  -- NULL for an image, which is in the file store
    order_refs TEXT[] NOT NULL
);
-- The import that each study began, which its later files continue.
CREATE TABLE received_studies (patient_key INTEGER, study_uid TEXT NOT NULL, account_id INTEGER NOT NULL);
CREATE TABLE feed_hours (
    connection TEXT NOT NULL,
    sender TEXT NOT NULL,
    hour TIMESTAMP NOT NULL,
    collected BIGINT NOT NULL,
    not_collected BIGINT NOT NULL,
    last_at TIMESTAMP NOT NULL
);

-- When the PACS was last asked about each patient, and the liver studies that it listed.
CREATE TABLE pacs_listings (patient_key INTEGER NOT NULL, listed_at TIMESTAMP NOT NULL, failure TEXT);
CREATE TABLE pacs_studies (
    patient_key INTEGER NOT NULL,
    study_uid TEXT NOT NULL,
    date DATE,
    is_ultrasound BOOLEAN NOT NULL,
    files INTEGER,
    doubt TEXT,  -- why it may be someone else's
    fetched_files INTEGER,  -- NULL until it has been fetched whole
    attempts INTEGER NOT NULL,  -- that failed, since it last succeeded
    tried_at TIMESTAMP,
    failure TEXT
);
CREATE TABLE pacs_nights (started_at TIMESTAMP NOT NULL, finished_at TIMESTAMP);
-- How fast the archive goes, in a trial and in earnest.
CREATE TABLE archive_pace (
    is_trial BOOLEAN NOT NULL,
    studies BIGINT NOT NULL,
    files BIGINT NOT NULL,
    seconds DOUBLE NOT NULL,
    kept_bytes BIGINT NOT NULL,
    original_bytes BIGINT NOT NULL
);
