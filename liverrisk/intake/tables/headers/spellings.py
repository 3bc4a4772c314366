"""The headers by which each role is known, in spreadsheets and in hospital systems' exports.

Besides plain words, they are those of Epic (Clarity, Reporting Workbench, SlicerDicer), Cerner,
British systems (PAS, CRIS, ICE, WinPath) and FibroScan. Case, spaces and punctuation do not count.
"""

import re

_WHO = {
    "patient_id": "MRN, chart no, chart number, case number, patient number, patient no, "
    "hospital number, hospital no, hospital id, hosp no, hosp number, hosp num, medical record "
    "number, medical record no, medical record, med rec no, record number, subject id, study id, "
    "PID, patient identifier, patient MRN, pt MRN, MRN number, MRN no, primary MRN, PAT_MRN_ID, "
    "PAT_MRN, MRN formatted, alias MRN, person alias MRN, unit number, unit no, casenote number, "
    "casenote no, PAS number, PAS no, PAS id, district number, local patient id, local patient "
    "identifier, patient code, URN, UR number",
    "issuer": "assigning authority, issuer of patient id, id issuer",
    "national_id": "NHS number, NHS no, NHS num, NHS, NHS id, patient NHS number, CHI number, "
    "CHI no, CHI, H&C number, HCN, national id, national identifier, PESEL, SSN",
    "name": "patient name, full name, pt name, PAT_NAME, person name, patient full name, "
    "NAME_FULL_FORMATTED, name (last first)",
    "given_name": "first name, forename, forenames, first names, given names, patient first name, "
    "patient forename, PAT_FIRST_NAME, NAME_FIRST",
    "family_name": "last name, surname, patient last name, patient surname, PAT_LAST_NAME, "
    "NAME_LAST",
    "birth_date": "DOB, date of birth, birth dt, patient DOB, patient date of birth, patient birth "
    "date, born, birthday, Geburtsdatum, BIRTH_DT_TM, birth date time",
    "sex": "sex at birth, sex assigned at birth, birth sex",
    "male": "",
    "female": "",
}
_WHEN = {
    "date": "sample date, collection date, collected, date collected, specimen date, test date, "
    "lab date, visit date, exam date, examination date, study date, scan date, event date, "
    "outcome date, biopsy date, date time, collection date time, date of test, Datum, fecha, "
    "sample date time, specimen date time, date of sample, date of collection, date of exam, "
    "date of examination, date of scan, date of visit, date of biopsy, collected date, collected "
    "date time, collected on, collected at, collect date, collect date time, collection instant, "
    "date time collected, specimen collected, specimen collection date, specimen collection date "
    "time, sample collected, sample collection date, specimen taken date, specimen taken time, "
    "SPECIMN_TAKEN_TIME, SPECIMN_TAKEN_DATE, DRAWN_DT_TM, drawn date time, COLLECT_DT_TM, exam "
    "date time, examination date time, study date time, event date time",
    "time": "collection time, sample time, time collected, collected time, exam time, event time",
    "issued": "reported, report date, result date, date reported, result date time, result time, "
    "resulted date, resulted date time, reported date, reported date time, report date time",
}
_RESULTS = {
    "test": "test name, analyte, lab test, parameter, investigation, component, analysis, "
    "component name, lab component, lab component name, result component, result name, analyte "
    "name, investigation name, discrete assay, task assay, DTA, TFC name, "
    "lab test name",
    "loinc": "LOINC code",
    "value": "result value, numeric result, Wert, Ergebnis, ORD_VALUE, RESULT_VAL, component "
    "value, lab value, test result, test value, observation value",
    "unit": "units, UOM, result unit, result units, unit of measure, units of measure, Einheit, "
    "reference unit, reference units, ref unit, test units, RESULT_UNITS_CD, RESULT_UNITS_DISP",
    "comparator": "operator, qualifier",
    "reference_range": "ref range, normal range, reference interval, ref interval, Referenzbereich",
    "reference_low": "ref low, normal low, range low, low limit, lower limit",
    "reference_high": "ref high, normal high, range high, high limit, upper limit",
    "status": "result status, report status, RESULT_STATUS_CD, RESULT_STATUS_DISP, authorisation "
    "status, problem status, clinical status, life cycle status, medication status, "
    "diagnosis status",
    "order_status": "exam status, examination status, study status, event status, procedure "
    "status, radiology status, lab status, request status, attendance status",
    "specimen": "specimen type, sample type, material",
    "order_ref": "accession, accession number, accession no, accession num, accession nbr, "
    "accession id, acc no, sample id, specimen id, lab number, lab no, laboratory number, sample "
    "number, sample no, specimen number, specimen no",
}
_PATIENT = {
    "enrolled": "enrolment date, enrollment date, enrolment, enrollment, date enrolled, "
    "entry date, baseline date, index date",
    "phone": "telephone, phone number, phone no, telephone number, telephone no, tel, tel no, "
    "mobile, mobile phone, mobile number, mobile no, mobile tel, mobile telephone, cell phone, "
    "home phone, home tel, home telephone, home number, work phone, work tel, primary phone, "
    "preferred phone, patient phone, contact number, landline, phone home, phone mobile, tel home, "
    "tel mobile",
    "email": "email address, patient email",
    "language": "preferred language, patient language, primary language, main language",
    "address": "postal address, home address, patient address, street address, street addr, "
    "street, address line, add line, addr, addr line, city, town, city/town, town/city, post town, "
    "county, state, province, ZIP, ZIP code, postcode, postal code",
    "vital_status": "patient status, living status, patient living status, PAT_STATUS, alive/dead",
    "origin": "region of origin",
    "aetiology": "etiology, cause, liver disease, cause of liver disease, liver aetiology, "
    "liver etiology",
    "cirrhosis": "cirrhotic",
    "advanced_fibrosis": "",
    "diabetes": "diabetic, DM, T2DM, diabetes mellitus",
    "bmi": "BMI kg/m2, body mass index, last BMI, latest BMI, most recent BMI, current BMI, "
    "BMI (last)",
    "hbeag": "HBeAg positive, HBeAg status",
    "family_history": "family history of HCC, family history HCC",
    "antiviral": "antivirals, antiviral treatment, antiviral therapy",
    "dialysis": "",
    "ascites": "",
    "encephalopathy": "hepatic encephalopathy",
    "performance_status": "ECOG, ECOG PS",
    "anticoagulants": "anticoagulant, anticoagulation, warfarin",
    "transplant_candidate": "",
    "life_limiting_illness": "",
    "age": "age years, age yrs, age y, age at baseline, baseline age, age at entry, age in years",
}
_OUTCOMES = {
    "event": "outcome",
    "hcc": "HCC event, incident HCC, liver cancer",
    "death": "died, dead, deceased, is deceased, deceased flag, deceased indicator, DECEASED_CD, "
    "patient deceased",
    "transplant": "transplanted",
    "hcc_date": "date of HCC, HCC diagnosis date",
    "death_date": "date of death, DOD, deceased date, date deceased, date died, DECEASED_DT_TM, "
    "deceased date time, death date time",
    "transplant_date": "date of transplant",
    "last_seen": "last follow-up, last follow-up date, last contact, date last seen",
}
_SCANS = {
    "modality": "imaging, modality code, modality type",
    "procedure": "procedure name, exam name, exam description, study description, examination "
    "name, examination description, procedure description, PROC_NAME, order name, order "
    "description, orderable, order procedure, panel, panel name, test set, battery",
    "narrative": "report text, report, findings, result text, report body, full report, radiology "
    "report, report narrative, result narrative, narrative text, report content, BLOB_CONTENTS",
    "impression": "impressions, conclusion, conclusions, opinion, impression text",
    "addendum": "addenda, addendum text",
    "line": "line number, line no",
    "ultrasound_date": "US date, last ultrasound, date of ultrasound",
    "ct_date": "date of CT",
    "mri_date": "MR date, date of MRI",
    "category": "LI-RADS, LI-RADS category, US category, US LI-RADS, LR category, LI-RADS score",
    "visualisation": "visualization, visualisation score, visualization score, VIS, VIS score",
    "fibrosis_stage": "METAVIR, METAVIR stage, biopsy stage, F stage",
    "fat_percent": "steatosis percent, fat pct",
    "probe": "probe type, probe size, probe used, FibroScan probe",
    "endoscopy_date": "date of endoscopy, EGD date, date of EGD, OGD date, date of OGD, "
    "gastroscopy date, date of gastroscopy",
    "varices": "oesophageal varices, esophageal varices, varices grade, variceal grade, grade of "
    "varices, varices size, variceal size, varices present",
}
_APPOINTMENTS = {
    "next_appointment": "next appt, next appt date, next appointment date, next appt date time, "
    "upcoming appt, upcoming appointment, "
    "next visit, next visit date, next OPA, next clinic appointment, next clinic date",
    "booked_scan": "scan booked, scan booked for, ultrasound booked, ultrasound booked for, US "
    "booked, USS booked, next ultrasound appt, next ultrasound appointment, next US appt",
    "appointment_date": "appt date, appt date time, appointment date time, APPT_DTTM, scheduled "
    "date, scheduled date time, scheduled for, scheduled exam date, booked for, date of "
    "appointment, BEG_DT_TM",
    "appointment_type": "appt type, visit type, next appt type, next appointment type, next visit "
    "type, appointment description, APPT_TYPE_CD, PRC_NAME",
    "appointment_status": "appt status, visit status, booking status, scheduling status, "
    "SCH_STATE_CD",
    "appointment_place": "location, place, venue, appt location, appointment location, clinic "
    "location",
    "cancellation": "cancel date, cancellation date, date cancelled, cancelled date, "
    "canceled date, cancel reason, cancellation reason",
}
_DIAGNOSES = {
    "diagnosis": "problem list, problems, active problems, active problem list, diagnoses, dx, "
    "dx name, diag, diagnosis name, diagnosis description, diagnosis display, diagnosis text, "
    "problem, problem name, problem description, condition, conditions, condition name, primary "
    "diagnosis, secondary diagnosis, secondary diagnoses, liver diagnosis, main diagnosis, other "
    "diagnoses, comorbidities, PMH, past medical history, medical history, term, SNOMED term, "
    "ICD-10 description, annotated display, SOURCE_STRING, problem list diagnoses",
    "diagnosis_code": "ICD-10, ICD-10 code, ICD-10 codes, ICD-10-CM, ICD-10-CM code, ICD-9, ICD-9 "
    "code, ICD, ICD code, ICD codes, dx code, diag code, diagnosis codes, problem code, primary "
    "diagnosis code, secondary diagnosis code, current ICD-10 list, current ICD-9 list, SNOMED, "
    "SNOMED code, SNOMED CT, SNOMED CT code, SNOMED concept id, concept id, SOURCE_IDENTIFIER",
    "certainty": "confirmation, confirmation status, verification, verification status",
    "relative": "family member, affected relative",
    "active_row": "ACTIVE_IND",
    "code_system": "coding system, code type, code set, vocabulary, source vocabulary, ICD version",
    "medicine": "medication, medications, current medications, current medication, active "
    "medications, outpatient medications, medication name, medication list, med list, medicines, "
    "meds, current meds, drug, drugs, drug name, generic name, prescription",
    "onset": "onset date, date of onset, noted, noted date, date noted, diagnosis date, date of "
    "diagnosis, date diagnosed, start, start date, ONSET_DT_TM, DIAG_DT_TM, dx date",
    "ended": "resolved, resolved date, date resolved, abatement date, end date, stop, stop date, "
    "discontinued date, discontinue date, date discontinued, date stopped, resolution date, "
    "PROJECTED_STOP_DT_TM",
    "supplied": "dispense date, dispensed date, date dispensed, fill date, last fill date, last "
    "issued, last issue date, administration date",
}
SPELLINGS = _WHO | _WHEN | _RESULTS | _PATIENT | _OUTCOMES | _SCANS | _APPOINTMENTS | _DIAGNOSES
"""Each role with its other headers, separated by commas. A role's own name is a header too."""

LOOSE_SPELLINGS = {
    "patient_id": "id, patient, subject, pat id, person id",
    "sex": "gender, legal sex, patient sex, patient gender, administrative sex, administrative "
    "gender, person stated gender, SEX_CD, SEX_NAME, SEX_C_NAME",
    "date": "procedure date, date of procedure, service date, date of service, performed date, "
    "date performed, performed date time, performed on, PERFORMED_DT_TM, EVENT_END_DT_TM, clinical "
    "event date time, exam end, exam end date, exam end time, end exam date, end exam time, "
    "END_EXAM_DTTM, exam completed date, attendance date, observation date, observation date time",
    "issued": "verified date, date verified, verified date time, VERIFIED_DT_TM, authorised date, "
    "date authorised, signed date, date signed, finalized date",
    "test": "test code, code, description, lab, event name, EVENT_CD, event display, clinical "
    "event, common name, base name, test description",
    "value": "result, results, ORD_NUM_VALUE, numeric value",
    "modality": "scan type, exam type, examination, exam, examination type, study type",
    "procedure": "exam code, examination code, procedure code, study, procedure performed, "
    "procedure type, CATALOG_CD, CATALOG_DISP",
    "onset": "recorded date, date recorded",
    "ended": "DISCON_TIME",
    "line": "note line, text line, seq, seq no, sequence, sequence number",
    "fibrosis_stage": "fibrosis",
}
"""Vaguer headers, which are used only when no other column claims the role."""

MEASURED_SPELLINGS = {
    "largest": "size, lesion size, nodule size, largest lesion, largest nodule, diameter",
    "follow_up": "follow-up time, FU, futime, time to event, survival time",
    "time_to_hcc": "to HCC, HCC time",
    "time_to_death": "to death, death time",
}
"""These take their unit from the rest of the header: "Follow-up (months)", "largest_mm"."""

JOINED_BY = {
    "phone": " / ",
    "address": ", ",
    "narrative": "\n",
    "impression": "\n",
    "addendum": "\n",
    "diagnosis": "; ",
    "diagnosis_code": "; ",
    "certainty": "; ",
    "medicine": "; ",
}
"""The roles that several columns may share, each with what is put between their cells."""

OF_NO_USE = re.compile(
    r"\b(gp|pcp|csn|fin|payor|payer|insurance|insurer|provider|physician|radiologist|consultant|"
    r"hepatologist|endoscopist|clinician|sonographer|technologist|operator|mychart|portal|"
    r"language|interpreter|race|ethnicity|religion|marital|department|ward|facility|specialty|"
    r"priority|patient class|encounter|indication|clinical history|clinical details|"
    r"reason for (exam|study)|by|ord num value)( (name|id|code|no|number|status|type|needed))?$"
)
"""Searched for in a header's words. Such a column is listed as unread, and never asked about."""
