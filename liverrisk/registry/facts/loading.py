"""Read the facts that stand, for some patients or for all, in a fixed number of queries."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

import pandas as pd

from liverrisk.clinical.tumour.lirads import with_current_categories
from liverrisk.records.facts.findings import Modality
from liverrisk.records.facts.labs import Analyte
from liverrisk.records.facts.tumour import READING_JSON
from liverrisk.records.history import histories
from liverrisk.records.tables import Tables
from liverrisk.registry.database import Registry
from liverrisk.registry.facts import lab_results, lineage
from liverrisk.registry.facts.conditions import one_of
from liverrisk.registry.facts.diagnoses import LOADED_COLUMNS, with_derived_details
from liverrisk.registry.facts.tested_details import with_tested_details

_FACT = "patient_key, fact_id, date"
_ORDER = "ORDER BY date NULLS FIRST, fact_id"
_APPOINTMENTS = f"""
    WITH own AS (FROM current_appointments WHERE {{chosen}}),
    again AS (
        SELECT fact_id, list(DISTINCT batch_id) AS batch_ids
        FROM standing_repeats SEMI JOIN own USING (fact_id) GROUP BY fact_id)
    SELECT {_FACT}, due, time, kind, status, description, order_ref, place,
        list_prepend(batch_id, batch_ids) AS imports
    FROM own LEFT JOIN again USING (fact_id) {_ORDER}"""
# A label gives the viewpoint of an image that has none, and excludes one of another organ.
# An unsure image is excluded too, and has `unsure_because`.
_IMAGES = f"""
    SELECT {_FACT}, image.sha256, image.pane,
        coalesce(image.viewpoint, if(image.view_source IS NULL, labelled_viewpoint, NULL))
            AS viewpoint,
        coalesce(image.view_source, CASE WHEN image.viewpoint IS NULL
            AND labelled_viewpoint IS NOT NULL THEN if(is_plane_guessed, 'suggested', 'file') END)
            AS view_source,
        if(is_vouched_for(image.view_source), NULL, other_organ) AS excluded_as,
        if(is_vouched_for(image.view_source) OR image.excluded OR other_organ IS NOT NULL,
            NULL, doubt) AS unsure_because,
        image.excluded OR coalesce(excluded_as, unsure_because) IS NOT NULL AS excluded,
        coalesce(lesions_rejected_in = m.model_version, false) AS lesions_rejected,
        are_confirmed(lesions_confirmed_in, lesions_confirmed_by, m.model_version)
            AS lesions_confirmed,
        scanner, m.sha256 IS NOT NULL AS scored, reason, steatosis, fibrosis, coarseness,
        roughness, rough, minor_mm, min_feret_mm,
        suggested_viewpoint, neighbours_viewpoint {{extras}}
    FROM (FROM current_images WHERE patient_key IS NOT NULL AND {{chosen}}) image
    LEFT JOIN measurements m
        ON m.sha256 = image.sha256 AND m.pane = image.pane AND m.model_version = ?
    {_ORDER}"""

# An image keeps its last verdict while newer models have yet to score it.
_STORED_SCANS = """
    WITH pictures AS (FROM current_images WHERE patient_key IS NOT NULL AND {chosen}),
    verdicts AS (
        SELECT sha256, pane,
            arg_max(shows_liver, (coalesce(serial, 0), shows_liver)) AS shows_liver,
            arg_max(model_version, coalesce(serial, 0)) AS version,
            arg_max(lesions IS NOT NULL, coalesce(serial, 0)) AS has_candidates,
            arg_max(other_organ IS NOT NULL, coalesce(serial, 0)) AS is_other_organ,
            arg_max(doubt IS NOT NULL, coalesce(serial, 0)) AS is_doubted
        FROM measurements SEMI JOIN pictures USING (sha256, pane) GROUP BY ALL),
    stored AS (
        SELECT patient_key, fact_id, date, 'ultrasound' AS modality,
            coalesce(if(is_unsure, NULL, shows_liver),
                if(version IS NOT NULL AND is_vouched_for(view_source), true, NULL))
                AND counts AS shows_liver,
            has_candidates AND counts AND NOT is_unsure
                AND lesions_rejected_in IS DISTINCT FROM version
                AND NOT are_confirmed(lesions_confirmed_in, lesions_confirmed_by, version)
                AS is_unreviewed
        FROM (
            SELECT *, is_doubted AND NOT is_vouched_for(view_source) AS is_unsure,
                NOT excluded AND (is_other_organ IS NOT TRUE OR is_vouched_for(view_source))
                    AS counts
            FROM pictures LEFT JOIN verdicts USING (sha256, pane))
        UNION ALL SELECT patient_key, fact_id, date, modality, shows_liver, false
        FROM (FROM current_ct_slices WHERE patient_key IS NOT NULL AND {chosen})
        LEFT JOIN ct_analyses USING (patient_key, study_uid))
    SELECT patient_key, min(fact_id) AS fact_id, date, modality,
        CASE WHEN bool_or(shows_liver) THEN true WHEN count(shows_liver) = count(*) THEN false END
            AS shows_liver,
        count(*) FILTER (is_unreviewed) AS unreviewed_images
    FROM stored GROUP BY patient_key, date, modality ORDER BY date, modality"""


def load(
    registry: Registry,
    model_version: str,
    patient_keys: Sequence[int] | None = None,
    *,
    analytes: Sequence[Analyte] = tuple(Analyte),
    extras: Sequence[str] = (),
) -> Tables:
    """Read the standing facts of these patients, or of everyone, as one consistent snapshot.

    Image scores are those of `model_version` alone, so that a trend never mixes models. `extras`
    names further columns of the measurements, which are large: `embedding`, `preview`.
    """
    chosen = one_of(patient_keys)
    with registry.cursor() as cursor:
        cursor.begin()  # One snapshot, even while another thread imports.

        def query(sql: str, *parameters: object) -> pd.DataFrame:
            return cursor.execute(sql, parameters).df()

        def facts(table: str, columns: str) -> pd.DataFrame:
            return query(f"SELECT {_FACT}, {columns} FROM current_{table} WHERE {chosen} {_ORDER}")

        labs = lab_results.read(cursor, chosen, analytes)
        tables = Tables(
            patients=query(f"SELECT patient_key, patient_id FROM current_patients WHERE {chosen}"),
            details=facts("details", "field, value"),
            labs=labs.counting,
            unreliable_labs=labs.unreliable,
            reports=query(
                f"""SELECT {_FACT}, modality, category, visualisation, largest_mm, findings,
                        segment, awaits
                    FROM scan_reports WHERE counts AND {chosen} {_ORDER}"""
            ),
            biopsies=facts("biopsies", "fibrosis_stage, fat_percent"),
            endoscopies=facts("endoscopies", "varices, findings"),
            appointments=query(_APPOINTMENTS.format(chosen=chosen)),
            outcomes=facts("outcomes", "event, date_unknown"),
            diagnoses=facts("diagnoses", LOADED_COLUMNS),
            actions=query(
                f"""SELECT {_FACT}, kind, need, about, due, level_ng_ml, text, reason, actor,
                        owner, meeting_id, time, place, channel, outcome
                    FROM current_actions JOIN batches USING (batch_id) WHERE {chosen} {_ORDER}"""
            ),
            treatments=facts("treatments", "therapy, note, imaging_due, owner"),
            stored_scans=query(_STORED_SCANS.format(chosen=chosen)),
            images=query(_images_query(chosen, extras), model_version),
            discussions=facts("discussions", "meeting_date, signed, notes"),
        )
        correctable = (
            tables.labs,
            tables.reports,
            tables.outcomes,
            tables.treatments,
            tables.stored_scans,
        )
        about = lineage.current_subjects(cursor, tables.actions, correctable)
    tables = with_tested_details(with_derived_details(tables))
    actions = tables.actions.assign(about=pd.Series(about, dtype=object))
    return _with_current_categories(replace(tables, actions=actions))


def last_studies(
    registry: Registry,
    model_version: str,
    patient_keys: Sequence[int],
    day: date,
    extras: Sequence[str],
) -> pd.DataFrame:
    """The rows of `Tables.images` for each of these patients' last ultrasound study up to `day`."""
    chosen = f"""{one_of(patient_keys)} AND date <= '{day:%Y-%m-%d}'
        QUALIFY date = max(date) OVER (PARTITION BY patient_key)"""
    return registry.frame(_images_query(chosen, extras), model_version)


def _images_query(chosen: str, extras: Sequence[str]) -> str:
    return _IMAGES.format(chosen=chosen, extras="".join(f", {name}" for name in extras))


def _with_current_categories(tables: Tables) -> Tables:
    """Work out each CT or MRI reading's categories again, from the facts that stand.

    Every reader of facts comes through `load`, so none can see a category that has gone stale.
    """
    reports = tables.reports
    has_reading = reports["findings"].notna() & (reports["modality"] != Modality.ULTRASOUND)
    if not has_reading.any():
        return tables
    readers = tables.of_patients(set(reports.loc[has_reading, "patient_key"]))
    current = {
        each.fact_id: (str(each.category), each.largest_mm, READING_JSON.dump_json(each.reading))
        for history in histories(readers, date.max)
        for each in with_current_categories(history).reports
        if each.reading
    }
    categories, sizes_mm, findings = zip(
        *(current[fact_id] for fact_id in reports.loc[has_reading, "fact_id"]), strict=True
    )
    reports = reports.copy()
    reports.loc[has_reading, "category"] = categories
    reports.loc[has_reading, "largest_mm"] = pd.array(sizes_mm, dtype=float)
    reports.loc[has_reading, "findings"] = [each.decode() for each in findings]
    return replace(tables, reports=reports)


def held_labs(registry: Registry, patient_key: int | None = None) -> pd.DataFrame:
    """The lab results that are held as implausible, for one patient or for everyone.

    They count for nothing until a person confirms them.
    """
    # Their patients are found first, since a join would read every result in the registry.
    whose = registry.rows(
        """SELECT DISTINCT patient_key FROM current_labs
           WHERE held_because IS NOT NULL AND patient_key = coalesce(?, patient_key)""",
        patient_key,
    )
    results = "unamended(results)" if whose else "results"  # Slow to plan, even for nobody.
    return registry.frame(
        f"""WITH results AS (FROM current_labs WHERE {one_of([key for (key,) in whose])})
            SELECT fact_id, patient_id, date, analyte, raw_value, raw_unit, held_because
            FROM {results} JOIN current_patients USING (patient_key)
            WHERE held_because IS NOT NULL ORDER BY fact_id"""
    )


def ln_afp_without_hcc(
    registry: Registry, patient_keys: Sequence[int] | None, day: date
) -> pd.DataFrame:
    """The number of `results`, and the `mean` and `variance` of ln(AFP), by `patient_key`.

    It has those of these patients, or of everyone, who had no HCC by that day. Only exact results
    count, not those given as < or >, and a patient needs at least two.
    """
    return registry.frame(
        f"""WITH results AS (
                FROM current_labs WHERE analyte IN ('afp', '*') AND coalesce(date <= $1, true)
                    AND {one_of(patient_keys)})
            SELECT patient_key, count(*) AS results, avg(ln(value)) AS mean,
                var_samp(ln(value)) AS variance
            FROM unamended(results)
            ANTI JOIN (FROM current_outcomes WHERE event = 'HCC' AND date <= $1) USING (patient_key)
            WHERE held_because IS NULL AND comparator IS NULL AND value > 0
                AND patient_key IS NOT NULL
            GROUP BY patient_key HAVING count(*) > 1""",
        day,
    )
