-- A row of `ct_slices` is one file of a CT or an MRI, and a multi-frame file holds many slices.
ALTER TABLE ct_slices ADD COLUMN modality TEXT DEFAULT 'CT';
ALTER TABLE ct_slices ADD COLUMN slice_count INTEGER DEFAULT 1;

-- A file with no patient waits to be matched. Only then has it these, as an ultrasound image does.
ALTER TABLE ct_slices ALTER COLUMN patient_key DROP NOT NULL;
ALTER TABLE ct_slices ADD COLUMN header_id TEXT;
ALTER TABLE ct_slices ADD COLUMN header_name TEXT;
ALTER TABLE ct_slices ADD COLUMN header_birth_date DATE;
ALTER TABLE ct_slices ADD COLUMN waiting_because TEXT;
