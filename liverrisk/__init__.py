"""LiverRisk: liver ultrasound scores, AFP trends and HCC risk for hepatology clinics."""

__version__ = "0.1.0"
