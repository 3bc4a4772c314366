"""Simulated B-mode ultrasound with known anatomy. Never evidence about patients."""
