ALTER TABLE images ADD COLUMN view_source TEXT;
-- The model version whose candidates were rejected: later networks may find others.
ALTER TABLE images ADD COLUMN lesions_rejected_in TEXT;

ALTER TABLE measurements ADD COLUMN rough BOOLEAN;
ALTER TABLE measurements ADD COLUMN edge_angle_deg DOUBLE;
ALTER TABLE measurements ADD COLUMN minor_mm DOUBLE;
ALTER TABLE measurements ADD COLUMN min_feret_mm DOUBLE;
ALTER TABLE measurements ADD COLUMN shape TEXT;
ALTER TABLE measurements ADD COLUMN lesions TEXT;
ALTER TABLE measurements ADD COLUMN surface_profile FLOAT[];
ALTER TABLE measurements ADD COLUMN view_features FLOAT[];
ALTER TABLE measurements ADD COLUMN suggested_viewpoint TEXT;

-- Heads on image features are stored and activated just as risk models are.
ALTER TABLE risk_models RENAME TO trained_models;
ALTER TABLE trained_models ADD COLUMN task TEXT DEFAULT 'risk';
ALTER TABLE activations ADD COLUMN task TEXT DEFAULT 'risk';
