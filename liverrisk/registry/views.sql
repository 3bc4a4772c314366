-- What stands today. These hold no data, so they are made afresh whenever this file changes.

CREATE OR REPLACE MACRO is_live(batch) AS
    batch NOT IN (SELECT withdrawn_batch_id FROM withdrawals);

CREATE OR REPLACE MACRO stands(fact, batch) AS
    is_live(batch) AND fact NOT IN (SELECT r.fact_id FROM retractions r WHERE is_live(r.batch_id));

CREATE OR REPLACE MACRO compatible(one, other) AS one IS NULL OR other IS NULL OR one = other;

CREATE OR REPLACE VIEW current_merges AS FROM merges m WHERE is_live(m.batch_id);
CREATE OR REPLACE VIEW current_patients AS
    FROM patients p ANTI JOIN current_merges USING (patient_key) WHERE is_live(p.batch_id);
-- Each duplicate record, with the patient that it is now part of.
CREATE OR REPLACE VIEW aliases AS
    WITH RECURSIVE chain AS (
        SELECT patient_key, into_key FROM current_merges
        UNION SELECT chain.patient_key, m.into_key
        FROM chain JOIN current_merges m ON m.patient_key = chain.into_key)
    SELECT old.patient_key, old.id_key, into_key, kept.id_key AS into_id_key
    FROM chain JOIN patients old USING (patient_key)
    JOIN current_patients kept ON kept.patient_key = into_key;

CREATE OR REPLACE VIEW current_details AS FROM details f WHERE stands(f.fact_id, f.batch_id);
CREATE OR REPLACE VIEW current_reports AS FROM reports f WHERE stands(f.fact_id, f.batch_id);
CREATE OR REPLACE VIEW current_biopsies AS FROM biopsies f WHERE stands(f.fact_id, f.batch_id);
CREATE OR REPLACE VIEW current_outcomes AS FROM outcomes f WHERE stands(f.fact_id, f.batch_id);
CREATE OR REPLACE VIEW current_actions AS FROM actions f WHERE stands(f.fact_id, f.batch_id);
CREATE OR REPLACE VIEW current_images AS FROM images f WHERE stands(f.fact_id, f.batch_id);
CREATE OR REPLACE VIEW current_labs AS FROM labs f WHERE stands(f.fact_id, f.batch_id);
CREATE OR REPLACE VIEW current_treatments AS FROM treatments f WHERE stands(f.fact_id, f.batch_id);
CREATE OR REPLACE VIEW current_cases AS FROM cases f WHERE stands(f.fact_id, f.batch_id);
CREATE OR REPLACE VIEW current_ct_slices AS FROM ct_slices f WHERE stands(f.fact_id, f.batch_id);
CREATE OR REPLACE VIEW current_ct_choices AS FROM ct_choices f WHERE stands(f.fact_id, f.batch_id);

CREATE OR REPLACE VIEW current_meetings AS
    FROM (SELECT DISTINCT ON (meeting_id) * FROM meetings ORDER BY batch_id DESC)
    WHERE state <> 'cancelled';

CREATE OR REPLACE VIEW latest_details AS
    SELECT patient_key, batch_id, field, value, date FROM current_details
    QUALIFY row_number() OVER (
        PARTITION BY patient_key, field ORDER BY date DESC NULLS LAST, fact_id DESC
    ) = 1;

CREATE OR REPLACE MACRO is_later(new_issued, new_fact, old_issued, old_fact) AS
    CASE WHEN new_issued <> old_issued THEN new_issued > old_issued ELSE new_fact > old_fact END;

CREATE OR REPLACE MACRO amends(new, old) AS
    (old.status <> 'typed' OR new.fact_id > old.fact_id) AND CASE new.status
        WHEN 'preliminary' THEN new.analyte = old.analyte AND old.status = 'preliminary'
            AND is_later(new.issued, new.fact_id, old.issued, old.fact_id)
        WHEN 'corrected' THEN new.analyte = old.analyte AND (old.status <> 'corrected'
            OR is_later(new.issued, new.fact_id, old.issued, old.fact_id))
        -- A cancellation with no unit cannot say whether it means DCP or PIVKA-II.
        WHEN 'cancelled' THEN
            replace(new.analyte, 'pivka_ii', 'dcp') IN (replace(old.analyte, 'pivka_ii', 'dcp'), '*')
            AND NOT coalesce(old.issued > new.issued, false)
            -- With no order number, it must not hide that day's repeat sample.
            AND coalesce(
                new.order_ref = old.order_ref, new.value = old.value, new.batch_id > old.batch_id)
        ELSE new.analyte = old.analyte AND old.status = 'preliminary'
    END;

-- The laboratory's own corrections are worked out on reading, so that messages give the same
-- result in whichever order they arrive, and withdrawing a correction restores the original.
CREATE OR REPLACE MACRO unamended(results) AS TABLE
    FROM query_table(results) old
    WHERE old.status <> 'cancelled'
        AND NOT EXISTS (
            FROM query_table(results) new
            WHERE new.status IN ('corrected', 'cancelled') AND new.patient_key = old.patient_key
                AND amends(new, old)
                -- A correction may change the date, but order numbers are reused over the years.
                AND (new.order_ref = old.order_ref AND abs(new.date - old.date) <= 30
                    OR new.date = old.date AND new.status = 'corrected' AND new.time = old.time
                    OR new.date = old.date AND compatible(new.time, old.time)
                        AND compatible(new.order_ref, old.order_ref)))
        AND NOT EXISTS (
            FROM query_table(results) new
            WHERE old.status = 'preliminary' AND new.status <> 'cancelled'
                AND new.patient_key = old.patient_key AND new.date = old.date
                AND new.analyte = old.analyte AND amends(new, old)
                AND (new.order_ref = old.order_ref
                    OR compatible(new.time, old.time) AND compatible(new.order_ref, old.order_ref)));
