"""Alpha-fetoprotein over time."""

AFP_THRESHOLD_NG_ML = 20.0
"""AASLD 2023 and LI-RADS ultrasound v2024: at or above this, image with CT or MRI."""
