"""Files to records, or to a refusal with its reason. Nothing here guesses a number."""
