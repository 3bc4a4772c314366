-- What stands today. These hold no data, so they are made afresh each time a registry opens.

CREATE OR REPLACE MACRO is_live(batch) AS
    batch NOT IN (SELECT withdrawn_batch_id FROM withdrawals);

CREATE OR REPLACE MACRO stands(fact, batch) AS
    is_live(batch) AND fact NOT IN (SELECT r.fact_id FROM retractions r WHERE is_live(r.batch_id));

CREATE OR REPLACE MACRO compatible(one, other) AS one IS NULL OR other IS NULL OR one = other;

CREATE OR REPLACE VIEW current_patients AS FROM patients p WHERE is_live(p.batch_id);
CREATE OR REPLACE VIEW current_details AS FROM details f WHERE stands(f.fact_id, f.batch_id);
CREATE OR REPLACE VIEW current_reports AS FROM reports f WHERE stands(f.fact_id, f.batch_id);
CREATE OR REPLACE VIEW current_biopsies AS FROM biopsies f WHERE stands(f.fact_id, f.batch_id);
CREATE OR REPLACE VIEW current_outcomes AS FROM outcomes f WHERE stands(f.fact_id, f.batch_id);
CREATE OR REPLACE VIEW current_actions AS FROM actions f WHERE stands(f.fact_id, f.batch_id);
CREATE OR REPLACE VIEW current_images AS FROM images f WHERE stands(f.fact_id, f.batch_id);
CREATE OR REPLACE VIEW current_labs AS FROM labs f WHERE stands(f.fact_id, f.batch_id);

CREATE OR REPLACE VIEW latest_details AS
    SELECT patient_key, field, value, date FROM current_details
    QUALIFY row_number() OVER (
        PARTITION BY patient_key, field ORDER BY date DESC NULLS LAST, fact_id DESC
    ) = 1;

-- The laboratory's own corrections are worked out on reading, so that messages give the same
-- result in whichever order they arrive, and withdrawing a correction restores the original.
CREATE OR REPLACE MACRO unamended(results) AS TABLE
    FROM query_table(results) old
    WHERE old.status <> 'cancelled' AND NOT EXISTS (
        FROM query_table(results) new
        WHERE new.patient_key = old.patient_key AND new.date = old.date
            AND new.analyte IN (old.analyte, '*')
            AND (new.order_ref = old.order_ref
                OR (new.status = 'corrected' AND new.time = old.time)
                OR (compatible(new.time, old.time) AND compatible(new.order_ref, old.order_ref)))
            AND CASE new.status
                WHEN 'final' THEN old.status = 'preliminary'
                WHEN 'preliminary' THEN old.status = 'preliminary' AND new.fact_id > old.fact_id
                WHEN 'corrected' THEN old.status <> 'corrected'
                    OR coalesce(new.issued > old.issued, false)
                    OR (compatible(new.issued, old.issued) AND new.fact_id > old.fact_id)
                -- With no order number, a cancellation must not hide that day's repeat sample.
                WHEN 'cancelled' THEN coalesce(
                    new.order_ref = old.order_ref, new.value = old.value,
                    new.batch_id > old.batch_id
                )
            END
    );
