"""Uncertainty measures, the models that turn them into a calibrated confidence, and their fitting."""
