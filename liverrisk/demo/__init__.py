"""The simulated clinic. Nothing in it is evidence about patients."""
