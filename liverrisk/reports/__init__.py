"""Figures and files for people to read."""
