"""Published rules, as pure functions of a patient's history."""
