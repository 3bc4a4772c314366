-- The table `cohort` is derived, and is made afresh from its first rows. This says how fresh it is.
CREATE TABLE cohort_stamp (day DATE NOT NULL, batch_id INTEGER NOT NULL, version TEXT NOT NULL);
