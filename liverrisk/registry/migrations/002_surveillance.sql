ALTER TABLE reports ADD COLUMN findings TEXT;

-- What people did about a patient's next step: booked it, overrode it, closed it.
CREATE TABLE actions (
    fact_id BIGINT NOT NULL, batch_id INTEGER NOT NULL, patient_key INTEGER NOT NULL,
    date DATE NOT NULL,
    kind TEXT NOT NULL,
    subject TEXT,
    due DATE,
    level_ng_ml DOUBLE,
    text TEXT
);

-- Derived: every patient's steps on one day, as of one batch.
CREATE TABLE worklist (
    patient_key INTEGER NOT NULL,
    patient_id TEXT NOT NULL,
    name TEXT,
    status TEXT NOT NULL,
    marks TEXT[] NOT NULL,
    urgency INTEGER NOT NULL,
    subject TEXT,
    action TEXT NOT NULL,
    due DATE,
    reason TEXT NOT NULL,
    notes TEXT NOT NULL,
    owner TEXT,
    booked DATE,
    contacts INTEGER NOT NULL,
    loose_end BOOLEAN NOT NULL
);
CREATE TABLE worklist_stamp (day DATE NOT NULL, batch_id INTEGER NOT NULL, version TEXT NOT NULL);
