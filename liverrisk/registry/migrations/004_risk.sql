-- Risk models of the earlier form were never released, and must be trained again.
DELETE FROM activations WHERE task = 'risk';
DELETE FROM trained_models WHERE task = 'risk';

-- What a model said at the time. Never recomputed: later outcomes are tracked against it.
CREATE TABLE predictions (
    patient_key INTEGER NOT NULL,
    date DATE NOT NULL,  -- of the visit
    made_on DATE NOT NULL,
    made_at TIMESTAMP NOT NULL,
    model_id INTEGER NOT NULL,
    step TEXT NOT NULL,
    curve FLOAT[] NOT NULL
);

CREATE SEQUENCE job_ids;
CREATE TABLE jobs (
    job_id INTEGER NOT NULL,
    kind TEXT NOT NULL,
    subject TEXT NOT NULL,
    actor TEXT NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0,
    stage TEXT NOT NULL DEFAULT 'Waiting to start',
    share_done DOUBLE NOT NULL DEFAULT 0,
    finished BOOLEAN NOT NULL DEFAULT false,
    failure TEXT
);
