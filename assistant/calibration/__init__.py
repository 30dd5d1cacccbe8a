"""Fitting and scoring profiles: `calibrate`, `evaluate` and `refit`."""
