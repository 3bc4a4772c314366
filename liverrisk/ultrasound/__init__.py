"""Pixels to measurements. Only `scoring` and `outline` import torch."""
