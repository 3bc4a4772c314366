-- The laboratory's own reference range, in the result's stored unit.
ALTER TABLE labs ADD COLUMN range_low DOUBLE;
ALTER TABLE labs ADD COLUMN range_high DOUBLE;

ALTER TABLE appointments ADD COLUMN place TEXT;
ALTER TABLE actions ADD COLUMN time TIME;  -- of a booking
ALTER TABLE actions ADD COLUMN place TEXT;
ALTER TABLE actions ADD COLUMN channel TEXT;  -- of a contact
ALTER TABLE actions ADD COLUMN outcome TEXT;
ALTER TABLE actions ADD COLUMN letter TEXT;  -- its words as they were printed
ALTER TABLE actions ADD COLUMN bulk_act TEXT;  -- what was done to many patients in this batch

ALTER TABLE worklist ADD COLUMN last_scan DATE;
ALTER TABLE worklist ADD COLUMN last_contact DATE;
ALTER TABLE worklist ADD COLUMN last_contact_text TEXT;
ALTER TABLE worklist ADD COLUMN slot TEXT;  -- the booking's time and place
-- For a patient whose labs are too old for a risk: their last aMAP in words, and its yearly rate.
ALTER TABLE worklist ADD COLUMN last_amap TEXT;
ALTER TABLE worklist ADD COLUMN last_amap_rate DOUBLE;
DELETE FROM worklist_stamp;
